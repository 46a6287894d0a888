// Measures each rank's device, one rank at a time where ranks share a device, and gathers the results.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sizes.h"
#include "cli/report/measure.h"
#include "cli/report/report.h"
#include "results/json_fields.h"
#include "support/json_message.h"

// Every rank receives every summary, so each summary is limited to MAX_FAILURES_PER_RANK failures.
enum { MAX_FAILURES_PER_RANK = 5 };

// Serves two requests from the rank: for the device's properties and, in the rank's time slot, for the measurements.
static void serve_requests(int socket, void *settings)
{
    ranks_t ranks;
    if (!child_receive(socket, &ranks, sizeof ranks))
        return;
    json_t *const report = report_create(settings, ranks.rank_on_node);
    json_message_send(socket, json_incref(report));
    if (child_receive(socket, &ranks, sizeof ranks)) {
        report_measure_device(settings, ranks.rank == 0 && isatty(STDERR_FILENO), report);
        json_message_send(socket, json_incref(report));
    }
    json_decref(report);
}

// Updates `report` from the measurement process, or adds an error if that process has terminated.
static void request_report_update(report_cluster *cluster, json_t *report)
{
    child_process *const process = &cluster->measurement_process;
    if (!process->pid)
        return;
    child_send(process->socket, &cluster->ranks, sizeof cluster->ranks);
    json_t *const response = json_message_receive(process->socket);
    if (response) {
        json_object_update_new(report, response);
    } else {
        child_stop(process, false);
        report_add_error(report, "device", slm_fail(SLM_ERR_DRIVER, "the measurement process was killed"));
    }
}

report_cluster report_join_cluster(const report_settings *settings)
{
    report_cluster cluster = {};
    cluster.start_status = child_start(serve_requests, (void *)settings, &cluster.measurement_process);
    cluster.ranks = ranks_initialize();
    return cluster;
}

void report_leave_cluster(report_cluster *cluster)
{
    if (cluster->measurement_process.pid)
        child_stop(&cluster->measurement_process, true);
    ranks_finalize();
}

// Releases this rank's `value`, and returns an array of the values of all ranks.
static json_t *gather_json(const ranks_t *ranks, json_t *value)
{
    char *const text = json_dumps(value, JSON_COMPACT), *const texts = ranks_gather_text(text ? text : "{}");
    json_t *const values = json_array();
    const char *next = texts;
    for (size_t rank = 0; texts && rank < ranks->count; rank++, next += strlen(next) + 1)
        json_array_append_new(values, json_loads(next, 0, nullptr));
    free(texts);
    free(text);
    json_decref(value);
    return values;
}

// Returns the first of `errors` as a failure, or SLM_OK if there is none.
static slm_status raise_first_error(const json_t *errors)
{
    const json_t *const error = json_array_get(errors, 0);
    return error ? slm_fail(json_integer_value(json_object_get(error, "status")), "%s", json_get_text(error, "details"))
                 : SLM_OK;
}

// Returns the failure of the lowest failed rank, on every rank.
static slm_status broadcast_failure(const ranks_t *ranks, json_t *errors)
{
    json_t *const errors_by_rank = gather_json(ranks, json_incref(errors));
    slm_status status = SLM_OK;
    for (size_t rank = 0; rank < ranks->count && status == SLM_OK; rank++)
        status = raise_first_error(json_array_get(errors_by_rank, rank));
    json_decref(errors_by_rank);
    return status;
}

// Returns an array that is equal for ranks that share hardware, and empty without a device. All CPU devices of a host
// use the same cores. A job scheduler may expose a different GPU to each rank as device 0, so the UUID is preferred.
static json_t *identify_hardware(const json_t *report)
{
    const json_t *const device = json_object_get(report, "device");
    const char *const host = json_get_text(report, "host");
    if (!device)
        return json_array();
    if (strcmp(json_get_text(device, "type"), "CPU") == 0)
        return json_pack("[s]", host);
    return json_pack("[s, O]", host, json_object_get(device, *json_get_text(device, "uuid") ? "uuid" : "index"));
}

// A rank's time slot is the number of lower ranks with the same hardware.
static size_t get_time_slot(const json_t *hardware, size_t rank)
{
    size_t slot = 0;
    for (size_t lower = 0; lower < rank; lower++)
        slot += json_equal(json_array_get(hardware, lower), json_array_get(hardware, rank)) != 0;
    return slot;
}

static slm_status measure_in_time_slots(report_cluster *cluster, json_t *report)
{
    const ranks_t *const ranks = &cluster->ranks;
    json_t *const hardware = gather_json(ranks, identify_hardware(report));
    size_t slot_count = 0;
    for (size_t rank = 0; rank < ranks->count; rank++)
        if (json_array_size(json_array_get(hardware, rank)) > 0)
            slot_count = size_max(slot_count, get_time_slot(hardware, rank) + 1);
    if (slot_count > 1 && ranks->rank == 0)
        fprintf(stderr, "slm: notice: %zu ranks share a device, and measure it sequentially\n", slot_count);
    for (size_t slot = 0; slot < slot_count; slot++) {
        if (slot == get_time_slot(hardware, ranks->rank))
            request_report_update(cluster, report);
        free(ranks_gather_text("")); // the collective call acts as a barrier
    }
    json_decref(hardware);
    return slot_count > 0 ? SLM_OK : raise_first_error(json_object_get(report, "errors"));
}

static json_t *summarize_rank(json_t *report, size_t rank)
{
    static const char *const keys[] = {"host",   "device",  "date",  "seconds",       "verdict",    "verify",
                                       "errors", "figures", "banks", "median_spread", "other_load", "busy"};
    report_analyze(report);
    json_t *const summary = json_pack("{s:I}", "rank", (json_int_t)rank);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set_new(summary, keys[i], json_deep_copy(json_object_get(report, keys[i])));
    json_t *const failures = json_object_get(json_object_get(summary, "verify"), "failures");
    while (json_array_size(failures) > MAX_FAILURES_PER_RANK)
        json_array_remove(failures, json_array_size(failures) - 1);
    return summary;
}

slm_status report_measure_cluster(report_cluster *cluster, slm_status status, json_t **report)
{
    const ranks_t *const ranks = &cluster->ranks;
    *report = json_pack("{s:[], s:[]}", "errors", "suites");
    if (status != SLM_OK || cluster->start_status != SLM_OK)
        report_add_error(*report, "start", status != SLM_OK ? status : cluster->start_status);
    SLM_TRY(broadcast_failure(ranks, json_object_get(*report, "errors")));
    request_report_update(cluster, *report);
    SLM_TRY(measure_in_time_slots(cluster, *report));
    if (ranks->count > 1)
        json_object_set_new(*report, "cluster", gather_json(ranks, summarize_rank(*report, ranks->rank)));
    return SLM_OK;
}
