// Tests `slm compare`.
#include "support.h"

#define SAVED "\"$TOP/tests/saved_runs\"/"
#define SPATTER "slm spatter -r 2 --json "

// Saves a run with one table to `path`. Single quotes in `table` and `rows` are converted to double quotes.
static void save_run(const char *path, int bytes, const char *table, const char *rows)
{
    char text[1000];
    snprintf(text, sizeof text,
             "{'format': 1, 'bytes': %d, 'suites': [{%s, 'columns': [{'key': 'plan', 'role': 'speed'}, "
             "{'key': 'us', 'role': 'time'}, {'key': 'copy', 'role': 'reference'}], 'rows': [%s]}]}",
             bytes, table, rows);
    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    write_text_file(path, text);
}

static const char *compare_rows(const char *expected, const char *before, const char *after)
{
    save_run("a.json", 100, "'suite': 's'", before);
    save_run("b.json", 100, "'suite': 's'", after);
    return assert_shell(0, expected, "slm compare a.json b.json >table && tr -s ' ' <table");
}

TEST(test_change_above_noise_is_marked)
{
    assert_contains(
        compare_rows("1 faster, 1 slower, 1 within noise, 0 not compared",
                     "{'name': 'stable', 'plan': 100, 'us': 10}, {'name': 'noisy', 'plan': 100, 'spread': 0.3}",
                     "{'name': 'stable', 'plan': 130, 'us': 13}, {'name': 'noisy', 'plan': 130, 'spread': 0.3}"),
        "s stable plan 100.0 130.0 +30% 5% faster\n");
}

TEST(test_changed_reference_does_not_affect_status)
{
    const char *const slow = "{'name': 'r', 'plan': 10, 'copy': 20}";
    const char *const fast = "{'name': 'r', 'plan': 100, 'copy': 400}";
    compare_rows("+900% 5% faster (copy +1900%)\n", slow, fast);
    compare_rows("-90% 5% slower (copy -95%)\n", fast, slow);
    compare_rows("-50% 5% slower (copy +1900%)\n", slow, "{'name': 'r', 'plan': 5, 'copy': 400}");
}

TEST(test_every_row_is_compared_or_excluded)
{
    assert_contains(compare_rows("0 faster, 0 slower, 1 within noise, 5 not compared",
                                 "{'name': 'duplicate', 'plan': 1}, {'name': 'removed', 'plan': 1}, "
                                 "{'name': 'failed', 'plan': 1}, {'name': 'never'}",
                                 "{'name': 'new', 'plan': 1}, {'name': 'duplicate', 'plan': 1}, "
                                 "{'name': 'duplicate', 'plan': 9}, {'name': 'failed'}, {'name': 'never'}"),
                    "s new only after\ns duplicate only after\ns failed plan has no result after\n"
                    "s never no result in either run\ns removed only before\n");
    assert_shell(0, "\"name\": \"removed\",\n      \"reason\": \"only before\"", "slm compare --json a.json b.json");
    save_run("b.json", 100, "'suite': 't'", "{'name': 'duplicate', 'plan': 1}");
    assert_contains(assert_shell(2, "no row in common", "slm compare a.json b.json"),
                    "s          (every row)                   only before");
    assert_shell(2, "is not an output of", "echo [] | slm compare - a.json");
}

TEST(test_different_sizes_and_shapes_are_excluded)
{
    const char *const row = "{'name': 'r', 'plan': 1}";
    save_run("a.json", 100, "'suite': 'core'", row);
    save_run("b.json", 200, "'suite': 'core'", row);
    assert_shell(2, "--size was 100, and is 200", "slm compare a.json b.json");
    save_run("a.json", 100, "'suite': 'sizes', 'title': 'float 16x3'", row);
    save_run("b.json", 200, "'suite': 'sizes', 'title': 'float 16x3'", row);
    assert_shell(0, "1 within noise, 0 not compared", "slm compare a.json b.json");
    save_run("b.json", 100, "'suite': 'sizes', 'title': 'uchar 4x2'", row);
    assert_shell(2, "it was 'float 16x3', and is 'uchar 4x2'", "slm compare a.json b.json");
}

