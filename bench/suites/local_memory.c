// Measures SLM bandwidth for gathers, scatters, block accesses and atomics, by stride, element size, lanes and mask.
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "bench/shapes.h"
#include "bench/timing.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "runtime/error.h"
#include "support/scalar.h"

extern const char slm_embedded_bench_local[];

typedef enum { GATHER, SCATTER, BLOCK_LOAD, BLOCK_STORE, ATOMIC, OPERATIONS } operation;
enum { MAX_ITEMS = 256, MAX_REGION_BYTES = 32 << 10, MAX_LANES = 32, ACCESSES_PER_ITEM = 4096, RANDOM_STRIDE = 0 };

static const char *const kernel_names[OPERATIONS] = {"gather_lanes", "scatter_lanes", "load_block", "store_block",
                                                     "update_cells"};
static const results_column columns[] = {
    {"gather_gbps", "gather", COLUMN_SPEED},         {"scatter_gbps", "scatter", COLUMN_SPEED},
    {"block_load_gbps", "block load", COLUMN_SPEED}, {"block_store_gbps", "block store", COLUMN_SPEED},
    {"atomic_gbps", "atomic add", COLUMN_SPEED},     {0}};

typedef struct {
    const char *name;
    size_t elem_bytes, lanes;
    size_t stride; // distance between the accesses of adjacent work-items, in elements or blocks
    size_t percent_off;
    bool gathers_only;
    size_t shift; // additional element offset of the odd work-items, if `gathers_only` is set
} sweep_row;

// The access pattern and kernels of one row. All work-groups execute the same accesses.
typedef struct {
    sweep_row row;
    size_t items, region_bytes, groups, iterations;
    cl_uint offsets[2][MAX_ITEMS * MAX_LANES]; // byte offsets: [0] for per-lane accesses, [1] for block accesses
    cl_ulong masks[MAX_ITEMS];
    size_t enabled_lanes;
    slm_kernel *kernels[OPERATIONS]; // NULL for operations that the row does not measure
} row_workload;

// Generates `count` distinct `indices` below `limit`, which is a power of two. Each time the sequence of multiples of
// `stride` would repeat, the sequence is shifted by 1.
static void generate_indices(gold_random *random, size_t stride, size_t limit, size_t count, cl_uint *indices)
{
    const size_t period = stride == RANDOM_STRIDE ? limit : limit / size_min(size_get_lowest_bit(stride), limit);
    for (size_t k = 0; k < count; k++)
        indices[k] = (cl_uint)((k * size_max(stride, 1) + k / period) % limit);
    for (size_t k = count; k > 1 && stride == RANDOM_STRIDE; k--) {
        const size_t other = gold_generate_in_range(random, 0, k - 1);
        const cl_uint index = indices[other];
        indices[other] = indices[k - 1];
        indices[k - 1] = index;
    }
}

static void configure_accesses(bench_t *bench, size_t max_items, row_workload *workload)
{
    const slm_device_info *const device = slm_context_device(bench->context);
    const size_t lanes = workload->row.lanes, size = workload->row.elem_bytes;
    workload->region_bytes =
        size_round_down_pow2(size_min(MAX_REGION_BYTES, device->slm_bytes - device->slm_bytes / 4));
    workload->items = size_round_down_pow2(size_min(max_items, workload->region_bytes / (lanes * size)));
    workload->iterations = ACCESSES_PER_ITEM / lanes;
    // The default size results in 8 work-groups per compute unit, or 24 on a device with dedicated SLM.
    workload->groups =
        size_max(bench->bytes / MIB(1) * device->compute_units * (device->dedicated_slm ? 3 : 1) / 32, 1);

    cl_uint indices[MAX_ITEMS * MAX_LANES];
    const size_t elem_count = workload->region_bytes / size;
    generate_indices(&bench->random, workload->row.stride, elem_count, workload->items * lanes, indices);
    for (size_t k = 0; k < workload->items * lanes; k++) {
        // Gathers may repeat an index. Adding 1 to a repeated index could move an access with `shift` to the next bank.
        const size_t index = workload->row.gathers_only
                                 ? (k * workload->row.stride + k % 2 * workload->row.shift) % elem_count
                                 : indices[k];
        workload->offsets[0][k % workload->items * lanes + k / workload->items] = (cl_uint)(index * size);
    }
    generate_indices(&bench->random, workload->row.stride, workload->region_bytes / (lanes * size), workload->items,
                     indices);
    for (size_t k = 0; k < workload->items * lanes; k++) {
        workload->offsets[1][k] = (cl_uint)((indices[k / lanes] * lanes + k % lanes) * size);
        const bool enabled = gold_generate_in_range(&bench->random, 0, 99) >= workload->row.percent_off;
        workload->masks[k / lanes] |= (cl_ulong)enabled << k % lanes;
        workload->enabled_lanes += enabled;
    }
}

