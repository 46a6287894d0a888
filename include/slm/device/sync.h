// Barriers, fences and the work-item's index in its work-group. Each barrier and fence covers all of SLM, for any
// region.
#ifndef SLM_DEVICE_SYNC_H
#define SLM_DEVICE_SYNC_H

#include "region.h"

// Waits for all work-items of the work-group, and makes their SLM writes visible. All work-items must reach it.
#define slm_barrier(slm) SLM__BARRIER(slm, CLK_LOCAL_MEM_FENCE)

// Like slm_barrier(), and also orders global memory, which evicts caches on Intel GPUs.
#define slm_barrier_global(slm) SLM__BARRIER(slm, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// A split barrier: writes before any work-item's signal are visible to each work-item after its wait. OpenCL has no
// split barrier, so the signal is a no-op and the wait is a full barrier.
#define slm_barrier_signal(slm) ((void)(slm))
#define slm_barrier_wait(slm) slm_barrier(slm)

// Orders this work-item's earlier SLM accesses before its later SLM accesses, without waiting for other work-items.
#define slm_fence(slm) ((void)(slm), mem_fence(CLK_LOCAL_MEM_FENCE))
#define slm_fence_global(slm) ((void)(slm), mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE))

// Returns the work-item's linear index in its work-group, with dimension 0 varying fastest.
SLM_INLINE uint slm_item(void)
{
    return (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0));
}

SLM_INLINE uint slm_item_count(void)
{
    return (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2));
}

#endif
