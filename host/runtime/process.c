#include "runtime/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>

#include "base/error.h"
#include "runtime/inherited_driver.h"

static atomic_bool has_entered_driver;
static bool forked; // whether the parent process had called the driver before the fork

// Shared object counts. The dynamic linker lists objects in load order, so a count n identifies the first n objects.
static size_t object_count_at_load, inherited_object_count;
static thread_local size_t object_count_at_fork;

static void prepare_fork(void)
{
    // A process that has always been single-threaded has no driver threads.
    object_count_at_fork = __libc_single_threaded ? inherited_object_count : slm_count_shared_objects();
}

static void record_fork(void)
{
    forked = has_entered_driver;
    inherited_object_count = object_count_at_fork;
}

// Runs when libslm is loaded, since another library may initialize a driver and fork before slm's first call.
[[gnu::constructor]] static void register_fork_handlers(void)
{
    object_count_at_load = slm_count_shared_objects();
    pthread_atfork(prepare_fork, nullptr, record_fork);
}

static slm_status report_fork(void)
{
    return slm_fail(SLM_ERR_DRIVER, "this process was forked from one that had used OpenCL, and OpenCL drivers are not "
                                    "fork-safe; fork before the first OpenCL call, or exec a new program");
}

slm_status slm_check_not_forked(void)
{
    if (forked || (!has_entered_driver && slm_contains_driver(inherited_object_count)))
        return report_fork();
    if (!has_entered_driver)
        has_entered_driver = true;
    return SLM_OK;
}

bool slm_has_inherited_driver(void)
{
    return forked || slm_contains_driver(inherited_object_count) ||
           slm_may_share_driver_with_parent(object_count_at_load);
}

slm_status slm_check_device_discovery(void)
{
    return slm_has_inherited_driver() ? report_fork() : slm_check_not_forked();
}

bool slm_is_forked(void)
{
    return forked;
}
