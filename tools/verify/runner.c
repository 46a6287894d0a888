#include "verify/runner.h"

#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "runtime/error.h"
#include "support/child_process.h"
#include "verify/worker.h"

typedef enum { STOPPED, STARTING, IDLE, BUILDING, RUNNING, DISABLED } slot_state;

typedef struct {
    child_process process;
    slot_state state;
    double state_start; // monotonic time of the last state change
    double case_start;
    const char *batch; // the worker's current batch
    size_t index;
} slot_t;

typedef struct {
    bool assigned, finished;
    bool isolated; // the batch program failed to build, so the case is built as a separate program
} case_state;

typedef struct {
    verify_run *run;
    case_state *cases;
    slot_t slots[VERIFY_MAX_JOBS];
    size_t finished;
    bool device_opened;
    slm_status start_failure;
} scheduler_t;

static void set_slot_state(slot_t *slot, slot_state state)
{
    slot->state = state;
    slot->state_start = get_monotonic_seconds();
}

static bool is_slot_busy(const slot_t *slot)
{
    return slot->state == STARTING || slot->state == BUILDING || slot->state == RUNNING;
}

static bool is_case_in_batch(const scheduler_t *scheduler, size_t index, const char *batch)
{
    return batch && strcmp(scheduler->run->list->cases[index].batch, batch) == 0;
}

// Returns the next unassigned case of the slot's batch, or else the first case of an unassigned batch, or else the case
// count.
static size_t find_next_case(const scheduler_t *scheduler, const slot_t *slot)
{
    const size_t count = scheduler->run->list->count;
    for (size_t i = 0; i < count; i++)
        if (!scheduler->cases[i].assigned && is_case_in_batch(scheduler, i, slot->batch))
            return i;
    for (size_t i = 0; i < count; i++) {
        bool is_free = !scheduler->cases[i].assigned;
        for (size_t job = 0; job < scheduler->run->jobs && is_free; job++)
            is_free = !is_case_in_batch(scheduler, i, scheduler->slots[job].batch);
        if (is_free)
            return i;
    }
    return count;
}

static void disable_slot(scheduler_t *scheduler, slot_t *slot, slm_status cause)
{
    scheduler->start_failure = cause;
    *slot = (slot_t){.state = DISABLED};
}

static void dispatch_case(scheduler_t *scheduler, slot_t *slot)
{
    const verify_run *const run = scheduler->run;
    // Only the first worker starts until the device is open, so that a failure to open it occurs only once.
    const bool may_start = slot->state == STOPPED && (scheduler->device_opened || slot == scheduler->slots);
    const size_t index = may_start || slot->state == IDLE ? find_next_case(scheduler, slot) : run->list->count;
    if (index == run->list->count)
        return;
    slot->batch = run->list->cases[index].batch;
    if (may_start) {
        const slm_status status = child_start(worker_serve_requests, scheduler->run, &slot->process);
        set_slot_state(slot, STARTING);
        if (status != SLM_OK)
            disable_slot(scheduler, slot, status);
        return;
    }
    scheduler->cases[index].assigned = true;
    slot->index = index;
    set_slot_state(slot, BUILDING);
    slot->case_start = slot->state_start;
    child_send(slot->process.socket, &(worker_request){index, scheduler->cases[index].isolated},
               sizeof(worker_request));
}

static void record_result(scheduler_t *scheduler, size_t index, verify_outcome outcome, double seconds,
                          const char *details)
{
    verify_run *const run = scheduler->run;
    run->results[index] = (verify_result){outcome, seconds, *details ? strdup(details) : nullptr};
    run->counts[outcome]++;
    scheduler->finished++;
    scheduler->cases[index].finished = true;
    if (run->on_result)
        run->on_result(run, index);
}

// Records a failure of the slot's case. If the batch program failed to build, any of its kernels may be the cause, so
// the case is requeued and the batch's kernels are built separately.
static void fail_case(scheduler_t *scheduler, const slot_t *slot, const char *details)
{
    const verify_list *const list = scheduler->run->list;
    if (slot->state != BUILDING || scheduler->cases[slot->index].isolated) {
        record_result(scheduler, slot->index, VERIFY_FAILED, get_monotonic_seconds() - slot->case_start, details);
        return;
    }
    scheduler->cases[slot->index].assigned = false;
    for (size_t i = 0; i < list->count; i++)
        scheduler->cases[i].isolated |= is_case_in_batch(scheduler, i, slot->batch);
}

static void handle_worker_failure(scheduler_t *scheduler, slot_t *slot, bool timed_out)
{
    const char *const phase = slot->state == STARTING   ? "opening the device"
                              : slot->state == BUILDING ? "building the kernel"
                                                        : "running the case";
    (void)child_kill_and_report(&slot->process, phase, timed_out ? scheduler->run->timeout_seconds : 0);
    if (slot->state == STARTING) {
        disable_slot(scheduler, slot, SLM_ERR_DRIVER);
    } else {
        fail_case(scheduler, slot, slm_last_error());
        set_slot_state(slot, STOPPED);
    }
}

