// Orders a checked launch within the application's command queue. See the diagram in layer.h.
#pragma once

#include "layer/layer.h"

typedef struct {
    cl_event ready, user_event, done;
    // The calling thread must not block on the launch, which may depend on that thread through a user event, a lock
    // that an event callback acquires, or shared virtual memory that the kernel polls.
    bool is_deferred;
} queue_slot;

// `may_wait_for_host` defers the launch unconditionally. Call queue_slot_close() even on failure.
slm_status queue_slot_open(cl_context context, cl_command_queue queue, const cl_event *wait_list, cl_uint wait_count,
                           bool may_wait_for_host, queue_slot *slot);

// Returns the application's event for the launch, which reports the command `type` and times from `ready` to `done`.
cl_event queue_slot_get_event(const queue_slot *slot, cl_command_type type);

// Completes the user event, which unblocks the queue. `outcome` is CL_COMPLETE or an error code.
void queue_slot_close(queue_slot *slot, cl_int outcome);