TEST(test_different_configs_are_excluded)
{
    assert_shell(0, "\"verdict\": \"same\"", SPATTER "-n a -p 0,5 >a.json && slm compare --json a.json a.json");
    static const char *const rows[][2] = {{"-p 0,5 -l 2048", "bytes was 16384, and is 32768"},
                                          {"-p 0,5 -d 6", "src_delta was 8, and is 6"},
                                          {"-p 0,5 -w 2", "wrap was 1, and is 2"},
                                          {"-p 0,5 -k scatter", "kernel was gather, and is scatter"},
                                          {"-p 5,0", "indices_hash was"}};
    assert_shell_cases(2, rows, SPATTER "-n a %s | slm compare a.json -");
}

TEST(test_three_runs_print_one_column_each)
{
    assert_shell(0, "", "mkdir -p old new");
    save_run("old/run.json", 100, "'suite': 's'", "{'name': 'all', 'plan': 10, 'us': 4}, {'name': 'a', 'plan': 1}");
    save_run("new/run.json", 100, "'suite': 's'",
             "{'name': 'all', 'plan': 10.1, 'us': 8}, {'name': 'late', 'plan': 3}, {'name': 'a', 'bytes': 1}");
    save_run("größer.json", 100, "'suite': 's'", "{'name': 'all', 'plan': 400, 'us': 2}, {'name': 'late', 'plan': 2}");
#define COMPARE_THREE "slm compare old/run.json new/run.json größer.json "
    assert_shell(0,
                 "s (plan)\n\n"
                 "                                  A: old/run            B: new/run            C: größer\n"
                 "all                                10.0                  10.1 in noise        400.0 40x faster\n"
                 "late                                  -                   3.0                   2.0 1.50x slower\n"
                 "\ns (us)\n\n"
                 "                                  A: old/run            B: new/run            C: größer\n"
                 "all                                 4.0                   8.0 2.00x slower       2.0 2.00x faster\n"
                 "\nNot compared:\n"
                 "s          late                          not in A\n"
                 "s          a                             not in C\n"
                 "s          a                             plan has no result in B\n"
                 "\nB: 0 faster, 1 slower, 1 within noise\nC: 2 faster, 1 slower, 0 within noise\n3 not compared\n",
                 COMPARE_THREE);
    assert_contains(
        assert_shell(0, "\"name\": \"late\", \"base\": \"B\", \"run\": \"C\", \"column\": \"plan\", \"before\": 3.0",
                     COMPARE_THREE "--json | tr -s ' \n' ' '"),
        "\"label\": \"C\", \"file\": \"größer.json\"");
    assert_contains(assert_shell(0, "C: größer", COMPARE_THREE "--plot - | xmllint --nonet --xpath 'string(/)' -"),
                    "no result");

    save_run("big.json", 200, "'suite': 's'", "{'name': 'all', 'plan': 1}");
    assert_shell(0, "--size is 100 in A, and 200 in D", COMPARE_THREE "big.json");
    assert_contains(assert_shell(0, "AB: 0 faster, 0 slower, 1 within", "slm compare $(yes big.json | head -28)"),
                    "AA: big               AB: big\n");
}

TEST(test_different_device_or_driver_is_reported)
{
    assert_shell(0, "", "cp " SAVED "bench_format_1.json a.json");
    assert_null(strstr(assert_shell(0, "before: slm 0.1.0 on ", "slm compare a.json a.json"), "differ"));
    assert_shell(0, "These runs differ in driver.", "sed 's/3.1+debian/7/' a.json | slm compare a.json -");
    assert_shell(0, "These runs differ in device, driver and version.",
                 "sed 's/3.1+debian/7/; s/EPYC/GPU/; s/\"0.1.0/\"9/' a.json | slm compare a.json a.json -");
    assert_shell(0, "\"differ_in\": [\n    \"device\"\n", "sed s/EPYC/GPU/ a.json | slm compare --json a.json -");
}

