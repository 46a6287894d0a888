// Tests `slm report`: reduced runs on correct and fault-injecting drivers, and text and HTML output of saved reports.
#include <jansson.h>

#include "cli/report/report.h"
#include "results/json_fields.h"
#include "support.h"

#define SAVED "\"$TOP/tests/saved_runs/report_format_1.json\""
#define REDUCED " report --size 256K --rounds 2 --filter core/gather/int/8x3/vector "
#define MARKUP "</title></pre><img src=x onerror=alert(1)> &amp; \"'`é"

static json_t *load_report(const char *file)
{
    json_t *const report = json_load_file(file, 0, nullptr);
    assert_non_null(report);
    return report;
}

static json_t *load_saved_report(void)
{
    assert_shell(0, "", "cp " SAVED " saved.json");
    return load_report("saved.json");
}

// Renders `report` to page.html, asserts the exit status `expected_status`, and returns the text summary.
static const char *render_report(const json_t *report, int expected_status)
{
    assert_int_equal(json_dump_file(report, "edited.json", 0), 0);
    return assert_shell(expected_status, "Page: page.html\n", "slm report --from edited.json --html page.html");
}

static void assert_summary_fits_terminal(const char *summary)
{
    size_t lines = 0;
    for (const char *line = summary; *line; line = strchr(line, '\n') + 1, lines++)
        assert_in_range(strcspn(line, "\n"), 0, 100);
    assert_in_range(lines, 10, 24);
}

static json_t *get_rows(const json_t *report, const char *suite)
{
    size_t i;
    const json_t *table;
    json_array_foreach(json_object_get(report, "suites"), i, table)
        if (strcmp(json_get_text(table, "suite"), suite) == 0)
            return json_object_get(table, "rows");
    return nullptr;
}

static void set_member(json_t *object, const char *key, json_t *value)
{
    assert_int_equal(json_object_set_new(object, key, value), 0);
}

TEST(test_report_has_every_metric_and_compares)
{
    assert_summary_fits_terminal(assert_shell(0, "right. slm verify --filter", "mkdir run && cd run && slm" REDUCED));
    assert_shell(0, "", "mv run/slm-report-*.json run.json && mv run/slm-report-*.html run.html && rmdir run");
    assert_shell(0, "Gathers of random rows", "cat run.html");
    json_t *const report = load_report("run.json");
    const report_t parsed = report_parse(report);
    for (size_t i = 0; i < REPORT_METRIC_COUNT; i++)
        assert_true(report_get_metric(&parsed, &report_metric_definitions[i]).value >= 0);
    assert_non_null(json_object_get(json_object_get(report, "banks"), "measured"));
    const json_t *const device = json_object_get(report, "device");
    assert_true(json_get_number(device, "memory_bytes") >= json_get_number(device, "max_buffer_bytes"));
    assert_true(json_is_true(json_object_get(device, "double")));
    assert_shell(0, json_get_text(device, "opencl_version"), "slm devices | grep 'OpenCL: [1-3]'");
    json_decref(report);
    assert_shell(0, "0 faster, 0 slower", "slm compare run.json run.json");
}

TEST(test_incorrect_device_is_reported)
{
    const char *summary = assert_shell(1, "WRONG", INCORRECT_GATHER FAULTY "slm" REDUCED "--html wrong.html launch");
    assert_contains(summary, "core/gather/int/8x3/vector: offset 2: group 0");
    assert_shell(0, "returns incorrect results",
                 "grep -q 'offset 10: group 0, work-item 1, lane 2' wrong.html && cat wrong.html");
    assert_shell(1, "WRONG", "slm report --from wrong.json --html /dev/null");
    // Only the benchmark detects this injected bug.
    summary = assert_shell(1, "barrier: pass_word_with_barrier returned an incorrect result",
                           "FAULT_FIND='out[item] = word;' FAULT_REPLACE='out[item] = 7;' " FAULTY "slm" REDUCED
                           "--html /dev/null barrier launch");
    assert_contains(summary, "Latency         launch ");
}

