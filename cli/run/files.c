// Loads the input files before a kernel runs, and saves the output files afterwards.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "array_io/array_output.h"
#include "array_io/array_view.h"
#include "base/sizes.h"
#include "cli/run/job.h"
#include "plan/strided/problem.h"
#include "results/pool.h"
#include "runtime/error.h"

// An input of up to MAX_UNQUERIED_BYTES is read without querying the device's buffer limit. The query initializes the
// driver in another process, which is slower than the read.
enum { MAX_UNQUERIED_BYTES = 32 << 20 };

// Every device's limit on parameter size is far below MAX_STRUCT_BYTES.
enum { MAX_STRUCT_BYTES = 1 << 20 };

// A kernel without a bounds check typically overruns by one vector per work-item.
enum { GUARD_BYTES_PER_ITEM = 64, MIN_GUARD_BYTES = 1 << 20, MAX_GUARD_BYTES = 16 << 20 };

static size_t get_result_bytes(const run_job *job)
{
    return sizeof(run_result) + job->arg_count * sizeof(slm_type);
}

static size_t compute_guard_bytes(const run_job *job, size_t buffer_bytes)
{
    size_t overrun_bytes = GUARD_BYTES_PER_ITEM;
    for (size_t d = 0; d < 3; d++)
        if (!size_multiply(overrun_bytes, size_max(job->launch.groups[d], 1), &overrun_bytes) ||
            !size_multiply(overrun_bytes, size_max(job->launch.group_size[d], 1), &overrun_bytes))
            return MAX_GUARD_BYTES;
    return size_min(size_max(size_max(overrun_bytes, buffer_bytes), MIN_GUARD_BYTES), MAX_GUARD_BYTES);
}

// Returns in `*limit` the maximum buffer size. `bytes` is the requested size, or SIZE_MAX if it is unknown.
static slm_status find_buffer_limit(run_job *job, size_t bytes, input_limit *limit)
{
    *limit = (input_limit){SIZE_MAX / 2, "a buffer"};
    if (bytes <= MAX_UNQUERIED_BYTES)
        return SLM_OK;
    SLM_TRY(run_job_query_device(job));
    *limit = (input_limit){job->result->device.max_buffer_bytes, "a buffer on this device"};
    return SLM_OK;
}

// Replaces `*memory` with a row-major copy. The copy runs on the host, since only the child process may use OpenCL.
static slm_status reorder_to_row_major(const array_input *input, unsigned char **memory, size_t bytes)
{
    const array_view view = array_view_make_contiguous(&input->shape, input->type.bytes, true);
    const slm_copy_params copy = {.elem_bytes = view.elem_bytes,
                                  .rank = view.shape.rank,
                                  .shape = view.shape.sizes,
                                  .src_strides_bytes = view.strides_bytes};
    slm_problem problem;
    unsigned char *rows = nullptr;
    SLM_TRY(slm_problem_init_copy(&copy, &problem));
    SLM_TRY(input_allocate(bytes, &rows));
    slm_nd_iterator iterator = {};
    do
        memcpy(rows + iterator.dst, *memory + iterator.src, problem.elem_bytes);
    while (slm_nd_iterator_advance(&iterator, problem.axes, problem.rank));
    free(*memory);
    *memory = rows;
    return SLM_OK;
}

// Loads an array in row-major order and the device's byte order. An empty `limit` selects the device's buffer limit.
// The caller closes `input` and frees `*memory`, even on failure.
static slm_status load_array(run_job *job, const char *name, input_limit limit, array_input *input,
                             unsigned char **memory, size_t *bytes)
{
    SLM_TRY(array_input_open(name, &(array_flags){.raw = job->raw}, input));
    if (input->type.fields && input->type.is_big_endian)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' holds records with big-endian fields; save them little-endian", name);
    input_file *const file = &input->file;
    if (!limit.subject)
        SLM_TRY(find_buffer_limit(job, file->is_seekable ? file->data_bytes : file->bounds.max_bytes, &limit));
    SLM_TRY(input_read_all(file, limit, memory, bytes));
    array_swap_bytes(&input->type, *memory, *bytes);
    return input->fortran_order ? reorder_to_row_major(input, memory, *bytes) : SLM_OK;
}

static array_input *get_input(const run_job *job, const run_arg *arg)
{
    return &job->inputs[arg - job->args];
}

static slm_status prepare_struct(run_job *job, run_arg *arg)
{
    const input_limit limit = {MAX_STRUCT_BYTES, "a struct"};
    SLM_TRY(load_array(job, arg->file, limit, get_input(job, arg), &arg->input, &arg->bytes));
    arg->arg = slm_arg_value(arg->input, arg->bytes);
    return SLM_OK;
}

static slm_status read_buffer(run_job *job, run_arg *arg)
{
    array_input *const input = get_input(job, arg);
    unsigned char *data = nullptr;
    slm_status status = load_array(job, arg->file, (input_limit){}, input, &data, &arg->bytes);
    arg->header_input = input->is_npy ? input : nullptr;
    if (status == SLM_OK && arg->bytes == 0 && !input->is_npy)
        status = slm_fail(SLM_ERR_ARGUMENT, "'%s' is empty; a buffer needs at least one byte", arg->file);
    if (status == SLM_OK)
        status = guarded_buffer_create(arg->bytes, compute_guard_bytes(job, arg->bytes), (size_t)(arg - job->args),
                                       &arg->buffer);
    if (status == SLM_OK)
        memcpy(arg->buffer.data, data, arg->bytes);
    free(data);
    return status;
}