static bool is_block_access(operation op)
{
    return op == BLOCK_LOAD || op == BLOCK_STORE;
}

static void compute_expected_output(const row_workload *workload, operation op, uint64_t *out)
{
    const scalar_type *const type = scalar_find_type(get_unsigned_type_name(workload->row.elem_bytes));
    const size_t lanes = workload->row.lanes;
    uint32_t region[MAX_REGION_BYTES / 4];
    for (uint32_t word = 0; word < COUNT_OF(region); word++)
        region[word] = word * 2654435761U;
    for (size_t item = 0; item < workload->items; item++) {
        uint64_t sum = 0;
        for (size_t j = 0; j < lanes; j++) {
            const size_t index = workload->offsets[is_block_access(op)][item * lanes + j] / type->bytes;
            const uint64_t lane_value = item + 3 * j, stored = scalar_load(type, region, index);
            const bool enabled = workload->masks[item] >> j & 1;
            if (op == GATHER || op == BLOCK_LOAD)
                sum += workload->iterations * (enabled ? stored : lane_value);
            else if (enabled)
                scalar_store(type, region, index,
                             op == ATOMIC ? stored + workload->iterations * lane_value : lane_value);
        }
        out[item] = scalar_encode_integer(type, (int64_t)sum);
    }
    for (size_t item = 0; item < workload->items; item++) {
        uint64_t folded = 0;
        for (size_t word = item; word < workload->region_bytes / 4; word += workload->items)
            folded = folded * 3 + region[word];
        out[item] += folded;
    }
    for (size_t group = 1; group < workload->groups; group++)
        memcpy(out + group * workload->items, out, workload->items * sizeof *out);
}

static void destroy_kernels(row_workload *workload)
{
    for (operation op = 0; op < OPERATIONS; op++)
        slm_kernel_destroy(workload->kernels[op]);
}

// Reduces *max_items to the smallest work-group size limit of the kernels.
static slm_status create_kernels(slm_context *context, row_workload *workload, size_t *max_items)
{
    const sweep_row *const row = &workload->row;
    const bool atomics = row->elem_bytes == 8
                             ? slm_device_has_extension(slm_context_device(context)->id, "cl_khr_int64_base_atomics")
                             : row->elem_bytes > 1;
    const char *const options =
        pool_format("-DT=%s -DELEM_BYTES=%zu -DLANES=%zu -DMASKED=%d -DATOMICS=%d -DITEMS=%zu -DREGION_BYTES=%zu",
                    get_unsigned_type_name(row->elem_bytes), row->elem_bytes, row->lanes, row->percent_off > 0, atomics,
                    workload->items, workload->region_bytes);
    for (operation op = 0; op < OPERATIONS; op++) {
        if ((op == ATOMIC && !atomics) || (is_block_access(op) && row->percent_off > 0) ||
            (op != GATHER && row->gathers_only))
            continue;
        const slm_kernel_params params = {
            .source = slm_embedded_bench_local, .name = kernel_names[op], .options = options};
        SLM_TRY(slm_kernel_create(context, &params, &workload->kernels[op]));
        *max_items = size_min(*max_items, slm_kernel_max_group_size(workload->kernels[op]));
    }
    return SLM_OK;
}

