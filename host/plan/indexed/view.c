// Plans and launches kernels/plan/indexed/indexed_view.cl, which supports every indexed problem.
#include "kernels/plan/indexed/view_job.h"
#include "plan/conversion.h"
#include "plan/indexed/indexed.h"
#include "runtime/context.h"
#include "runtime/error.h"

extern const char slm_embedded_plan_indexed_view[];

// The limit of quirks.limits_loop_iterations.
enum { MAX_LOOP_ITERATIONS = 65535 };

// The kernel's arguments, with axis 0 in units.
typedef struct {
    view_job job;
    view_axis axes[SLM_MAX_AXES];
    size_t unit_count, key_count;
} view_call;

void slm_indexed_configure_view(const slm_traits *device, const slm_indexed_params *params, size_t tuning_config,
                                slm_kernel_config *config, const char *names[SLM_INDEXED_KERNEL_COUNT])
{
    *config = (slm_kernel_config){.source = slm_embedded_plan_indexed_view, .name = "indexed_view"};
    names[0] = config->name;
    // The CPU variant needs long loops.
    config->strategy = device->quirks.limits_loop_iterations ? SLM_STRATEGY_TILES : params->strategy;
    slm_kernel_config_define_groups(config, device, tuning_config);
    slm_kernel_config_define_element(config, 1);
    slm_kernel_config_define(config, "SCATTER", params->direction == SLM_SCATTER);
    config->may_collide = params->direction == SLM_SCATTER && params->op == SLM_SCATTER_REPLACE;
    slm_kernel_config_define(config, "OP", params->op);
    if (params->op != SLM_SCATTER_REPLACE)
        slm_conversion_define_macros(&(slm_problem){.convert = {.src_type = params->type, .dst_type = params->type}},
                                     config);
    slm_indexed_define_index_macros(params, config);
}

static view_offsets make_view_offsets(const ptrdiff_t offsets[SLM_ARRAY_COUNT])
{
    return (view_offsets){offsets[SLM_TABLE], offsets[SLM_LIST], offsets[SLM_INDICES], offsets[SLM_POSITION]};
}

static void init_view_call(const slm_indexed_call *call, view_call *view)
{
    const slm_indexed_params *const params = &call->indexed->params;
    const slm_indexed_problem *const problem = call->problem;
    const size_t alignment = size_get_lowest_bit(VECTOR_BYTES | problem->axes[0].size |
                                                 slm_indexed_problem_combine_strides(problem, SLM_TABLE) |
                                                 slm_indexed_problem_combine_strides(problem, SLM_LIST) |
                                                 slm_get_range_alignment(call->indexed->context, &call->dst) |
                                                 slm_get_range_alignment(call->indexed->context, &call->src));
    const size_t unit_bytes = params->op == SLM_SCATTER_REPLACE ? alignment : slm_type_bytes(params->type);
    ptrdiff_t origins[SLM_ARRAY_COUNT];
    for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++)
        origins[array] = problem->origins[array];
    origins[get_dst_array(params)] += (ptrdiff_t)call->job.dst_offset_bytes;
    origins[get_src_array(params)] += (ptrdiff_t)call->job.src_offset_bytes;
    origins[SLM_INDICES] += (ptrdiff_t)call->job.indices_offset_bytes;
    *view = (view_call){.job = {.origins = make_view_offsets(origins),
                                .table_count = problem->table_count,
                                .row_stride = problem->row_stride,
                                .rank = size_max(problem->rank, MIN_VIEW_RANK),
                                .mask_offset_bytes = call->job.mask_offset_bytes,
                                .unit_bytes = unit_bytes,
                                .is_aligned = alignment >= unit_bytes && !problem->swaps_table_bytes,
                                .swaps_table_bytes = problem->swaps_table_bytes},
                        .axes = {{problem->axes[0].size / unit_bytes,
                                  true,
                                  {.table = (job_offset)unit_bytes, .list = (job_offset)unit_bytes}},
                                 {1, true, {}},
                                 {1, true, {}}},
                        .unit_count = problem->moved_bytes / unit_bytes,
                        .key_count = 1};
    for (size_t i = 1; i < problem->rank; i++) {
        const slm_indexed_axis *const axis = &problem->axes[i];
        view->axes[i] = (view_axis){axis->size, is_slice_axis(axis), make_view_offsets(axis->strides)};
        view->key_count *= is_slice_axis(axis) ? 1 : axis->size;
    }
}

static slm_status launch_pass(slm_indexed_call *call, const view_job *job, size_t group_count)
{
    const slm_enqueue_params enqueue_params = slm_indexed_get_enqueue_params(call);
    call->args[MOVE_ARG_JOB] = slm_arg_value(job, sizeof *job);
    return slm_chain_append_event(call->chain,
                                  slm_plan_launch(call->program->kernels[0], group_count, call->program->group_size,
                                                  call->args, INDEXED_ARG_COUNT + 1, &enqueue_params));
}