static slm_status create_zeroed_buffer(run_job *job, run_arg *arg)
{
    input_limit limit;
    SLM_TRY(find_buffer_limit(job, arg->bytes, &limit));
    if (arg->bytes > limit.bytes)
        return slm_fail(SLM_ERR_LIMIT, "'%s' would have %zu bytes; %s supports at most %zu", arg->file, arg->bytes,
                        limit.subject, limit.bytes);
    return guarded_buffer_create(arg->bytes, compute_guard_bytes(job, arg->bytes), (size_t)(arg - job->args),
                                 &arg->buffer);
}

static slm_status load_expected_output(run_job *job, run_arg *arg)
{
    array_input *const expected = &arg->expected_input;
    const array_input *const header_input = arg->header_input;
    size_t bytes = 0;
    SLM_TRY(
        load_array(job, arg->expected_file, (input_limit){arg->bytes, "its output"}, expected, &arg->expected, &bytes));
    if (bytes != arg->bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' has %zu bytes, but the output '%s' has %zu", arg->expected_file, bytes,
                        arg->file, arg->bytes);
    if (header_input && expected->is_npy && !array_types_are_compatible(&header_input->type, &expected->type))
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' holds %s, but the output '%s' holds %s", arg->expected_file,
                        array_type_format(&expected->type).text, arg->file,
                        array_type_format(&header_input->type).text);
    if (!header_input && expected->is_npy)
        arg->header_input = expected;
    return SLM_OK;
}

static slm_status prepare_buffer(run_job *job, run_arg *arg)
{
    SLM_TRY(arg->is_read ? read_buffer(job, arg) : create_zeroed_buffer(job, arg));
    arg->output = arg->is_written ? arg->buffer.data : nullptr;
    return arg->expected_file ? load_expected_output(job, arg) : SLM_OK;
}

static slm_status check_outputs(const run_job *job)
{
    for (const run_arg *arg = job->args; arg < job->args + job->arg_count; arg++) {
        if (!arg->is_written)
            continue;
        SLM_TRY(array_output_check(arg->file, job->raw));
        for (const run_arg *other = job->args; other < arg; other++)
            if (other->is_written && output_names_are_conflicting(other->file, arg->file))
                return slm_fail(SLM_ERR_ARGUMENT,
                                "'%s' and '%s' are the same file, which cannot be the output of two arguments",
                                other->file, arg->file);
    }
    return SLM_OK;
}

slm_status run_job_prepare(run_job *job)
{
    SLM_TRY(check_outputs(job));
    void *const shared =
        mmap(nullptr, get_result_bytes(job), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return slm_fail_out_of_memory("a run's result");
    job->result = shared;
    job->inputs = pool_allocate(job->arg_count + 1, sizeof *job->inputs);
    for (size_t i = 0; i < job->arg_count; i++) {
        run_arg *const arg = &job->args[i];
        arg->element = (slm_type *)(job->result + 1) + i;
        if (arg->file)
            SLM_TRY(arg->arg.kind == SLM_ARG_BUFFER ? prepare_buffer(job, arg) : prepare_struct(job, arg));
    }
    return SLM_OK;
}

void run_job_free(run_job *job)
{
    for (run_arg *arg = job->args; arg < job->args + job->arg_count; arg++) {
        free(arg->input);
        free(arg->expected);
        guarded_buffer_destroy(&arg->buffer);
        array_input_close(&arg->expected_input);
        if (job->inputs)
            array_input_close(get_input(job, arg));
    }
    if (job->result)
        munmap(job->result, get_result_bytes(job));
}

// Without a .npy header, an output is a 1-D array of the parameter's pointee type, or else of bytes.
static void get_output_layout(const run_arg *arg, array_type *type, array_shape *shape)
{
    if (arg->header_input) {
        *type = arg->header_input->type;
        *shape = arg->header_input->shape;
        return;
    }
    if (!array_type_parse_name(slm_type_name(*arg->element), type) || arg->bytes % type->bytes != 0)
        array_type_parse_name("uchar", type);
    *shape = (array_shape){1, {arg->bytes / type->bytes}};
}

static slm_status write_output(const run_job *job, const run_arg *arg, array_output *output)
{
    array_type type;
    array_shape shape;
    get_output_layout(arg, &type, &shape);
    const array_output_params params = {.name = arg->file,
                                        .type = &type,
                                        .shape = &shape,
                                        .raw = job->raw,
                                        .is_npy = get_input(job, arg)->is_npy,
                                        .inputs = job->inputs,
                                        .input_count = job->arg_count,
                                        .inputs_are_read = true};
    SLM_TRY(array_output_open(&params, output));
    if (output->header_bytes == 0)
        return output_write(&output->file, arg->output, arg->bytes);
    // Write in the header's byte order, then restore the device's byte order for the comparison with --expect.
    array_swap_bytes(&type, arg->buffer.data, arg->bytes);
    const slm_status status = output_write(&output->file, arg->output, arg->bytes);
    array_swap_bytes(&type, arg->buffer.data, arg->bytes);
    return status;
}

slm_status run_job_save_outputs(const run_job *job)
{
    array_output *const outputs = pool_allocate(job->arg_count + 1, sizeof *outputs);
    slm_status status = SLM_OK;
    for (size_t i = 0; i < job->arg_count && status == SLM_OK; i++)
        if (job->args[i].is_written)
            status = write_output(job, &job->args[i], &outputs[i]);
    for (size_t i = 0; i < job->arg_count; i++)
        if (outputs[i].file.name)
            status = array_output_close(&outputs[i], status);
    return status;
}