// A kernel's work-group size limit is known only after the build, so this function retries with smaller work-groups.
// The caller must destroy workload->kernels, even on failure.
static slm_status prepare_kernels(bench_t *bench, const sweep_row *row, row_workload *workload)
{
    for (size_t max_items = size_min(MAX_ITEMS, slm_context_device(bench->context)->max_group_size);;) {
        *workload = (row_workload){.row = *row};
        configure_accesses(bench, max_items, workload);
        SLM_TRY(create_kernels(bench->context, workload, &max_items));
        if (workload->items <= max_items)
            return SLM_OK;
        destroy_kernels(workload);
    }
}

static slm_status measure_operations(bench_buffers *buffers, const row_workload *workload, const cl_mem *inputs,
                                     bench_candidate *candidates)
{
    const size_t bytes = workload->groups * workload->items * sizeof(cl_ulong);
    slm_arg args[2][5];
    for (size_t i = 0; i < 2; i++)
        memcpy(args[i],
               (slm_arg[]){slm_arg_buffer(buffers->dst), slm_arg_buffer(inputs[i]), slm_arg_buffer(inputs[2]),
                           slm_arg_uint((uint32_t)workload->iterations), slm_arg_uint(0)},
               sizeof args[i]);

    bench_workload runs[OPERATIONS] = {};
    for (operation op = 0; op < OPERATIONS; op++) {
        if (!workload->kernels[op])
            continue;
        compute_expected_output(workload, op, (uint64_t *)(buffers->expected + op * bytes));
        const slm_launch_params launch = {.groups = {workload->groups},
                                          .group_size = {workload->items},
                                          .args = args[is_block_access(op)],
                                          .arg_count = COUNT_OF(args[0])};
        runs[op] = make_kernel_workload(buffers, kernel_names[op], buffers->expected + op * bytes, bytes, launch);
        runs[op].kernel = workload->kernels[op];
        candidates[op] = (bench_candidate){.run = workload_time_on_device, .workload = &runs[op]};
    }
    return bench_measure_candidates(&buffers->bench->recorder, candidates, OPERATIONS, buffers->bench->rounds);
}

static slm_status time_row(bench_t *bench, const sweep_row *row, double speeds[OPERATIONS],
                           double relative_iqrs[OPERATIONS])
{
    row_workload workload;
    bench_buffers buffers = {};
    cl_mem inputs[3] = {};
    bench_candidate candidates[OPERATIONS] = {};
    slm_status status = prepare_kernels(bench, row, &workload);
    if (status == SLM_OK)
        status =
            bench_buffers_create(bench, OPERATIONS * workload.groups * workload.items * sizeof(cl_ulong), &buffers);
    for (size_t i = 0; i < COUNT_OF(inputs) && status == SLM_OK; i++)
        status = slm_mem_create(bench->context, CL_MEM_COPY_HOST_PTR,
                                i < 2 ? sizeof workload.offsets[i] : sizeof workload.masks,
                                i < 2 ? (void *)workload.offsets[i] : workload.masks, &inputs[i]);
    if (status == SLM_OK)
        status = measure_operations(&buffers, &workload, inputs, candidates);
    for (operation op = 0; op < OPERATIONS; op++) {
        speeds[op] = 1e-9 * (double)(workload.groups * workload.iterations * workload.enabled_lanes * row->elem_bytes) /
                     candidates[op].seconds;
        relative_iqrs[op] = candidates[op].relative_iqr;
    }
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        slm_mem_release(inputs[i]);
    bench_buffers_destroy(&buffers);
    destroy_kernels(&workload);
    return status;
}