static void handle_worker_message(scheduler_t *scheduler, slot_t *slot)
{
    worker_message message;
    if (!child_receive(slot->process.socket, &message, sizeof message)) {
        handle_worker_failure(scheduler, slot, false);
        return;
    }
    switch (message.event) {
    case WORKER_READY:
        if (!scheduler->device_opened) {
            scheduler->device_opened = true;
            scheduler->run->device = message.device;
            if (scheduler->run->on_device)
                scheduler->run->on_device(scheduler->run);
        }
        set_slot_state(slot, IDLE);
        break;
    case WORKER_NO_DEVICE:
        child_stop(&slot->process, true);
        disable_slot(scheduler, slot, slm_fail(message.status, "%s", message.text));
        break;
    case WORKER_BUILT:
        set_slot_state(slot, RUNNING);
        break;
    case WORKER_BUILD_FAILED:
        fail_case(scheduler, slot, message.text);
        set_slot_state(slot, IDLE);
        break;
    case WORKER_DONE:
        record_result(scheduler, slot->index, message.outcome, get_monotonic_seconds() - slot->case_start,
                      message.text);
        set_slot_state(slot, IDLE);
        // A GPU context often rejects all further calls after an error, so the worker is restarted.
        if (message.call_failed) {
            child_stop(&slot->process, false);
            set_slot_state(slot, STOPPED);
        }
        break;
    }
}

// Waits for worker messages or timeouts, and handles them. Returns false if no worker is busy.
static bool poll_workers(scheduler_t *scheduler)
{
    const verify_run *const run = scheduler->run;
    struct pollfd sockets[VERIFY_MAX_JOBS];
    double earliest = INFINITY;
    for (size_t job = 0; job < run->jobs; job++) {
        const slot_t *const slot = &scheduler->slots[job];
        sockets[job] = (struct pollfd){.fd = is_slot_busy(slot) ? slot->process.socket : -1, .events = POLLIN};
        if (is_slot_busy(slot))
            earliest = fmin(earliest, slot->state_start);
    }
    if (isinf(earliest))
        return false;
    const double wait = fmin(earliest + run->timeout_seconds, run->deadline) - get_monotonic_seconds();
    poll(sockets, run->jobs, (int)ceil(1000 * fmin(fmax(wait, 0), 60)));
    const double now = get_monotonic_seconds();
    for (size_t job = 0; job < run->jobs; job++) {
        slot_t *const slot = &scheduler->slots[job];
        if (sockets[job].revents)
            handle_worker_message(scheduler, slot);
        else if (is_slot_busy(slot) && now - slot->state_start >= run->timeout_seconds)
            handle_worker_failure(scheduler, slot, true);
    }
    return true;
}

size_t verify_get_default_job_count(void)
{
    enum { MAX_DEFAULT_JOBS = 4 };
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? size_min((size_t)CPU_COUNT(&cores), MAX_DEFAULT_JOBS) : 1;
}

slm_status verify_run_cases(verify_run *run)
{
    const size_t count = run->list->count;
    run->results = calloc(count, sizeof *run->results);
    scheduler_t scheduler = {.run = run, .cases = calloc(count, sizeof(case_state))};
    if (!run->results || !scheduler.cases) {
        free(scheduler.cases);
        return slm_fail_out_of_memory("the results");
    }
    do {
        for (size_t job = 0; job < run->jobs; job++)
            dispatch_case(&scheduler, &scheduler.slots[job]);
    } while (scheduler.finished < count && poll_workers(&scheduler) && get_monotonic_seconds() < run->deadline);
    const bool expired = get_monotonic_seconds() >= run->deadline;

    for (size_t job = 0; job < run->jobs; job++)
        if (scheduler.slots[job].process.pid)
            child_stop(&scheduler.slots[job].process, !expired);
    run->deadline_skip_count = expired ? count - scheduler.finished : 0;
    // Before the deadline, cases remain unfinished only if the device could not be reopened after a crash.
    for (size_t i = 0; i < count && scheduler.device_opened; i++)
        if (!scheduler.cases[i].finished)
            record_result(&scheduler, i, expired ? VERIFY_SKIPPED : VERIFY_FAILED, 0,
                          expired ? "the time limit came first" : slm_last_error());
    free(scheduler.cases);
    if (expired && !scheduler.device_opened)
        return slm_fail(SLM_ERR_LIMIT, "the time limit came before the device was open");
    return scheduler.device_opened ? SLM_OK : scheduler.start_failure;
}

slm_status verify_check_deadline(const verify_run *run)
{
    if (run->deadline_skip_count > 0)
        return slm_fail(SLM_ERR_LIMIT, "the time limit came before %zu of %zu cases", run->deadline_skip_count,
                        run->list->count);
    return SLM_OK;
}

void verify_run_free(verify_run *run)
{
    for (size_t i = 0; run->results && i < run->list->count; i++)
        free(run->results[i].details);
    free(run->results);
    run->results = nullptr;
}