TEST(test_encodings_load_and_invalid_input_is_rejected)
{
    assert_shell(0, "\n0 not compared",
                 "cp " SAVED
                 "bench_format_1.json a.json && (printf '\\357\\273\\277'; sed 's/$/\\r/' a.json) >notepad && "
                 "iconv -f UTF-8 -t UTF-16LE notepad >powershell && slm compare a.json notepad powershell");
    assert_shell(2, "with --json", "echo 'core: GB/s' | slm compare a.json -");
    assert_shell(2, "'nowhere.json'", "slm compare a.json a.json nowhere.json");
    assert_shell(2, "in a newer format", "sed 's/\"format\": 1/\"format\": 2/' a.json | slm compare a.json -");
    assert_shell(2, "two or more", "slm compare a.json");
    assert_shell(2, "two or more", "slm compare");
    assert_shell(2, "only one of", "slm compare a.json a.json --json --plot -");
}

#define REPORT "report launch --filter core/gather/int/8x3/vector --rounds 1 --json "

TEST(test_reports_compare_with_each_other_and_with_runs)
{
    assert_shell(0, "", MPIRUN "-n 2 \"$SLM_BUILD/slm-mpi\" " REPORT ">cluster.json && slm " REPORT ">report.json");
    assert_contains(assert_shell(0, "figures    Latency: launch", "slm compare report.json report.json"),
                    "3 within noise, 0 not compared");
    assert_shell(0, ", 0 not compared", "slm bench launch --rounds 1 --json | slm compare report.json -");
    assert_contains(assert_shell(0, "rank 1 on ", "slm compare cluster.json"), ", 0 not compared");
    const char *const text = assert_shell(0, "\n0 not compared", "slm compare report.json cluster.json --plot all.svg");
    assert_contains(text, "A: report             B: cluster #0         C: cluster #1\nLatency: launch ");
    assert_contains(text, "A: report             B: cluster #0\nalone ");
    assert_shell(0, "IT RETURNED INCORRECT RESULTS",
                 "sed 's/\"right\"/\"wrong\"/' report.json | slm compare report.json -");
    assert_shell(0, "not in C",
                 "sed '/\"rank\": 1/,$s/\"launch_us\"/\"lost\"/' cluster.json | slm compare report.json -");
}

TEST(test_higher_latency_in_key_metrics_is_slower)
{
    const char *const text = assert_shell(
        0, "0 faster, 2 slower",
        "for time in 10 20; do printf '{\"suites\": [], \"figures\": {\"launch_us\": "
        "{\"value\": %%d}, "
        "\"barrier_ns\": {\"value\": %%d}}}' $time $time >$time.json; done && slm compare 10.json 20.json");
    assert_contains(text, "Latency: launch");
}

TEST(test_seed_defaults_to_one)
{
#define LAUNCH "slm bench launch --rounds 1 --json "
    assert_shell(0, "\"seed\": 1,", LAUNCH);
    assert_shell(0, "\"seed\": 7,", LAUNCH "--seed 7");
}

// The first release wrote the files in tests/saved_runs, with the command lines that this test runs.
TEST(test_format_1_runs_compare_without_exclusions)
{
    assert_contains(assert_shell(0, " 0 not compared",
                                 "slm bench core launch --size 100K --rounds 1 --seed 1 --type short --lanes 5 "
                                 "--stride 3 --json | slm compare " SAVED "bench_format_1.json -"),
                    "scatter short 5x3");
    assert_shell(0, " 0 not compared", SPATTER "-p 0,5 | slm compare " SAVED "spatter_format_1.json -");
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
