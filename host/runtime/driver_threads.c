#include "runtime/driver_threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"

// With more threads, the system calls would take longer than the scheduler needs to balance the load.
enum { MAX_WORKERS = 16 };
constexpr double DISCOVERY_TIMEOUT_SECONDS = 0.05;

// A driver's threads belong to the process, not to a context.
static struct {
    pthread_mutex_t lock;
    bool is_discovered;
    size_t pin_count, expected_count, saved_count;
    double deadline;
    atomic_size_t count;
    pid_t ids[MAX_WORKERS];
    cpu_set_t masks[MAX_WORKERS];
} workers = {.lock = PTHREAD_MUTEX_INITIALIZER};

// Blocks until all workers have arrived, so that each native kernel runs on a different worker.
static void CL_CALLBACK record_worker(void *)
{
    if (get_monotonic_seconds() >= workers.deadline)
        return;
    workers.ids[workers.count++] = gettid();
    while (workers.count < workers.expected_count && get_monotonic_seconds() < workers.deadline)
        sched_yield();
}

static slm_status discover_workers(const slm_context *context)
{
    cl_int code = CL_SUCCESS;
    cl_command_queue queue =
        clCreateCommandQueue(context->cl, context->device.id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &code);
    SLM_TRY_CL(code, "create a queue");
    workers.count = 0;
    workers.expected_count = context->device.compute_units;
    workers.deadline = get_monotonic_seconds() + DISCOVERY_TIMEOUT_SECONDS;
    // A driver may lack native kernels, and its threads then stay unpinned.
    for (size_t i = 0; i < workers.expected_count && code == CL_SUCCESS; i++)
        code = clEnqueueNativeKernel(queue, record_worker, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr);
    code = clFinish(queue);
    clReleaseCommandQueue(queue);
    workers.is_discovered = code == CL_SUCCESS;
    return slm_check_cl(code, "find the driver's threads");
}

// Worker i of n gets every n-th CPU of its mask. If the mask has fewer than n CPUs, workers share them evenly.
static bool pin_worker(size_t index)
{
    cpu_set_t *const mask = &workers.masks[index], share;
    if (workers.ids[index] == gettid() || sched_getaffinity(workers.ids[index], sizeof *mask, mask) != 0)
        return false;
    const size_t cpu_count = (size_t)CPU_COUNT(mask), period = size_min(workers.count, cpu_count);
    CPU_ZERO(&share);
    for (size_t cpu = 0, ordinal = 0; ordinal < cpu_count; cpu++)
        if (CPU_ISSET(cpu, mask) && ordinal++ % period == index % period)
            CPU_SET(cpu, &share);
    return sched_setaffinity(workers.ids[index], sizeof share, &share) == 0;
}

slm_status slm_pin_driver_threads(const slm_context *context)
{
    const size_t count = context->device.compute_units;
    const bool is_needed = context->traits.quirks.stacks_worker_threads && count > 1 && count <= MAX_WORKERS;
    pthread_mutex_lock(&workers.lock);
    const slm_status status = is_needed && !workers.is_discovered ? discover_workers(context) : SLM_OK;
    workers.pin_count += status == SLM_OK;
    while (is_needed && status == SLM_OK && workers.saved_count < workers.count && pin_worker(workers.saved_count))
        workers.saved_count++;
    pthread_mutex_unlock(&workers.lock);
    return status;
}

void slm_unpin_driver_threads(void)
{
    pthread_mutex_lock(&workers.lock);
    for (workers.pin_count--; workers.pin_count == 0 && workers.saved_count > 0;) {
        workers.saved_count--;
        sched_setaffinity(workers.ids[workers.saved_count], sizeof(cpu_set_t), &workers.masks[workers.saved_count]);
    }
    pthread_mutex_unlock(&workers.lock);
}
