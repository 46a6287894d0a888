// An event chain orders commands on an out-of-order queue: each command waits for the previous command. All commands
// are non-blocking, since a blocking call makes PoCL finish the entire queue, including unrelated commands.
#pragma once

#include <slm/slm.h>

// The events of a chain. Zero-initialize the struct before use.
typedef struct {
    cl_event last, next;
} slm_event_chain;

// The wait list and output event of a chained command, as arguments of clEnqueue*() or of slm_plan_enqueue().
#define SLM_CHAIN_EVENT_ARGS(chain) (chain)->last ? 1 : 0, (chain)->last ? &(chain)->last : nullptr, &(chain)->next
slm_enqueue_params slm_chain_get_enqueue_params(slm_event_chain *chain, size_t count);

// If `status`, the result of a chained enqueue call, is SLM_OK, makes that command's event the tail of the chain.
slm_status slm_chain_append_event(slm_event_chain *chain, slm_status status);

// Waits for and resets `chain`, even if `status` is an error, so that no command outlives the caller's memory.
slm_status slm_chain_finish(slm_event_chain *chain, slm_status status);

slm_status slm_chain_write(slm_event_chain *chain, const slm_context *context, cl_mem buffer, size_t offset,
                           const void *memory, size_t bytes);
slm_status slm_chain_read(slm_event_chain *chain, const slm_context *context, cl_mem buffer, size_t offset,
                          void *memory, size_t bytes);

// Fills `bytes` bytes of `buffer` at `offset` with zeros. `offset` and `bytes` must be multiples of 128.
slm_status slm_chain_fill_zeros(slm_event_chain *chain, const slm_context *context, cl_mem buffer, size_t offset,
                                size_t bytes);

// Enqueues a marker for an empty transfer, which must still honor the wait list and the event in `call`.
slm_status slm_enqueue_marker(const slm_context *context, const slm_enqueue_params *call);