static slm_status measure_row(bench_t *bench, const sweep_row *row, bool by_stride)
{
    double speeds[OPERATIONS], relative_iqrs[OPERATIONS];
    SLM_TRY(time_row(bench, row, speeds, relative_iqrs));
    row_details details = {.relative_iqrs = relative_iqrs};
    if (by_stride)
        details.x = (double)row->stride;
    else
        details.attributes = json_pack("{s:I}", "elem_bytes", (json_int_t)row->elem_bytes);
    recorder_add_detailed_row(&bench->recorder, row->name, speeds, details);
    return SLM_OK;
}

slm_status local_memory_time_gather(bench_t *bench, size_t stride_words, size_t shift_words, double *speed,
                                    double *relative_iqr)
{
    const sweep_row row = {
        .elem_bytes = sizeof(cl_uint), .lanes = 4, .stride = stride_words, .shift = shift_words, .gathers_only = true};
    double speeds[OPERATIONS], relative_iqrs[OPERATIONS];
    SLM_TRY(time_row(bench, &row, speeds, relative_iqrs));
    *speed = speeds[GATHER];
    *relative_iqr = relative_iqrs[GATHER];
    return SLM_OK;
}

// Returns a row with 4 lanes. The element size is the requested size if that is 1, 2, 4 or 8 bytes, and otherwise 4.
static sweep_row make_default_row(const bench_t *bench)
{
    const size_t size = bench->matrix.elem_bytes;
    return (sweep_row){
        .elem_bytes = size && size <= 8 && size_get_lowest_bit(size) == size ? size : 4, .lanes = 4, .stride = 1};
}

slm_status run_stride_suite(bench_t *bench, const char *name)
{
    sweep_row row = make_default_row(bench);
    const char *const title = pool_format("GB/s of SLM, for %zu lanes of %zu bytes", row.lanes, row.elem_bytes);
    recorder_begin_table(&bench->recorder, name, title, columns);
    recorder_set_axis(&bench->recorder, "stride between work-items, in elements or blocks", false);
    for (; row.stride <= 64; row.stride++) {
        row.name = pool_format("stride %zu", row.stride);
        if (!bench->brief || size_get_lowest_bit(row.stride) == row.stride || row.stride == 33)
            SLM_TRY(measure_row(bench, &row, true));
    }
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}

slm_status run_lanes_suite(bench_t *bench, const char *name)
{
    static const size_t lanes[] = {1, 4, 16, MAX_LANES};
    recorder_begin_table(&bench->recorder, name, "GB/s of SLM, by element size and lanes", columns);
    for (size_t i = 0; i < 4 * COUNT_OF(lanes); i++) {
        sweep_row row = {
            .elem_bytes = (size_t)1 << i / COUNT_OF(lanes), .lanes = lanes[i % COUNT_OF(lanes)], .stride = 1};
        row.name = pool_format("%zuB x %zu", row.elem_bytes, row.lanes);
        if (!bench->matrix.elem_bytes || row.elem_bytes == make_default_row(bench).elem_bytes)
            SLM_TRY(measure_row(bench, &row, false));
    }
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}

slm_status run_mask_suite(bench_t *bench, const char *name)
{
    static const size_t percents_off[] = {0, 25, 50, 75, 90};
    recorder_begin_table(&bench->recorder, name, "GB/s of SLM in enabled lanes, by offsets and the mask's density",
                         columns);
    for (size_t i = 0; i < 2 * COUNT_OF(percents_off); i++) {
        sweep_row row = make_default_row(bench);
        row.stride = i < COUNT_OF(percents_off) ? 1 : RANDOM_STRIDE;
        row.percent_off = percents_off[i % COUNT_OF(percents_off)];
        row.name = pool_format("%s, %zu%% on", row.stride ? "in order" : "random", 100 - row.percent_off);
        SLM_TRY(measure_row(bench, &row, false));
    }
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}
