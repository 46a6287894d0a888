#include "layer/pending_launches.h"

#include <pthread.h>

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, pending_launch) launches;

void pending_launches_add(pending_launch *launch, const finding_header *header, cl_event ready)
{
    send_finding(header, FINDING_STARTED, nullptr, 0);
    pthread_mutex_lock(&list_lock);
    *launch = (pending_launch){.header = header, .ready = ready};
    LIST_INSERT_HEAD(&launches, launch, links);
    pthread_mutex_unlock(&list_lock);
}

static void unlink_launch(pending_launch *launch, bool is_cancelled)
{
    LIST_REMOVE(launch, links);
    launch->ready = nullptr;
    if (is_cancelled)
        send_finding(launch->header, FINDING_CANCELLED, nullptr, 0);
}

void pending_launches_remove(pending_launch *launch, bool is_cancelled)
{
    pthread_mutex_lock(&list_lock);
    if (launch->ready)
        unlink_launch(launch, is_cancelled);
    pthread_mutex_unlock(&list_lock);
}

void pending_launches_remove_failed(void)
{
    pthread_mutex_lock(&list_lock);
    for (pending_launch *launch = LIST_FIRST(&launches), *next = nullptr; launch; launch = next) {
        next = LIST_NEXT(launch, links);
        cl_int status = CL_QUEUED;
        clGetEventInfo(launch->ready, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
        if (status < 0)
            unlink_launch(launch, true);
    }
    pthread_mutex_unlock(&list_lock);
}
