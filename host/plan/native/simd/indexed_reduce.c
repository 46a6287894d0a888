// The loops of native scatters with an op, for each type and op.
#include "plan/native/simd/opencl_c.h"

#define INSTANCE_FILE "plan/native/simd/reduce_instance.h"
#include "reductions.inc"

#define LISTS_INSTANCES
static const slm_reducer reducers[SLM_BOOL][SLM_SCATTER_MAX + 1] = {
#include "reductions.inc"
};

const slm_reducer *VARIANT(slm_find_reducer)(slm_type type, slm_scatter_op op)
{
    return op == SLM_SCATTER_REPLACE ? nullptr : &reducers[type][op];
}
