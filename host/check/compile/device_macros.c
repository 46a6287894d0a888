// Finds the macros that a source's #if conditions depend on, and queries their values with a kernel on the device.
#include "check/compile/device_macros.h"

#include <argz.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "check/compile/disk_cache.h"
#include "check/compile/option_macros.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/included_files.h"
#include "runtime/tokens.h"

// Always queried: programs use these macros outside conditions, and add_language_options() reads the last two macros.
static const char default_conditions[] =
    "#if __OPENCL_VERSION__ __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ CL_VERSION_1_0 CL_VERSION_1_1 "
    "CL_VERSION_1_2 CL_VERSION_2_0 CL_VERSION_3_0 __OPENCL_C_VERSION__ __opencl_c_generic_address_space\n";

static int compare_token_text(const void *a, const void *b)
{
    const slm_token *const x = *(const slm_token *const *)a, *const y = *(const slm_token *const *)b;
    const int order = memcmp(x->text, y->text, size_min(x->length, y->length));
    return order ? order : (x->length > y->length) - (x->length < y->length);
}

static bool has_prefix(const slm_token *token, const char *prefix)
{
    return token->length >= strlen(prefix) && memcmp(token->text, prefix, strlen(prefix)) == 0;
}

// Returns false for preprocessor built-ins, which cannot be queried, and for slm's names, which no driver defines.
static bool may_be_driver_macro(const slm_token *token)
{
    static const char *const excluded_prefixes[] = {"SLM_",   "slm_",      "__has_",  "__is_",   "__LINE__",
                                                    "__FILE", "__COUNTER", "__DATE_", "__TIME_", "__INCLUDE_LEVEL",
                                                    "__VA_",  "_Pragma"};
    for (size_t i = 0; i < COUNT_OF(excluded_prefixes); i++)
        if (has_prefix(token, excluded_prefixes[i]))
            return false;
    return !slm_token_equals(token, "defined");
}

static bool is_conditional_directive(const slm_token *keyword)
{
    return has_prefix(keyword, "if") || has_prefix(keyword, "elif");
}

// Stores in `names` each identifier in an #if condition and, transitively, in macro bodies. Returns the name count.
static size_t collect_macro_names(const slm_token *tokens, const char *options, const slm_token **names)
{
    size_t count = 0;
    for (size_t sorted = SIZE_MAX; sorted != count;) {
        sorted = count;
        bool is_relevant = false;
        for (const slm_token *token = tokens + 1; token->length > 0; token++) {
            if (token->text == token->directive && token[1].directive == token->directive) {
                const slm_token *const macro = ++token + 1;
                is_relevant = is_conditional_directive(token) ||
                              (slm_token_equals(token, "define") &&
                               bsearch(&macro, names, sorted, sizeof(slm_token *), compare_token_text));
            } else if (token->directive && is_relevant && slm_token_is_name(token) &&
                       !bsearch(&token, names, sorted, sizeof(slm_token *), compare_token_text)) {
                names[count++] = token;
            }
        }
        qsort(names, count, sizeof(slm_token *), compare_token_text);
    }
    size_t unique_count = 0;
    for (size_t i = 0; i < count; i++)
        if (may_be_driver_macro(names[i]) && !slm_is_option_macro(options, names[i]->text, names[i]->length) &&
            (unique_count == 0 || compare_token_text(&names[i], &names[unique_count - 1])))
            names[unique_count++] = names[i];
    return unique_count;
}

// The query kernel outputs a line NAME=VALUE for each defined name, followed by the macros that `options` defines.
// Option macros may redefine any identifier, so the query program uses only reserved identifiers.
static slm_status generate_query_source(const slm_token *const *names, size_t count, const char *options,
                                        char **query_source)
{
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    fputs("#define SLM__QUOTE_TOKENS(slm__tokens...) #slm__tokens\n#define SLM__QUOTE_VALUE(slm__name) "
          "SLM__QUOTE_TOKENS(slm__name)\n"
          "__constant char slm__macro_values[] = \"\"\n",
          out.file);
    for (size_t i = 0; i < count; i++) {
        const int length = (int)names[i]->length;
        const char *const name = names[i]->text;
        fprintf(out.file, "#ifdef %.*s\n\"%.*s=\" SLM__QUOTE_VALUE(%.*s) \"\\n\"\n#endif\n", length, name, length, name,
                length, name);
    }
    slm_write_option_macro_query(out.file, options);
    fputs(";\n__kernel void slm__query_macros(__global char *slm__out)\n{\n"
          "    const size_t slm__index = get_global_id(0);\n"
          "    slm__out[slm__index] = slm__index < sizeof slm__macro_values ? slm__macro_values[slm__index] : 0;\n}\n",
          out.file);
    return slm_string_stream_close(&out, SLM_OK, query_source);
}