// Among the selected suites, only `barrier` uses a work-group size of 64, in its second row.
TEST(test_failed_suite_preserves_other_suites)
{
    const struct {
        const char *fault, *option, *expected_message;
        size_t expected_row_count;
    } faults[] = {
        {"crash", "", "the driver crashed while measuring the cost of a barrier", 0},
        {"refuse", "", "CL_OUT_OF_RESOURCES", 1},
        {"hang", "--timeout 4", "the driver hung while measuring the cost of a barrier", 0},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_shell(3, "",
                     "FAULT_LAUNCH=%s FAULT_GROUP_SIZE=64 " FAULTY "slm" REDUCED
                     "%s --json memory barrier launch >failed.json",
                     faults[i].fault, faults[i].option);
        json_t *const report = load_report("failed.json");
        assert_string_equal(json_get_text(report, "verdict"), "incomplete");
        assert_contains(json_get_text(json_array_get(json_object_get(report, "errors"), 0), "details"),
                        faults[i].expected_message);
        assert_int_equal(json_array_size(get_rows(report, "barrier")), faults[i].expected_row_count);
        assert_int_equal(json_array_size(get_rows(report, "memory")), 2);
        assert_int_equal(json_array_size(get_rows(report, "launch")), 2);
        json_decref(report);
    }
}

// The strict driver rejects pinned allocations, and limits a kernel to half of the maximum work-group size.
TEST(test_strict_driver_is_measured)
{
    skip_unless_thorough();
    const char *const summary = assert_shell(0, "GPU; compute units",
                                             "LD_PRELOAD=$SLM_BUILD/tests/strict_driver.so slm" REDUCED
                                             "--html /dev/null memory transfers banks barrier");
    assert_contains(summary, "copy ");
    assert_contains(summary, "to host ");
    assert_null(strstr(summary, "pinned"));
}

TEST(test_json_needs_no_gnuplot)
{
    assert_shell(0, "[]",
                 "mkdir bare && cd bare && PATH=$SLM_BUILD slm" REDUCED
                 "--json launch >../bare.json && echo \"[$(ls)]\"");
    assert_shell(0, "the page gets tables", "PATH=$SLM_BUILD slm report --from bare.json --html bare.html");
    assert_shell(0, "<details open><summary>The cost of a launch", "! grep '<svg' bare.html && cat bare.html");
    assert_shell(0, "<svg", "slm report --from bare.json --html -");
}

TEST(test_existing_files_and_results_are_preserved)
{
    assert_shell(0, "JSON: existing-2.json",
                 "printf existing >existing.json && slm" REDUCED "--html existing.html launch");
    assert_shell(0, "existing", "cat existing.json");
    assert_shell(2, "the page would replace", "slm report --from existing-2.json --html ./existing-2.json");
    assert_shell(2, "\"verdict\": \"right\"", "slm report --from existing-2.json --json --html /dev/full");
    // Without a driver, the exit status would be 3 if the output paths were validated after opening the device.
#define NO_DRIVER "OCL_ICD_VENDORS=/nonexistent slm report "
    assert_shell(2, "absent/page.html", NO_DRIVER "--html absent/page.html");
    assert_shell(2, "directory", NO_DRIVER "--html .");
    assert_shell(2, "slm-report-", "mkdir gone && cd gone && rmdir ../gone && " NO_DRIVER);
    assert_shell(3, "no OpenCL platform", NO_DRIVER "--html existing.json");
    assert_shell(0, "existing", "cat existing.json");
}

TEST(test_invalid_usage_is_rejected)
{
    assert_shell(2, "unknown suite 'nonesuch'", "slm report nonesuch");
    assert_shell(2, "no case has 'nonesuch'", "slm report --filter nonesuch");
    assert_shell(2, "no device matches '99'", "slm report --device 99");
    assert_shell(2, "only one of", "slm report --json --html -");
    assert_shell(2, "--from measures nothing", "slm report --from " SAVED " --size 1M");
    assert_shell(2, "not an output of `slm report`", "slm report --from \"$TOP/tests/saved_runs/bench_format_1.json\"");
    assert_shell(2, "newer format", "sed 's/\"format\": *1/\"format\": 99/' " SAVED " | slm report --from -");
    assert_shell(2, "invalid JSON", "head -c 999 " SAVED " | slm report --from -");
    assert_shell(3, "INCOMPLETE",
                 "echo '{\"errors\": [1], \"verdict\": 2, \"suites\": [{\"suite\": \"banks\", \"rows\": [3, {}]}]}' | "
                 "slm report --from - --html /dev/null");
}

