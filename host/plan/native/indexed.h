// Runs an indexed gather or scatter in C. Both functions take a validated call that is not empty, do not read
// params->strategy, and return the position of the first invalid index, or SIZE_MAX.
#pragma once

#include "plan/indexed/problem.h"
#include "runtime/host_cpu.h"

// With `is_all_or_nothing`, nothing is written if any index is invalid.
size_t slm_native_move_indexed(const slm_host_cpu *cpu, const slm_indexed_params *params,
                               const slm_indexed_problem *problem, const slm_indexed_memory *memory,
                               bool is_all_or_nothing);

// Reads only the indices and the mask.
size_t slm_native_check_indices(const slm_host_cpu *cpu, const slm_indexed_params *params,
                                const slm_indexed_problem *problem, const slm_indexed_memory *memory);
