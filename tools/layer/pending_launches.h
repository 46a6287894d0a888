// The launches that wait for dependencies. A launch whose dependency fails never runs, which must be reported before
// the application can exit. The launch's thread may start too late for that, or on PoCL 3.1 never start.
#pragma once

#include "layer/ipc_client.h"
#include "layer/layer.h"

#include <sys/queue.h>

typedef struct pending_launch {
    const finding_header *header;
    cl_event ready; // the launch's "ready" marker; NULL unless the launch is in the pending list
    LIST_ENTRY(pending_launch) links;
} pending_launch;

// Adds `launch` to the list and sends FINDING_STARTED. `header` and `ready` must stay valid until `launch` is removed.
void pending_launches_add(pending_launch *launch, const finding_header *header, cl_event ready);

// Unlinks `launch` and sends FINDING_CANCELLED if `is_cancelled`. Does nothing if `launch` is not in the pending list.
void pending_launches_remove(pending_launch *launch, bool is_cancelled);

// Removes, as cancelled, each launch whose `ready` event has an error status.
void pending_launches_remove_failed(void);