TEST(test_measured_banks_are_compared_with_target)
{
    json_t *const report = load_saved_report(), *row;
    assert_contains(render_report(report, 0), "no banks seen; slm's table has no row for this device\n");
    set_member(json_object_get(report, "device"), "target", json_string("sm_90"));
    assert_contains(render_report(report, 0), "no banks seen; slm's table has 32 banks of 4 bytes: they disagree\n");
    size_t i;
    json_array_foreach(get_rows(report, "banks"), i, row) {
        const double speed = 32000 / (double)size_min((size_t)1 << i, 32);
        json_object_update_new(row, json_pack("{s:f, s:f, s:f, s:f}", "plain_gbps", speed, "padded_gbps", 32000.0,
                                              "shifted_4_gbps", 2 * speed, "shifted_8_gbps", 2 * speed));
    }
    assert_contains(render_report(report, 0), "32 banks of 4 bytes; slm's table has 32 banks of 4 bytes: they agree\n");
    assert_shell(0, "takes 32.0 times as long", "cat page.html");
    set_member(json_object_get(report, "device"), "target", json_string("gfx950"));
    assert_contains(render_report(report, 0),
                    "32 banks of 4 bytes; slm's table has 64 banks of 4 bytes: they disagree\n");
    json_decref(report);
}

static bool is_reported_busy(json_t *report, const char *type, double relative_iqr, double load)
{
    json_t *table, *row;
    size_t t, r;
    json_array_foreach(json_object_get(report, "suites"), t, table) {
        json_array_foreach(json_object_get(table, "rows"), r, row) {
            json_object_del(row, "spreads");
            // Row 0 of each table is an outlier, which must not mark the machine as busy.
            set_member(row, "spread", json_real(r == 0 ? 3 : relative_iqr));
        }
    }
    set_member(json_object_get(report, "device"), "type", json_string(type));
    set_member(report, "other_load", json_real(load));
    const bool is_busy = strstr(render_report(report, 0), "too busy to trust");
    assert_shell(is_busy ? 0 : 1, "", "grep -q 'too busy to trust' page.html");
    return is_busy;
}

TEST(test_busy_machine_is_reported)
{
    json_t *const report = load_saved_report();
    assert_false(is_reported_busy(report, "CPU", 0.03, 0.01));
    assert_true(is_reported_busy(report, "GPU", 0.3, 0.01));
    assert_true(is_reported_busy(report, "CPU", 0.03, 0.5));
    assert_false(is_reported_busy(report, "GPU", 0.03, 0.5));
    json_decref(report);
}

// Adds 40 ranks. Rank 7 is slow, rank 17 has incorrect results, and rank 27 has a slower device model.
static void add_cluster(json_t *report, const char *host)
{
    json_t *const cluster = json_array();
    for (int rank = 0; rank < 40; rank++)
        json_array_append_new(cluster,
                              json_pack("{s:i, s:s, s:{s:s, s:i}, s:s, s:O, s:{s:{s:i}}}", "rank", rank, "host", host,
                                        "device", "name", rank == 27 ? "small" : "large", "index", 0, "verdict",
                                        rank == 17 ? "wrong" : "right", "verify", json_object_get(report, "verify"),
                                        "figures", "memory_gbps", "value", rank % 20 == 7 ? 2000 : 2900 + 5 * rank));
    set_member(report, "cluster", cluster);
}

