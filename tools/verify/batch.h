// Builds the kernels of a batch of cases as one program.
#pragma once

#include "verify/cases.h"

// Returns the program source for case `index`: each distinct kernel of its batch, or only its kernel if `isolated` is
// true. Returns NULL if allocation fails. The caller frees the string.
char *verify_generate_batch_source(const verify_list *list, size_t index, bool isolated);

slm_status verify_build_batch_kernel(slm_context *context, const verify_list *list, size_t index, bool isolated,
                                     slm_kernel **out);
