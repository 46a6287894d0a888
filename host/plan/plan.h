// The state and functions common to all plans. strided.c and pattern.c implement the two kinds of plan.
#pragma once

#include "plan/strided/method.h"
#include "runtime/memory_range.h"

// The memory range of one operand of a plan: a count of n spans (n - 1) * step_bytes + span_bytes.
typedef struct {
    size_t step_bytes;
    size_t span_bytes;
    size_t wrap;   // if not 0, an upper bound on the count n
    bool has_gaps; // whether the range includes bytes that are not accessed
} slm_extent;

// Stores in *bytes the size of `extent` for `count`, which must be at least 1. Returns false on overflow.
bool slm_extent_get_bytes(const slm_extent *extent, size_t count, size_t *bytes);

// Configures `plan` for `tuning_config`, which is below SLM_TUNING_CONFIG_COUNT, and builds its kernel.
typedef slm_status slm_planner(slm_plan *plan, const slm_traits *device, const void *params, size_t tuning_config);

struct slm_plan {
    slm_context *context;
    slm_strategy requested_strategy;
    slm_strategy strategy;                 // the kernel's strategy
    bool is_empty;                         // whether the plan is a no-op
    slm_planner *_Atomic deferred_planner; // not NULL until a plan that may run natively first needs its kernel
    size_t default_count;
    bool moves_one_array;        // true if each call moves one array, and takes no count
    const char *count_unit_name; // the unit of a count, for error messages
    slm_extent dst, src;
    size_t alignment;    // the operand alignment in bytes for a literal pattern; 0 for other plans
    size_t *dst_offsets; // a pattern's destination offsets, or NULL if consecutive; owned by the plan
    double *factors;     // a conversion's scales and biases; owned by the plan
    slm_kernel *kernel;  // the kernel to launch, or NULL if the plan is a no-op or is deferred
    cl_mem table;        // the kernel config's table, or NULL
    size_t group_size;
    char description[352];

    // Enqueues call->count >= 1 units, with no validation. `dst_address` comes from slm_get_range_alignment().
    slm_status (*launch)(const slm_plan *plan, cl_mem dst, cl_mem src, uintptr_t dst_address,
                         const slm_enqueue_params *call);
    // Copies the bytes that `count` units write from `image`, a copy of the destination. Required if dst.has_gaps.
    void (*copy_written_bytes)(const slm_plan *plan, unsigned char *dst, const unsigned char *image, size_t count);
    // Optional: runs `count` units natively and returns true, or returns false if the kernel should run.
    bool (*try_native_move)(const slm_plan *plan, unsigned char *dst, const unsigned char *src, size_t count);
    // Optional: runs a call with a count of 1 whose operands exceed the staging buffers.
    slm_status (*run_in_chunks)(const slm_plan *plan, unsigned char *dst, const unsigned char *src);

    union {
        struct {
            slm_problem problem;
            const slm_method *method;
            slm_method_config method_config;
        } strided;
        struct {
            size_t elem_bytes, length;
            bool may_collide;
            bool reuses_cache_lines; // every repetition stores to the same cache lines of global memory
        } pattern;
    };
};

// Creates a plan, which acquires ownership of the template's arrays. With `tune`, selects the fastest tuning config by
// measurement. If `planner` is NULL, the plan is a no-op. If the template has a deferred_planner, nothing is built.
slm_status slm_plan_create_from_template(const slm_plan *plan_template, slm_planner *planner, const void *params,
                                         bool tune, slm_plan **out);

// Builds the kernel of a plan whose template had a deferred_planner, unless the kernel exists. Thread-safe.
slm_status slm_plan_build_deferred(slm_plan *plan);

// Computes the bytes that `count` units span in each operand.
slm_status slm_plan_get_operand_bytes(const slm_plan *plan, size_t count, size_t *dst_bytes, size_t *src_bytes);

// Rejects ranges that overlap or are not aligned to plan->alignment.
slm_status slm_plan_check_ranges(const slm_plan *plan, const slm_memory_range *dst, const slm_memory_range *src);

slm_status slm_kernel_config_build(slm_context *context, const slm_kernel_config *config, slm_kernel **out);

// Builds plan->kernel and uploads plan->table from `config`.
slm_status slm_plan_build(slm_plan *plan, const slm_kernel_config *config);

// Sets the description of `plan` from `config`, and appends `suffix`.
void slm_plan_set_description(slm_plan *plan, const slm_kernel_config *config, const char *suffix);

// If the kernel's maximum work-group size is below `group_size`, lowers device->max_group_size, destroys the kernel,
// and returns true. The caller then plans again.
bool slm_reduce_group_limit(slm_traits *device, slm_kernel **kernel, size_t group_size);

// Launches `kernel` with the wait list and the output event of `call`.
slm_status slm_plan_launch(slm_kernel *kernel, size_t group_count, size_t group_size, const slm_arg *args,
                           size_t arg_count, const slm_enqueue_params *call);