TEST(test_incorrect_and_slow_ranks_are_listed_first)
{
    json_t *const report = load_saved_report();
    add_cluster(report, "node");
    const char *const summary = render_report(report, 1);
    assert_contains(summary, "40 devices: 1 wrong, 1 slow, 38 right.");
    assert_contains(summary, "2,000*");
    assert_summary_fits_terminal(summary);
    assert_shell(0, "<tr class=wrong><td>17</td>\n<tr class=slow><td>7</td>\n<tr class=right><td>0</td>\n",
                 "grep '<tr class' page.html");
    assert_shell(0, "40\n", "grep -c '<tr class' page.html");
    json_decref(report);
}

// All ranks share one device. FAULT_EXCLUSIVE fails a launch while another rank is using the device.
TEST(test_ranks_sharing_a_device_run_sequentially)
{
#define RANK "$SLM_BUILD/slm-mpi" REDUCED "--json transfers launch"
    assert_shell(1, "3 ranks share a device",
                 "export FAULT_EXCLUSIVE=lock; " MPIRUN "-n 2 env " FAULTY RANK
                 " : -n 1 env " INCORRECT_GATHER FAULTY RANK " : -n 1 env OCL_ICD_VENDORS=/nonexistent " RANK
                 " >ranks.json");
    json_t *const report = load_report("ranks.json"), *const cluster = json_object_get(report, "cluster");
    const char *const expected_statuses[] = {"right", "right", "wrong", "incomplete"};
    assert_int_equal(json_array_size(cluster), COUNT_OF(expected_statuses));
    for (size_t rank = 0; rank < COUNT_OF(expected_statuses); rank++) {
        const json_t *const row = json_array_get(cluster, rank);
        assert_string_equal(json_get_text(row, "verdict"), expected_statuses[rank]);
        assert_int_equal(json_object_size(json_object_get(row, "figures")), rank < 3 ? 5 : 0);
    }
    json_decref(report);
    assert_shell(2, "absent/page.html", MPIRUN "-n 2 $SLM_BUILD/slm-mpi report --html absent/page.html");
}

static json_t *load_report_with_markup(void)
{
    json_t *const report = load_saved_report();
    set_member(json_object_get(report, "device"), "name", json_string(MARKUP));
    set_member(json_array_get(get_rows(report, "moves"), 0), "name", json_string(MARKUP));
    json_object_update_new(json_object_get(report, "verify"),
                           json_pack("{s:i, s:[{s:s, s:s}], s:[{s:s, s:i, s:s}]}", "failed", 1, "failures", "name",
                                     "\033[2J" MARKUP, "details", MARKUP, "skips", "reason", "it lacks " MARKUP,
                                     "count", 3, "example", MARKUP));
    return report;
}

TEST(test_names_are_escaped)
{
    json_t *const report = load_report_with_markup();
    const char *const summary = render_report(report, 1);
    assert_contains(summary, "skipped, since it lacks " MARKUP);
    assert_null(strchr(summary, '\033'));
    assert_shell(0, "3 skipped, such as &#60;/title&#62;", "! grep '<img' page.html && cat page.html");
    json_decref(report);
}

static void assert_page_layout(const json_t *report, const char *heading)
{
    render_report(report, 1);
    const char *const dom =
        assert_shell(0, "",
                     "cp \"$TOP/tests/cli/report_in_browser.html\" . && HOME=$PWD chromium --headless --no-sandbox "
                     "--disable-gpu --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
                     "--allow-file-access-from-files --dump-dom report_in_browser.html");
    const int widths[] = {360, 1200};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        char expected[512];
        snprintf(expected, sizeof expected,
                 "%d: 9 plots, 0 too small, 0 labels cut, 0 px too wide, 0 ids twice, 0 foreign elements, heading %s, "
                 "failure " MARKUP "\n",
                 widths[i], heading);
        assert_contains(dom, expected);
    }
}

TEST(test_page_renders_in_browser)
{
    skip_unless_thorough();
    skip_unless_installed("chromium");
    json_t *const report = load_report_with_markup();
    assert_page_layout(report, MARKUP);
    add_cluster(report, MARKUP);
    assert_page_layout(report, "The devices of a cluster");
    json_decref(report);
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
