// Common code of the examples: runs a kernel from a file in the working directory, with one input and one output.
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <slm/slm.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check_status(slm_status status)
{
    if (status != SLM_OK) {
        fprintf(stderr, "%s\n", slm_last_error());
        exit(EXIT_FAILURE);
    }
}

typedef struct {
    slm_type type;
    void *data;
    size_t bytes;
} array;

// Builds the kernel `name` of STEM.cl.
static inline slm_kernel *load_kernel(slm_context *context, const char *stem, const char *name)
{
    static char source[1 << 16];
    char file_name[64];
    snprintf(file_name, sizeof file_name, "%s.cl", stem);
    FILE *const file = fopen(file_name, "rb");
    const size_t length = file ? fread(source, 1, sizeof source - 1, file) : 0;
    if (length == 0) {
        perror(file_name);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    source[length] = '\0';

    slm_kernel *kernel = nullptr;
    check_status(slm_kernel_create(
        context, &(slm_kernel_params){.source = source, .name = name, .file_name = file_name}, &kernel));
    return kernel;
}

// Runs `kernel void NAME(global *out, global const *in)` from NAME.cl. Uploads `in` and `out`, and reads back `out`.
static inline void run_kernel(const char *name, slm_launch_params launch, array out, array in)
{
    slm_context *context = nullptr;
    check_status(slm_context_create(nullptr, &context));
    slm_kernel *const kernel = load_kernel(context, name, name);

    slm_buffer *dst = nullptr, *src = nullptr;
    const size_t out_count = out.bytes / slm_type_bytes(out.type);
    check_status(slm_buffer_create(context, out.type, out_count, out.data, &dst));
    check_status(slm_buffer_create(context, in.type, in.bytes / slm_type_bytes(in.type), in.data, &src));
    const slm_arg args[] = {slm_arg_array(dst), slm_arg_array(src)};
    launch.args = args;
    launch.arg_count = 2;
    check_status(slm_kernel_launch(kernel, &launch));
    check_status(slm_buffer_read(dst, out.type, out.data, out_count, nullptr));

    slm_buffer_destroy(src);
    slm_buffer_destroy(dst);
    slm_kernel_destroy(kernel);
    slm_context_destroy(context);
}

static inline int report_result(const char *name, size_t mismatch_count)
{
    if (mismatch_count == 0)
        printf("%s: right\n", name);
    else
        printf("%s: %zu results are wrong\n", name, mismatch_count);
    return mismatch_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