// Splits the slowest axis that gives each work-group a part, or else the axis with the most parts.
static slm_status launch_cpu_view(slm_indexed_call *call, view_call *view)
{
    const bool is_scatter = call->indexed->params.direction == SLM_SCATTER;
    const slm_traits *const device = &call->indexed->context->traits;
    const size_t max_group_count = slm_count_serial_groups(device, call->problem->moved_bytes);
    const size_t core_count = size_min(max_group_count, size_max(device->compute_units, 1));
    size_t part_count = 0;
    for (size_t i = view->job.rank; i-- > 0 && part_count < core_count;) {
        const view_axis *const axis = &view->axes[i];
        const size_t extent =
            slm_indexed_split_axis(axis->size, is_scatter ? axis->strides.table : axis->strides.list, max_group_count);
        if (size_ceil_div(axis->size, extent) <= part_count)
            continue;
        part_count = size_ceil_div(axis->size, extent);
        view->job.split_axis = i;
        view->job.split_extent = extent;
    }
    view->job.owner_count = is_scatter && part_count == 1 ? core_count : 1;
    return launch_pass(call, &view->job, part_count * view->job.owner_count);
}

static slm_status launch_gpu_pass(slm_indexed_call *call, view_job *job, size_t pass, size_t count)
{
    const size_t group_size = call->program->group_size;
    job->pass = pass;
    job->count = count;
    return launch_pass(call, job, size_min(size_ceil_div(count, group_size), INT32_MAX / group_size));
}

// Returns whether each target needs one writer.
static bool needs_claims(const slm_indexed_call *call, const view_call *view)
{
    const slm_indexed_params *const params = &call->indexed->params;
    if (params->op != SLM_SCATTER_REPLACE)
        return !view->job.is_aligned || !slm_indexed_is_accessible_in_place(call, &call->dst, WORD_BYTES);
    return params->direction == SLM_SCATTER && slm_indexed_problem_count_collisions(call->problem) > 1 &&
           (call->problem->keeps_last || view->unit_count > view->key_count ||
            slm_move_may_tear(view->job.unit_bytes, 0));
}

static slm_status clear_slots(slm_indexed_call *call, cl_mem claims, size_t slot_count)
{
    const slm_context *const context = call->indexed->context;
    // Oclgrind reports filled memory as uninitialized. Its scratch buffers already hold zeros.
    if (context->traits.quirks.reports_benign_access)
        return SLM_OK;
    const slm_enqueue_params fill = slm_indexed_get_enqueue_params(call);
    const cl_int code =
        clEnqueueFillBuffer(context->queue, claims, &(cl_uint){0}, sizeof(cl_uint), 0, slot_count * sizeof(cl_uint),
                            (cl_uint)fill.wait_count, fill.wait_count ? fill.wait_list : nullptr, fill.event);
    return slm_chain_append_event(call->chain, slm_check_cl(code, "clear the claims of a scatter"));
}

static slm_status launch_gpu_view(slm_indexed_call *call, view_call *view)
{
    if (!needs_claims(call, view))
        return launch_gpu_pass(call, &view->job, PASS_MOVE, view->unit_count);
    const slm_context *const context = call->indexed->context;
    const bool has_chains = call->indexed->params.op != SLM_SCATTER_REPLACE;
    const size_t collision_count = slm_indexed_problem_count_collisions(call->problem);
    if (view->key_count > INT32_MAX)
        return slm_fail(SLM_ERR_LIMIT, "the scatter has %zu slices; the limit for one call is %d", view->key_count,
                        INT32_MAX);
    const size_t max_chain_length = MAX_LOOP_ITERATIONS / (2 * (view->job.rank + 2));
    if (has_chains && context->traits.quirks.limits_loop_iterations && collision_count > max_chain_length)
        return slm_fail(SLM_ERR_LIMIT,
                        "%zu indices may collide in a misaligned or byte-swapped table; the limit of %s is %zu",
                        collision_count, context->device.name, max_chain_length);
    const size_t target_count = view->key_count / collision_count * size_min(collision_count, view->job.table_count);
    view->job.slot_count = size_round_up_pow2(size_max(2 * target_count, GPU_LINE_BYTES));
    cl_mem claims = nullptr;
    SLM_TRY(slm_create_scratch_buffer(context, (view->job.slot_count + has_chains * view->key_count) * sizeof(cl_uint),
                                      &claims));
    call->args[MOVE_ARG_CLAIMS] = slm_arg_buffer(claims);
    slm_status status = clear_slots(call, claims, view->job.slot_count);
    if (status == SLM_OK)
        status = launch_gpu_pass(call, &view->job, PASS_CLAIM, view->key_count);
    if (status == SLM_OK)
        status = launch_gpu_pass(call, &view->job, PASS_MOVE_CLAIMED, view->unit_count);
    slm_mem_release(claims);
    return status;
}

slm_status slm_indexed_launch_view(slm_indexed_call *call)
{
    view_call view;
    init_view_call(call, &view);
    cl_mem axes = nullptr;
    SLM_TRY(slm_mem_create(call->indexed->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                           view.job.rank * sizeof *view.axes, view.axes, &axes));
    call->args[INDEXED_ARG_COUNT] = slm_arg_buffer(axes);
    // Some drivers reject a null buffer argument, so the destination is the placeholder for unused claims.
    call->args[MOVE_ARG_CLAIMS] = call->args[MOVE_ARG_DST];
    const slm_status status =
        is_serial(call->program->strategy) ? launch_cpu_view(call, &view) : launch_gpu_view(call, &view);
    slm_mem_release(axes);
    return status;
}
