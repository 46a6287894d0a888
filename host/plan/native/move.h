// Native moves run on host memory in C, with no kernel, build or OpenCL call. They serve every move that fits in the
// cache, for which a launch's latency and a build would dominate, and any move in a forked process.
#pragma once

#include "plan/strided/problem.h"
#include "runtime/host_cpu.h"

// Returns whether a move runs natively, if it was created with `strategy` and its operands total `bytes` bytes.
bool slm_runs_natively(const slm_context *context, slm_strategy strategy, size_t bytes);

// Returns the number of threads for a move whose operands total `bytes` bytes.
size_t slm_count_native_threads(const slm_host_cpu *cpu, size_t bytes);

// Runs `problem` and returns true if slm_runs_natively() holds. `problem` must be normalized, with no count axis. `dst`
// and `src` point to the operands' lowest bytes.
bool slm_try_native_move(const slm_context *context, slm_strategy strategy, const slm_problem *problem,
                         unsigned char *dst, const unsigned char *src);

// Copies the elements of one operand between two arrays. `dst_layout` and `src_layout` have equal sizes, and their
// `operand` strides describe the arrays.
void slm_copy_operand(const slm_host_cpu *cpu, unsigned char *dst, const slm_problem *dst_layout,
                      const unsigned char *src, const slm_problem *src_layout, slm_operand operand);
