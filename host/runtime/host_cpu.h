// The properties of the host's processor, which runs native moves.
#pragma once

#include <slm/slm.h>

typedef enum { SLM_ISA_PORTABLE, SLM_ISA_AVX2 } slm_isa;

typedef struct {
    slm_isa isa;
    size_t thread_count;
    size_t cache_bytes; // the share of the last-level cache that a move's operands may fill; 0 disables native moves
} slm_host_cpu;

// The thread count follows the calling thread's CPU affinity, and is at most $SLM_THREADS.
slm_status slm_query_host_cpu(slm_host_cpu *cpu);
