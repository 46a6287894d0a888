#include <string.h>

#include "cli/report/report.h"
#include "results/json_fields.h"

const char *const report_status_names[] = {"wrong", "incomplete", "slow", "right"};

// clang-format off
const metric_definition report_metric_definitions[] = {
    {"memory_gbps", "Memory", "copy", "GB/s", "memory", "copy_gbps", nullptr, "copy"},
    {"to_device_gbps", "Transfers", "to device", "GB/s", "transfers", "to_device_gbps", nullptr, nullptr},
    {"to_host_gbps", "Transfers", "to host", "GB/s", "transfers", "to_host_gbps", nullptr, nullptr},
    {"pinned_to_device_gbps", "Transfers", "pinned to device", "GB/s", "transfers", "pinned_to_device_gbps", nullptr, "to device"},
    {"pinned_to_host_gbps", "Transfers", "pinned to host", "GB/s", "transfers", "pinned_to_host_gbps", nullptr, "to host"},
    {"slm_block_load_gbps", "SLM", "block load", "GB/s", "stride", "block_load_gbps", "stride 1", nullptr},
    {"slm_block_store_gbps", "SLM", "block store", "GB/s", "stride", "block_store_gbps", "stride 1", nullptr},
    {"slm_gather_gbps", "SLM", "gather", "GB/s", "stride", "gather_gbps", "stride 1", "SLM"},
    {"slm_scatter_gbps", "SLM", "scatter", "GB/s", "stride", "scatter_gbps", "stride 1", nullptr},
    {"slm_atomic_gbps", "SLM", "atomic add", "GB/s", "stride", "atomic_gbps", "stride 1", nullptr},
    {"barrier_ns", "Latency", "barrier", "ns", "barrier", "barrier_ns", "256 work-items", nullptr},
    {"launch_us", "Latency", "launch", "µs", "launch", "opencl_us", "alone", nullptr},
    {"small_gather_millions_per_s", "Random gathers", "small table", "M/s", "gathers", "millions_per_s", "4 KiB", nullptr},
    {"large_gather_millions_per_s", "Random gathers", "large table", "M/s", "gathers", "millions_per_s", nullptr, "gathers"},
    {"moves_over_copy", "Plans", "common moves", "of the copy", "moves", "plan_over_copy", nullptr, nullptr},
    {"rows_over_copy", "Plans", "gathers of rows", "of the copy", "rows", "plan_over_copy", nullptr, nullptr},
};
// clang-format on

report_metric report_get_metric(const report_t *report, const metric_definition *definition)
{
    FOR_EACH(metric, report->metrics)
        if (metric->definition == definition)
            return *metric;
    return (report_metric){definition, NAN, NAN, "", false};
}

static void parse_failures(const json_t *array, report_t *report)
{
    size_t i;
    const json_t *item;
    json_array_foreach(array, i, item) {
        LIST_APPEND(report->failures, (report_failure){json_get_text(item, "name"), json_get_text(item, "details")});
        report->has_incorrect_benchmark |= json_get_flag(item, "wrong_result");
    }
}

static void parse_verify(const json_t *json, report_t *report)
{
    report->verify = (typeof(report->verify)){.has_run = json != nullptr,
                                              .is_full = json_get_flag(json, "full"),
                                              .filter = json_string_value(json_object_get(json, "filter")),
                                              .passed = json_get_number(json, "passed"),
                                              .failed = json_get_number(json, "failed"),
                                              .skipped = json_get_number(json, "skipped")};
    parse_failures(json_object_get(json, "failures"), report);
    size_t i;
    const json_t *skip;
    json_array_foreach(json_object_get(json, "skips"), i, skip)
        LIST_APPEND(report->verify.skips, (report_skip){json_get_text(skip, "reason"), json_get_text(skip, "example"),
                                                        json_get_number(skip, "count")});
}

static report_t parse_device_report(json_t *json)
{
    json_t *const device = json_object_get(json, "device");
    const char *const status = json_get_text(json, "verdict");
    report_t report = {.json = json,
                       .run = results_parse_run(json),
                       .host = json_get_text(json, "host"),
                       .date = json_get_text(json, "date"),
                       .target = json_get_text(device, "target"),
                       .device = device,
                       .has_status = json_object_get(json, "verdict") != nullptr,
                       .has_metrics = json_object_get(json, "figures") != nullptr,
                       .is_cpu = strcmp(json_get_text(device, "type"), "CPU") == 0,
                       .device_index = json_get_number(device, "index"),
                       .rank = json_get_number(json, "rank"),
                       .rank_count = json_get_number(json, "ranks"),
                       .rounds = json_get_number(json, "rounds"),
                       .seed = json_get_number(json, "seed"),
                       .seconds = json_get_number(json, "seconds"),
                       .other_load = json_get_number(json, "other_load"),
                       .status = strcmp(status, "right") == 0   ? REPORT_CORRECT
                                 : strcmp(status, "wrong") == 0 ? REPORT_INCORRECT
                                                                : REPORT_INCOMPLETE,
                       .median_relative_iqr = json_get_number(json, "median_spread"),
                       .is_busy = json_get_flag(json, "busy")};
    parse_failures(json_object_get(json, "errors"), &report);
    report.error_count = report.failures.count;
    parse_verify(json_object_get(json, "verify"), &report);
    for (size_t i = 0; i < REPORT_METRIC_COUNT; i++) {
        const json_t *const metric =
            json_object_get(json_object_get(json, "figures"), report_metric_definitions[i].key);
        if (metric)
            LIST_APPEND(report.metrics,
                        (report_metric){&report_metric_definitions[i], json_get_number(metric, "value"),
                                        json_get_number(metric, "spread"), json_get_text(metric, "row"), false});
    }
    return report;
}

report_t report_parse(json_t *json)
{
    report_t report = parse_device_report(json);
    size_t i;
    json_t *rank;
    json_array_foreach(json_object_get(json, "cluster"), i, rank)
        LIST_APPEND(report.ranks, parse_device_report(rank));
    return report;
}
