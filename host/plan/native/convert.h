// Runs a conversion in C.
#pragma once

#include "plan/strided/problem.h"
#include "runtime/host_cpu.h"

// `problem` must be normalized, with no count axis. `dst` and `src` point to the operands' lowest bytes.
void slm_native_convert(const slm_problem *problem, slm_isa isa, size_t thread_count, unsigned char *dst,
                        const unsigned char *src);
