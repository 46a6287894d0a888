#include "cli/report/measure.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "bench/timing.h"
#include "cli/cli.h"
#include "cli/device_info.h"
#include "cli/verify/report.h"
#include "results/json_fields.h"
#include "runtime/device.h"
#include "support/host_load.h"
#include "support/json_message.h"

enum { SEED = 1 };

const char *const report_suite_names[] = {"memory", "transfers", "stride", "banks", "barrier",
                                          "launch", "gathers",   "moves",  "rows"};

// The input of a child process, which returns a partial report.
typedef struct {
    const report_settings *settings;
    size_t rank_on_node;
    const char *device_index;
    size_t bytes;
    const bench_suite *suite;
} child_task;

json_t *report_add_error(json_t *report, const char *step, slm_status status)
{
    json_t *const error =
        json_pack("{s:s, s:i, s:o}", "name", step, "status", status, "details", cli_make_json_string(slm_last_error()));
    json_array_append_new(json_object_get(report, "errors"), error);
    return error;
}

static json_t *query_device(const void *data)
{
    const child_task *const task = data;
    slm_device_info *devices = nullptr;
    size_t count = 0, index = 0;
    slm_status status = slm_device_list_all(&devices, &count);
    if (status == SLM_OK)
        status = slm_device_choose(devices, count, task->settings->device, task->rank_on_node, &index);
    json_t *const result = json_pack("{s:[]}", "errors");
    if (status == SLM_OK) {
        json_t *const properties = query_device_properties(&devices[index]);
        json_object_set_new(properties, "index", json_integer((json_int_t)index));
        const size_t bytes = task->settings->bytes ? task->settings->bytes : bench_get_default_bytes(&devices[index]);
        json_object_update_new(result, json_pack("{s:o, s:I}", "device", properties, "bytes", (json_int_t)bytes));
    } else {
        report_add_error(result, "device", status);
    }
    free(devices);
    return result;
}

json_t *report_create(const report_settings *settings, size_t rank_on_node)
{
    char host[HOST_NAME_MAX + 1] = "", date[32];
    gethostname(host, sizeof host - 1);
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&(time_t){time(nullptr)}, &(struct tm){}));
    json_t *const report = json_pack("{s:i, s:s, s:s, s:o, s:I, s:i, s:[], s:[]}", "format", RESULTS_FORMAT, "version",
                                     SLM_VERSION, "date", date, "host", cli_make_json_string(host), "rounds",
                                     (json_int_t)settings->rounds, "seed", SEED, "errors", "suites");
    const child_task task = {.settings = settings, .rank_on_node = rank_on_node};
    json_t *result = nullptr;
    const slm_status status =
        run_json_task_in_child(query_device, &task, "opening the device", settings->timeout_seconds, &result);
    if (status == SLM_OK)
        json_object_update_new(report, result);
    else
        report_add_error(report, "device", status);
    return report;
}

static json_t *serialize_verify_run(const report_settings *settings, const verify_run *run)
{
    json_t *const failures = json_array();
    for (size_t i = 0; i < run->list->count; i++) {
        const verify_result *const result = &run->results[i];
        if (result->outcome == VERIFY_FAILED)
            json_array_append_new(failures, json_pack("{s:s, s:o}", "name", run->list->cases[i].name, "details",
                                                      cli_make_json_string(result->details ? result->details : "")));
    }
    const char *const filter = run->list->filter;
    return json_pack("{s:b, s:o*, s:I, s:I, s:I, s:o, s:o}",                    //
                     "full", settings->is_full,                                 //
                     "filter", filter ? cli_make_json_string(filter) : nullptr, //
                     "passed", (json_int_t)run->counts[VERIFY_PASSED],          //
                     "failed", (json_int_t)run->counts[VERIFY_FAILED],          //
                     "skipped", (json_int_t)run->counts[VERIFY_SKIPPED],        //
                     "failures", failures, "skips", verify_serialize_skips(run));
}

static void verify_device(const child_task *task, json_t *report)
{
    verify_run run = {.list = &task->settings->cases,
                      .context = {.device = task->device_index},
                      .seed = SEED,
                      .jobs = verify_get_default_job_count(),
                      .timeout_seconds = task->settings->timeout_seconds,
                      .deadline = task->settings->deadline};
    slm_status status = verify_run_cases(&run);
    if (status == SLM_OK) {
        json_object_set_new(report, "verify", serialize_verify_run(task->settings, &run));
        status = verify_check_deadline(&run);
    }
    if (status != SLM_OK)
        report_add_error(report, "verify", status);
    verify_run_free(&run);
}

// Runs one suite and returns a partial report. If the suite fails, the report still contains the completed rows.
static json_t *run_suite(const void *data)
{
    const child_task *const task = data;
    json_t *const result = json_pack("{s:[], s:[]}", "errors", "suites");
    bench_t bench = {.bytes = task->bytes,
                     .rounds = task->settings->rounds,
                     .brief = strcmp(task->suite->name, "rows") == 0, // the full suite is too slow for a report
                     .random = SEED,
                     .recorder = {.tables = json_object_get(result, "suites"), .relative_iqr = NAN}};
    slm_status status = slm_context_create(&(slm_context_params){.device = task->device_index}, &bench.context);
    if (status == SLM_OK)
        status = bench_prepare_context(bench.context);
    if (status == SLM_OK)
        status = task->suite->run(&bench, task->suite->name);
    json_t *const error = status == SLM_OK ? nullptr : report_add_error(result, task->suite->name, status);
    if (bench.found_mismatch)
        json_object_set_new(error, "wrong_result", json_true());
    slm_context_destroy(bench.context);
    return result;
}

static void measure_suite(const child_task *task, json_t *report)
{
    const double deadline = task->settings->deadline,
                 seconds = fmin(task->settings->timeout_seconds, deadline - get_monotonic_seconds());
    const char *const activity = pool_format("measuring %s", task->suite->description);
    json_t *result = nullptr;
    slm_status status = seconds > 0 ? run_json_task_in_child(run_suite, task, activity, seconds, &result) : SLM_OK;
    if (!result && get_monotonic_seconds() >= deadline)
        status = slm_fail(SLM_ERR_LIMIT, "the time limit came first");
    if (status != SLM_OK)
        report_add_error(report, task->suite->name, status);
    json_array_extend(json_object_get(report, "errors"), json_object_get(result, "errors"));
    json_array_extend(json_object_get(report, "suites"), json_object_get(result, "suites"));
    json_decref(result);
}

void report_measure_device(const report_settings *settings, bool shows_progress, json_t *report)
{
    const json_t *const device = json_object_get(report, "device");
    if (!device)
        return;
    const double start = get_monotonic_seconds();
    child_task task = {.settings = settings,
                       .device_index = pool_format("%.0f", json_get_number(device, "index")),
                       .bytes = (size_t)json_integer_value(json_object_get(report, "bytes"))};
    if (shows_progress)
        fprintf(stderr, "slm: verifying %zu cases", settings->cases.count);
    verify_device(&task, report);

    const host_load load = sample_host_load();
    for (size_t i = 0; i < REPORT_SUITE_COUNT; i++) {
        if (!settings->is_selected[i])
            continue;
        task.suite = bench_find_suite(report_suite_names[i]);
        if (shows_progress)
            fprintf(stderr, "\r\033[Kslm: measuring %s (%zu of %d)", task.suite->description, i + 1,
                    REPORT_SUITE_COUNT);
        measure_suite(&task, report);
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);
    json_object_set_new(report, "other_load", json_real(measure_background_load(&load)));
    json_object_set_new(report, "seconds", json_real(get_monotonic_seconds() - start));
}
