// Plans and launches kernels/plan/indexed/indexed.cl, for gathers and for scatters with SLM_SCATTER_REPLACE.
#include <limits.h>

#include "base/sizes.h"
#include "plan/indexed/indexed.h"
#include "runtime/context.h"
#include "runtime/error.h"

extern const char slm_embedded_plan_indexed[];

enum { DIRECT, STAGED, PARTITIONED };

// Returns the elements per vectorized step, or 0 for large elements, which a GPU splits across work-items. The CPU
// constants were tuned with `slm bench indexed`.
static size_t choose_step_size(size_t elem_bytes, slm_strategy strategy, bool scatter)
{
    // On a GPU, a step is one vector. With two vectors, each access of a wave would cover only half of each sector.
    if (!is_serial(strategy))
        return slm_move_may_tear(elem_bytes, 0) ? 0 : VECTOR_BYTES / elem_bytes;
    const size_t step =
        size_max(slm_move_get_step_size(elem_bytes, WIDE_VECTOR_BYTES, strategy), elem_bytes <= 8 && !scatter ? 16 : 8);
    return step * elem_bytes <= 384 ? step : 0;
}

// The two CPU scatter kernels need long loops.
static bool has_cpu_scatters(const slm_traits *device, const slm_indexed_params *params)
{
    return params->direction == SLM_SCATTER && is_serial(params->strategy) && !device->quirks.limits_loop_iterations;
}

void slm_indexed_configure_copy(const slm_traits *device, const slm_indexed_params *params, size_t tuning_config,
                                slm_kernel_config *config, const char *names[SLM_INDEXED_KERNEL_COUNT])
{
    const bool scatter = params->direction == SLM_SCATTER;
    *config = (slm_kernel_config){.source = slm_embedded_plan_indexed};
    slm_move_configure_kernel(device, params->strategy, tuning_config, params->elem_bytes, scatter, config);
    slm_kernel_config_define(config, "STEP", choose_step_size(params->elem_bytes, config->strategy, scatter));
    slm_kernel_config_define(config, "SCATTER", scatter);
    names[DIRECT] = "indexed";
    const bool serial = is_serial(params->strategy);
    // On a CPU, the cache already holds a gather's table.
    const bool is_cpu_scatter = has_cpu_scatters(device, params);
    if (!slm_move_may_tear(params->elem_bytes, 0) && (is_cpu_scatter || !serial))
        names[STAGED] = serial ? "scatter_dedup" : "move_indexed_staged";
    if (is_cpu_scatter)
        names[PARTITIONED] = "scatter_partitioned";
}

// Returns the SLM bytes of the staged kernel and reduces *group_count, or returns 0 if staging is not profitable.
static size_t plan_staging(slm_indexed_call *call, size_t *group_count)
{
    const slm_indexed *const indexed = call->indexed;
    move_job *const job = &call->job;
    const bool serial = is_serial(indexed->params.strategy);
    const size_t bytes =
        serial ? size_ceil_div(job->table_count, CHAR_BIT)
               : job->table_count *
                     (indexed->params.direction == SLM_SCATTER ? sizeof(cl_uint) : indexed->params.elem_bytes);
    if (!call->program->kernels[STAGED] || !slm_indexed_try_slm_table(indexed, job, bytes, group_count))
        return 0;
    if (serial)
        job->partition_size = size_ceil_div(job->count, *group_count);
    return size_round_up(bytes, VECTOR_BYTES);
}

static bool may_tear(const slm_indexed_call *call)
{
    const slm_indexed *const indexed = call->indexed;
    return indexed->params.direction == SLM_SCATTER &&
           slm_move_may_tear(indexed->params.elem_bytes, slm_get_range_alignment(indexed->context, &call->dst));
}

// Claims add a random access and a scratch word per table element, but skip long rows that are overwritten.
bool slm_indexed_copy_needs_claims(const slm_indexed_call *call)
{
    return may_tear(call) &&
           !(has_cpu_scatters(&call->indexed->context->traits, &call->indexed->params) &&
             (call->indexed->params.elem_bytes < LINE_BYTES || call->job.count < call->job.table_count / 2));
}

slm_status slm_indexed_launch_copy(slm_indexed_call *call)
{
    const slm_indexed *const indexed = call->indexed;
    const size_t elem_bytes = indexed->params.elem_bytes;
    if (may_tear(call) && !slm_indexed_copy_needs_claims(call))
        return slm_indexed_launch(call, PARTITIONED, slm_indexed_count_partitions(call), 0, 0);
    size_t group_count =
        slm_move_partition_work(&indexed->context->traits, indexed->params.strategy, call->program->group_size,
                                elem_bytes + indexed->params.index_bytes, &call->job);
    if (may_tear(call))
        return slm_indexed_launch(call, DIRECT, group_count, 0, call->job.table_count);
    const size_t slm_bytes = plan_staging(call, &group_count);
    call->args[INDEXED_ARG_COUNT] = slm_arg_local(slm_bytes);
    return slm_indexed_launch(call, slm_bytes ? STAGED : DIRECT, group_count, slm_bytes > 0, 0);
}
