// The internal interface of indexed gathers and scatters.
#pragma once

#include "base/sizes.h"
#include "plan/indexed/problem.h"
#include "plan/steps.h"
#include "runtime/event_chain.h"

// The maximum number of kernels in one program. Each call selects the kernels to launch.
enum { SLM_INDEXED_KERNEL_COUNT = 4 };

// Scratch memory and transfers may be this many times larger than the elements that move.
enum { SLM_MAX_SPARSENESS = 4 };

// The program for any view, and the faster program for packed rows.
typedef enum { SLM_VIEW_PROGRAM, SLM_PACKED_PROGRAM, SLM_PROGRAM_COUNT } slm_indexed_program_kind;

typedef struct {
    _Atomic bool is_built;
    slm_strategy strategy;
    size_t group_size;
    slm_kernel *kernels[SLM_INDEXED_KERNEL_COUNT];
} slm_indexed_program;

struct slm_indexed {
    slm_context *context;
    slm_indexed_params params; // the parameters, with all defaults resolved; `strategy` only once `is_resolved` is set
    slm_strategy requested_strategy;
    _Atomic bool is_resolved;
    slm_indexed_program programs[SLM_PROGRAM_COUNT]; // built on first use
};

// The operands of a call.
enum { SLM_OPERAND_DST, SLM_OPERAND_SRC, SLM_OPERAND_INDICES, SLM_OPERAND_MASK, SLM_OPERAND_COUNT };

// The argument indices common to all indexed kernels. A kernel may have up to two additional arguments.
enum { INDEXED_ARG_INDICES = MOVE_ARG_COUNT, INDEXED_ARG_MASK, INDEXED_ARG_ERROR, INDEXED_ARG_COUNT };

// A validated call, with the job fields and kernel arguments that are common to all methods.
typedef struct {
    slm_indexed *indexed;
    const slm_indexed_problem *problem;
    const slm_indexed_buffers *buffers;
    const slm_indexed_program *program;
    slm_memory_range dst, src;
    move_job job;
    slm_arg args[INDEXED_ARG_COUNT + 2];
    slm_event_chain *chain;
} slm_indexed_call;

// Fills in `config`, and sets `names`, initially all NULL, to the kernels to build. `params` has its defaults resolved.
typedef void slm_indexed_planner(const slm_traits *device, const slm_indexed_params *params, size_t tuning_config,
                                 slm_kernel_config *config, const char *names[SLM_INDEXED_KERNEL_COUNT]);

// slm_indexed_configure_kernel() plans the packed program, with the copy planner for SLM_SCATTER_REPLACE, else with the
// reduction planner.
slm_indexed_planner slm_indexed_configure_kernel, slm_indexed_configure_copy, slm_indexed_configure_reduction;
slm_indexed_planner slm_indexed_configure_view;

// Defines the macros of kernels/plan/indexed/index_list.h.
void slm_indexed_define_index_macros(const slm_indexed_params *params, slm_kernel_config *config);

// Opens the device, resolves params.strategy, and rejects parameters that the device cannot run. Thread-safe.
slm_status slm_indexed_resolve_for_device(slm_indexed *indexed);

// Builds a program, unless it exists. Thread-safe.
slm_status slm_indexed_build(slm_indexed *indexed, slm_indexed_program_kind kind);

// Sets the role and the size of each operand. Rejects a `mask` that is not NULL if the move is not masked.
slm_status slm_indexed_describe_operands(const slm_indexed *indexed, const slm_indexed_problem *problem,
                                         const void *mask, slm_memory_range ranges[SLM_OPERAND_COUNT]);

// As slm_indexed_run_strided(). With `is_all_or_nothing`, nothing is written if any index is out of range.
slm_status slm_indexed_run_problem(slm_indexed *indexed, const slm_indexed_problem *problem,
                                   const slm_indexed_memory *memory, bool is_all_or_nothing, size_t *position);

// As slm_indexed_enqueue_strided().
slm_status slm_indexed_enqueue_problem(slm_indexed *indexed, const slm_indexed_problem *problem,
                                       const slm_indexed_buffers *buffers, slm_pending **out);

// Returns whether the scalars of `operand` are aligned, and each overlapped `cell_bytes` cell is inside the buffer.
bool slm_indexed_is_accessible_in_place(const slm_indexed_call *call, const slm_memory_range *operand,
                                        size_t cell_bytes);

// Return whether the packed program's scratch memory would follow the size of the table.
bool slm_indexed_copy_needs_claims(const slm_indexed_call *call);
bool slm_indexed_reduction_copies_table(const slm_indexed_call *call);

// The launch functions append the commands of `call` to call->chain.
slm_status slm_indexed_launch_copy(slm_indexed_call *call);
slm_status slm_indexed_launch_reduction(slm_indexed_call *call);
slm_status slm_indexed_launch_view(slm_indexed_call *call);

// Returns the dependencies of the next command: the chain's last event, or else the caller's wait list.
slm_enqueue_params slm_indexed_get_enqueue_params(const slm_indexed_call *call);

// Appends a launch of kernels[kernel] to the chain; see slm_move_launch().
slm_status slm_indexed_launch(slm_indexed_call *call, size_t kernel, size_t group_count, size_t extra_arg_count,
                              size_t claim_count);

// Return the number of CPU cores to use for a scatter, and the number of table partitions for scatter_partitioned.h.
size_t slm_indexed_count_cores(const slm_indexed_call *call);
size_t slm_indexed_count_partitions(const slm_indexed_call *call);

// Returns the SLM bytes that a GPU work-group may use for a table while other work-groups stay resident.
static inline size_t slm_indexed_get_max_slm_bytes(const slm_traits *device)
{
    return size_min(device->slm_bytes / 2, KIB(24));
}

// Returns whether a table of `bytes` bytes in each work-group's SLM is profitable. If so, reduces *group_count.
bool slm_indexed_try_slm_table(const slm_indexed *indexed, const move_job *job, size_t bytes, size_t *group_count);

// Sets the error message for the out-of-range index at the address `stored`, and returns SLM_ERR_INDEX.
slm_status slm_report_index_error(const slm_indexed_params *params, const unsigned char *stored, size_t position,
                                  size_t table_count);
