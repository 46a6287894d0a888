// Measures host-device transfer bandwidth by size, for pageable and pinned host memory.
#include <string.h>

#include "base/sizes.h"
#include "bench/buffers.h"
#include "bench/timing.h"
#include "runtime/context.h"
#include "runtime/error.h"

typedef enum { PAGEABLE, PINNED, KINDS } memory_kind;

// OpenCL has no API for pinned memory, but drivers pin buffers created with CL_MEM_ALLOC_HOST_PTR.
typedef struct {
    cl_mem buffer;
    unsigned char *bytes;
} pinned_array;

// Returns false if the driver cannot allocate or map the buffer.
static bool create_pinned_array(slm_context *context, size_t bytes, pinned_array *array)
{
    if (slm_mem_create(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &array->buffer) == SLM_OK)
        array->bytes = clEnqueueMapBuffer(slm_context_queue(context), array->buffer, CL_TRUE,
                                          CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr);
    return array->bytes;
}

static void destroy_pinned_array(slm_context *context, pinned_array *array)
{
    if (array->bytes) {
        clEnqueueUnmapMemObject(slm_context_queue(context), array->buffer, array->bytes, 0, nullptr, nullptr);
        clFinish(slm_context_queue(context));
    }
    slm_mem_release(array->buffer);
}

static slm_status copy_to_device(const bench_workload *workload, cl_event *event)
{
    return slm_check_cl(clEnqueueWriteBuffer(workload_get_queue(workload), workload->buffers->dst, CL_FALSE, 0,
                                             workload->bytes, workload->buffers->input, 0, nullptr, event),
                        "write a buffer");
}

static slm_status copy_to_host(const bench_workload *workload)
{
    return bench_buffers_download(workload->buffers, workload->buffers->src, workload->buffers->output,
                                  workload->bytes);
}

static slm_status measure_transfers(bench_buffers buffer_sets[KINDS], size_t bytes)
{
    bench_t *const bench = buffer_sets->bench;
    bench_workload workload[KINDS];
    bench_candidate candidates[2 * KINDS] = {};
    for (size_t kind = 0; kind < KINDS && buffer_sets[kind].input; kind++) {
        workload[kind] = (bench_workload){.name = kind == PINNED ? "a transfer of pinned memory" : "a transfer",
                                          .buffers = &buffer_sets[kind],
                                          .expected = buffer_sets[PAGEABLE].input,
                                          .bytes = bytes,
                                          .enqueue = copy_to_device,
                                          .run = copy_to_host};
        candidates[2 * kind] = (bench_candidate){.run = workload_time_on_host, .workload = &workload[kind]};
        candidates[2 * kind + 1] = (bench_candidate){.run = workload_time_on_memory, .workload = &workload[kind]};
    }
    SLM_TRY(bench_measure_candidates(&bench->recorder, candidates, COUNT_OF(candidates),
                                     bench_get_round_count(bench, bytes)));
    double speeds[COUNT_OF(candidates)], relative_iqrs[COUNT_OF(candidates)];
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        speeds[i] = 1e-9 * (double)bytes / candidates[i].seconds;
        relative_iqrs[i] = candidates[i].relative_iqr;
    }
    recorder_add_size_row(&bench->recorder, bytes, speeds, relative_iqrs);
    return SLM_OK;
}

static slm_status sweep_transfer_sizes(bench_buffers buffer_sets[KINDS], const char *name)
{
    static const results_column columns[] = {{"to_device_gbps", "to device", COLUMN_SPEED},
                                             {"to_host_gbps", "to host", COLUMN_SPEED},
                                             {"pinned_to_device_gbps", "from pinned", COLUMN_SPEED},
                                             {"pinned_to_host_gbps", "to pinned", COLUMN_SPEED},
                                             {}};
    results_recorder *const recorder = &buffer_sets->bench->recorder;
    recorder_begin_table(recorder, name, "GB/s between the host's memory and the device's", columns);
    recorder_set_axis(recorder, "size of the transfer", true);
    for (size_t bytes = KIB(4); bytes <= buffer_sets->capacity; bytes *= 4)
        SLM_TRY(measure_transfers(buffer_sets, bytes));
    return SLM_OK;
}

slm_status run_transfers_suite(bench_t *bench, const char *name)
{
    bench_buffers buffers;
    pinned_array input = {}, output = {};
    slm_status status = bench_buffers_create(bench, size_max(bench->bytes, KIB(4)), &buffers);
    // Both memory kinds share the device buffers. Pinned transfers are skipped if the system limits pinned memory.
    bench_buffers buffer_sets[KINDS] = {buffers, buffers};
    buffer_sets[PINNED].input = nullptr;
    if (status == SLM_OK && create_pinned_array(bench->context, buffers.capacity, &input) &&
        create_pinned_array(bench->context, buffers.capacity, &output)) {
        buffer_sets[PINNED].input = memcpy(input.bytes, buffers.input, buffers.capacity);
        buffer_sets[PINNED].output = output.bytes;
    }
    if (status == SLM_OK)
        status = sweep_transfer_sizes(buffer_sets, name);
    destroy_pinned_array(bench->context, &output);
    destroy_pinned_array(bench->context, &input);
    return bench_finish_table(&buffers, status);
}
