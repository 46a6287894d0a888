#include "array_io/stream.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "support/progress.h"

size_t stream_get_batch_units(size_t src_unit_bytes, size_t count)
{
    return size_max(size_min(STREAM_BATCH_BYTES / src_unit_bytes, count), 1);
}

slm_status stream_through_plan(slm_plan *plan, const stream_params *params, input_file *input, output_file *output)
{
    const size_t capacity = params->units * params->src_unit_bytes, dst_bytes = params->units * params->dst_unit_bytes;
    unsigned char *src = nullptr, *dst = nullptr;
    progress_line progress = progress_start(size_max(input->data_bytes, input->bounds.min_bytes));
    slm_status status = input_allocate(capacity, &src);
    if (status == SLM_OK)
        status = input_allocate(dst_bytes, &dst);
    for (size_t bytes = capacity; bytes == capacity && status == SLM_OK;) {
        status = input_read(input, src, capacity, &bytes);
        if (status != SLM_OK || bytes == 0)
            break;
        if (params->swapped)
            array_swap_bytes(params->swapped, src, bytes);
        status = slm_plan_run(plan, dst, dst_bytes, src + params->skipped_bytes, capacity - params->skipped_bytes);
        if (params->swapped_result)
            array_swap_bytes(params->swapped_result, dst, dst_bytes);
        // The plan's output beyond the extent of a partial batch is not written.
        if (status == SLM_OK)
            status = output_write(output, dst, bytes / params->src_unit_bytes * params->dst_unit_bytes);
        progress_show(&progress, input->bytes_read);
    }
    progress_end(&progress);
    free(src);
    free(dst);
    return status;
}
