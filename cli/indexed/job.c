#include "cli/indexed/job.h"

#include "base/error.h"
#include "cli/indexed/index_batch.h"

static slm_status write_output(indexed_run *run)
{
    const indexed_job *const job = run->job;
    const array_input *const table = &run->inputs[INPUT_TABLE];
    const bool is_scatter = job->direction == SLM_SCATTER;
    const array_output_params params = {.name = job->options.files[1],
                                        .type = &table->type,
                                        .shape = is_scatter ? &table->shape : &run->list_shape,
                                        .raw = job->options.flags.raw,
                                        .inputs = run->inputs,
                                        .input_count = INPUT_COUNT};
    SLM_TRY(array_output_reserve(&params, &run->output));
    const bool is_empty = array_shape_count_elements(params.shape, 0) == 0 || table->type.bytes == 0;
    // A regular file is discarded after an error, but a direct output must receive no data before it.
    if (is_empty || !output_is_seekable(&run->output.file))
        SLM_TRY(validate_indices(run));
    if (is_empty)
        return array_output_write_header(&run->output);
    return is_scatter ? indexed_scatter(run) : indexed_gather(run);
}

static slm_status execute_job(indexed_run *run)
{
    const file_options *const options = &run->job->options;
    SLM_TRY(array_output_check(options->files[1], options->flags.raw));
    SLM_TRY(indexed_open_inputs(run));
    SLM_TRY(slm_context_create(&(slm_context_params){.device = options->device}, &run->context));
    SLM_TRY(indexed_resolve_shapes(run));
    return write_output(run);
}

slm_status indexed_job_run(const indexed_job *job)
{
    indexed_run run = {.job = job, .output.file.fd = -1};
    const slm_status status = array_output_close(&run.output, execute_job(&run));
    slm_context_destroy(run.context);
    for (size_t i = 0; i < INPUT_COUNT; i++)
        array_input_close(&run.inputs[i]);
    return status;
}
