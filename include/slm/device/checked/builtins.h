// Redefines OpenCL's built-in functions, so that a checked kernel observes the user's original launch dimensions.
#ifndef SLM_DEVICE_CHECKED_BUILTINS_H
#define SLM_DEVICE_CHECKED_BUILTINS_H

#include "report.h"

#if SLM__FIBERS
#include "worker.h"
#undef get_local_id
#undef get_local_size
#undef get_enqueued_local_size
#undef get_local_linear_id
#define get_local_id slm__get_local_id
#define get_local_size slm__get_local_size
#define get_enqueued_local_size slm__get_local_size
#define get_local_linear_id() ((size_t)slm__get_item_index())
#else
#include "batches.h"
#endif

SLM_INLINE size_t slm__get_relative_id(uint d)
{
    return slm__get_group_id(d) * get_local_size(d) + get_local_id(d);
}

SLM_INLINE size_t slm__get_global_size(uint d)
{
    return slm__get_num_groups(d) * get_local_size(d);
}

#undef get_work_dim
#undef get_group_id
#undef get_num_groups
#undef get_global_id
#undef get_global_size
#undef get_global_offset
#undef get_global_linear_id
#define get_work_dim slm__get_work_dim
#define get_group_id slm__get_group_id
#define get_num_groups slm__get_num_groups
#define get_global_size slm__get_global_size
#define get_global_linear_id()                                                                       \
    ((slm__get_relative_id(2) * get_global_size(1) + slm__get_relative_id(1)) * get_global_size(0) + \
     slm__get_relative_id(0))

#if SLM__REWRITTEN
SLM_INLINE size_t slm__get_global_offset(global const slm__launch_state *launch, uint d)
{
    return d < 3 ? launch->global_offset[d] : 0;
}

SLM_INLINE size_t slm__get_global_id(global const slm__launch_state *launch, uint d)
{
#if SLM__FIBERS
    return slm__get_first_id(d) + slm__get_local_id(d);
#else
    return slm__get_global_offset(launch, d) + slm__get_relative_id(d);
#endif
}

#define get_global_offset(d) slm__get_global_offset(slm__shadow, d)
#define get_global_id(d) slm__get_global_id(slm__shadow, d)

// The rewriter adds parameters with these names to every function. Without rewriting, the constants are placeholders.
enum { slm__shadow, slm__calls, slm__item };
#else
#define get_global_offset(d) ((void)(d), (size_t)0)
#define get_global_id slm__get_relative_id

// The type of the hidden parameter that the host appends to each kernel. If one kernel calls another, the missing
// argument is a compile error, which the host recognises by this type name in the log. Helpers have no such parameter,
// so in a helper slm__shadow resolves to the constant below.
typedef global slm__launch_state *slm__nested_kernel_call;
#define SLM__HIDDEN_PARAMETER slm__nested_kernel_call slm__shadow
enum { slm__shadow };
#define SLM__IN_HELPER SLM__IS_INTEGER(slm__shadow)
#define SLM__KERNEL_LAUNCH_STATE(what) \
    ((void)SLM__ASSERTED(!SLM__IN_HELPER, SLM__CANNOT_CHECK(what)), (global slm__launch_state *)slm__shadow)
#endif

#define SLM__UNWRAP(list...) list
#define SLM__WAIT(launch, calls, flags) \
    slm__wait_at_barrier(launch, SLM__SITE(launch, SLM__FAMILY_BARRIER), calls, flags)

#undef barrier
#undef work_group_barrier
#if SLM__REWRITTEN
#define barrier(flags) SLM__WAIT(slm__shadow, slm__calls, flags)
#else
#define barrier(flags)                                                                                                \
    SLM__WAIT(SLM__KERNEL_LAUNCH_STATE("a plain barrier() in a helper; pass it a region, and call slm_barrier()"), 0, \
              flags)
#endif
#define work_group_barrier(flags, scope...) barrier(flags)

// async.h defines these built-ins for a rewritten program.
#if !SLM__REWRITTEN
#undef async_work_group_copy
#undef async_work_group_strided_copy
#undef wait_group_events
#define async_work_group_copy(arguments...) \
    SLM__ASSERTED(false, SLM__CANNOT_CHECK("async_work_group_copy(); use slm_copy_async()"))
#define async_work_group_strided_copy async_work_group_copy
#define wait_group_events(count, events) ((void)0)
#endif

#endif
