#include "bench/buffers.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/timing.h"
#include "runtime/context.h"
#include "runtime/error.h"

static slm_status allocate_arrays(bench_buffers *buffers, size_t bytes)
{
    buffers->input = malloc(bytes);
    buffers->output = malloc(bytes);
    buffers->expected = malloc(bytes);
    if (!buffers->input || !buffers->output || !buffers->expected)
        return slm_fail(SLM_ERR_MEMORY, "out of memory for three arrays of %zu bytes", bytes);
    gold_fill_random(&(gold_random){1}, buffers->input, bytes);
    return SLM_OK;
}

slm_status bench_buffers_create(bench_t *bench, size_t bytes, bench_buffers *buffers)
{
    *buffers = (bench_buffers){.bench = bench, .capacity = bytes};
    SLM_TRY(slm_mem_create(bench->context, CL_MEM_READ_WRITE, bytes, nullptr, &buffers->dst));
    SLM_TRY(allocate_arrays(buffers, bytes));
    return slm_mem_create(bench->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes, buffers->input,
                          &buffers->src);
}

slm_status bench_buffers_create_wrapped(bench_t *bench, size_t bytes, bench_buffers *buffers)
{
    enum { PAGE_BYTES = 4096 };
    const slm_device_info *const device = slm_context_device(bench->context);
    *buffers = (bench_buffers){.bench = bench, .capacity = bytes, .wraps = true};
    if (bytes > device->max_buffer_bytes)
        return slm_fail(SLM_ERR_LIMIT, "an array of %zu bytes exceeds the buffer size limit of %s, which is %zu bytes",
                        bytes, device->name, device->max_buffer_bytes);
    SLM_TRY(allocate_arrays(buffers, bytes + PAGE_BYTES));
    buffers->src_start = -(uintptr_t)buffers->input % PAGE_BYTES;
    buffers->dst_start = -(uintptr_t)buffers->output % PAGE_BYTES;
    SLM_TRY(slm_wrap_input(bench->context, buffers->input + buffers->src_start, bytes, &buffers->src));
    return slm_wrap_output(bench->context, buffers->output + buffers->dst_start, bytes, &buffers->dst);
}

void bench_buffers_destroy(bench_buffers *buffers)
{
    slm_mem_release(buffers->src);
    slm_mem_release(buffers->dst);
    free(buffers->input);
    free(buffers->output);
    free(buffers->expected);
}

slm_status bench_finish_table(bench_buffers *buffers, slm_status status)
{
    if (status == SLM_OK)
        recorder_end_table(&buffers->bench->recorder);
    bench_buffers_destroy(buffers);
    return status;
}

slm_status bench_buffers_upload(const bench_buffers *buffers, cl_mem buffer, const void *memory, size_t bytes)
{
    return slm_check_cl(clEnqueueWriteBuffer(slm_context_queue(buffers->bench->context), buffer, CL_TRUE, 0, bytes,
                                             memory, 0, nullptr, nullptr),
                        "write a buffer");
}

slm_status bench_buffers_download(const bench_buffers *buffers, cl_mem buffer, void *memory, size_t bytes)
{
    return slm_check_cl(clEnqueueReadBuffer(slm_context_queue(buffers->bench->context), buffer, CL_TRUE, 0, bytes,
                                            memory, 0, nullptr, nullptr),
                        "read a buffer");
}

static slm_status workload_run_plan(const bench_workload *workload)
{
    return slm_plan_run(workload->plan, workload->buffers->output, workload->bytes, workload->buffers->input,
                        workload->bytes);
}

bench_workload make_plan_workload(bench_buffers *buffers, const char *name, const unsigned char *expected, size_t bytes,
                                  size_t count)
{
    return (bench_workload){name, buffers, expected, bytes, workload_enqueue_plan, workload_run_plan, .count = count};
}

bench_workload make_kernel_workload(bench_buffers *buffers, const char *name, const void *expected, size_t bytes,
                                    slm_launch_params launch)
{
    return (bench_workload){name, buffers, expected, bytes, workload_enqueue_kernel, .launch = launch};
}

cl_command_queue workload_get_queue(const bench_workload *workload)
{
    return slm_context_queue(workload->buffers->bench->context);
}

slm_status workload_enqueue_plan(const bench_workload *workload, cl_event *event)
{
    return slm_plan_enqueue(workload->plan, workload->buffers->dst, workload->buffers->src,
                            &(slm_enqueue_params){.count = workload->count, .event = event});
}

slm_status workload_enqueue_kernel(const bench_workload *workload, cl_event *event)
{
    slm_launch_params launch = workload->launch;
    launch.event = event;
    return slm_kernel_launch(workload->kernel, &launch);
}

slm_status workload_enqueue_copy(const bench_workload *workload, cl_event *event)
{
    return slm_check_cl(clEnqueueCopyBuffer(workload_get_queue(workload), workload->buffers->src,
                                            workload->buffers->dst, 0, 0, workload->bytes, 0, nullptr, event),
                        "copy a buffer");
}

static slm_status compare_output(const bench_workload *workload, const unsigned char *output)
{
    if (memcmp(output, workload->expected, workload->bytes) == 0)
        return SLM_OK;
    size_t offset = 0;
    while (output[offset] == workload->expected[offset])
        offset++;
    workload->buffers->bench->found_mismatch = true;
    return slm_fail(SLM_ERR_DRIVER, "%s returned an incorrect result: byte %zu of %zu is 0x%02x, expected 0x%02x",
                    workload->name, offset, workload->bytes, output[offset], workload->expected[offset]);
}

static slm_status time_enqueued(const bench_workload *workload, bool use_host_clock, bool check, double *seconds)
{
    unsigned char *const output = workload->buffers->output + workload->buffers->dst_start;
    check = check && workload->bytes > 0;
    if (check) {
        // BENCH_POISON is uploaded from the host, because PoCL's clEnqueueFillBuffer writes one byte at a time.
        memset(output, BENCH_POISON, workload->bytes);
        SLM_TRY(bench_buffers_upload(workload->buffers, workload->buffers->dst, output, workload->bytes));
    }
    if (use_host_clock) {
        const double start = get_monotonic_seconds();
        SLM_TRY(workload->enqueue(workload, nullptr));
        SLM_TRY(slm_check_cl(clFinish(workload_get_queue(workload)), "finish the queue"));
        *seconds = get_monotonic_seconds() - start;
    } else {
        cl_event event = nullptr;
        const bench_timer timer = bench_timer_start(workload->buffers->bench->context);
        const slm_status status = workload->enqueue(workload, &event);
        SLM_TRY(bench_timer_finish(timer, status, event, seconds));
    }
    if (!check)
        return SLM_OK;
    SLM_TRY(bench_buffers_download(workload->buffers, workload->buffers->dst, output, workload->bytes));
    return compare_output(workload, output);
}

slm_status workload_time_on_device(void *workload, bool check, double *seconds)
{
    return time_enqueued(workload, false, check, seconds);
}

slm_status workload_time_on_host(void *workload, bool check, double *seconds)
{
    return time_enqueued(workload, true, check, seconds);
}

slm_status workload_time_on_memory(void *workload, bool check, double *seconds)
{
    const bench_workload *const self = workload;
    if (check)
        memset(self->buffers->output, BENCH_POISON, self->bytes);
    const double start = get_monotonic_seconds();
    SLM_TRY(self->run(self));
    *seconds = get_monotonic_seconds() - start;
    return check ? compare_output(self, self->buffers->output) : SLM_OK;
}

double compute_copy_gbps(size_t bytes, double seconds)
{
    return 2e-9 * (double)bytes / seconds;
}