// Runs `program` on a separate queue, since the caller's queue may be blocked on an event.
static slm_status run_query_kernel(slm_context *context, cl_program program, char *output, size_t bytes)
{
    cl_int code = CL_SUCCESS;
    cl_mem buffer = nullptr;
    SLM_TRY(slm_mem_create(context, CL_MEM_WRITE_ONLY, bytes, nullptr, &buffer));
    cl_command_queue queue = clCreateCommandQueue(context->cl, context->device.id, 0, &code);
    cl_kernel kernel = queue ? clCreateKernel(program, "slm__query_macros", &code) : nullptr;
    if (kernel)
        code = clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &bytes, &(size_t){1}, 0, nullptr, nullptr);
    if (code == CL_SUCCESS)
        code = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, output, 0, nullptr, nullptr);
    if (kernel)
        clReleaseKernel(kernel);
    if (queue)
        clReleaseCommandQueue(queue);
    slm_mem_release(buffer);
    return slm_check_cl(code, "query the device's macros");
}

// Stores the query's output, of at most `bytes` bytes, in *output. The caller frees *output, even on failure.
static slm_status build_and_run_query(slm_context *context, const char *source, const char *options, size_t bytes,
                                      char **output)
{
    cl_program program = nullptr;
    SLM_TRY(slm_program_get(context,
                            &(slm_kernel_params){source, .file_name = "the macro query program", .options = options},
                            nullptr, &program));
    *output = calloc(bytes + 1, 1);
    const slm_status status =
        *output ? run_query_kernel(context, program, *output, bytes) : slm_fail_out_of_memory("a device's macros");
    clReleaseProgram(program);
    return status;
}

// Like build_and_run_query(), with the disk cache. The cache is skipped if an option such as -include names a file.
static slm_status get_query_output(slm_context *context, const char *source, const char *options, size_t bytes,
                                   char **output)
{
    const char *const directory =
        slm_hash_included_files(source, options, &(uint64_t){}) ? context->cache_directory : nullptr;
    const slm_cache_entry entry = slm_cache_get_device_entry(directory, &context->device, options, source);
    slm_status status = SLM_OK;
    if (!slm_cache_load(&entry, output, &(size_t){})) {
        status = build_and_run_query(context, source, options, bytes, output);
        if (status == SLM_OK)
            slm_cache_store(&entry, *output, strlen(*output));
    }
    free(entry.key);
    return status;
}

// A value that contains identifiers, such as PoCL's `_cl_sin` for `sin`, is specific to the driver. Such a macro is
// defined as `name`=`name`, so that preprocessing does not change the identifier.
static slm_status add_macro_definition(const char *name, const char *value, slm_command *command)
{
    slm_token *tokens = nullptr;
    size_t count = 0;
    SLM_TRY(slm_tokenize(value, &tokens, &count));
    bool has_names = false;
    for (size_t i = 0; i < count; i++)
        has_names |= slm_token_is_name(&tokens[i]);
    slm_command_add_argument(command, "-D%s=%s", name, has_names ? name : value);
    free(tokens);
    return SLM_OK;
}

static slm_status query_macros(slm_context *context, const slm_token *const *names, size_t count, const char *options,
                               slm_command *command, slm_command *option_macros)
{
    // Each one-character macro parameter expands to a placeholder, in both the parameter list and the body.
    enum { RESERVED_VALUE_BYTES = 64, MAX_BYTES_PER_OPTION_BYTE = 16 };
    size_t bytes = KIB(4) + MAX_BYTES_PER_OPTION_BYTE * strlen(options);
    for (size_t i = 0; i < count; i++) {
        slm_command_add_argument(command, "-U%.*s", (int)names[i]->length, names[i]->text);
        bytes += names[i]->length + RESERVED_VALUE_BYTES;
    }
    char *query_source = nullptr, *output = nullptr;
    SLM_TRY(generate_query_source(names, count, options, &query_source));
    slm_status status = get_query_output(context, query_source, options, bytes, &output);
    free(query_source);
    for (char *rest = output; status == SLM_OK && rest && *rest;) {
        char *value = strsep(&rest, "\n");
        const char *const name = strsep(&value, "=");
        if (!value || !rest)
            status = slm_fail(SLM_ERR_BUILD, "the device's macro definitions exceed the query buffer");
        else if (slm_is_option_macro(options, name, strcspn(name, "(")))
            status = slm_add_option_macro(option_macros, name, value);
        else
            status = add_macro_definition(name, value, command);
    }
    free(output);
    return status;
}

slm_status slm_add_device_macros(slm_context *context, const char *text, const char *options, slm_command *command,
                                 slm_command *option_macros)
{
    char *combined_text = nullptr;
    if (asprintf(&combined_text, "%s%s", default_conditions, text) < 0)
        return slm_fail_out_of_memory("a program's source");
    slm_token *tokens = nullptr;
    size_t count = 0;
    slm_status status = slm_tokenize(combined_text, &tokens, &count);
    const slm_token **const names = status == SLM_OK ? calloc(count, sizeof(slm_token *)) : nullptr;
    if (status == SLM_OK)
        status = names ? query_macros(context, names, collect_macro_names(tokens, options, names), options, command,
                                      option_macros)
                       : slm_fail_out_of_memory("a program's macros");
    free(names);
    free(tokens);
    free(combined_text);
    return status;
}

const char *slm_get_macro_value(const slm_command *command, const char *name)
{
    const size_t length = strlen(name);
    for (const char *argument = nullptr; (argument = argz_next(command->arguments, command->bytes, argument));)
        if (strncmp(argument, "-D", 2) == 0 && strncmp(argument + 2, name, length) == 0 && argument[2 + length] == '=')
            return argument + 3 + length;
    return nullptr;
}
