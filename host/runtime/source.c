#include "runtime/source.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "runtime/context.h"
#include "runtime/tokens.h"

// Returns the end of the #include directive if `operand` names the device header, and otherwise NULL.
static const char *match_device_header(const slm_token *operand)
{
    const size_t length = strlen("<slm/device.h>");
    const bool matches =
        strncmp(operand->text, "<slm/device.h>", length) == 0 || slm_token_equals(operand, "\"slm/device.h\"");
    return matches ? operand->text + length : nullptr;
}

static bool includes_device_header(const char *source)
{
    for (slm_token token = {.text = source}; slm_token_find_include(&token);)
        if (match_device_header(&token))
            return true;
    return false;
}

bool slm_source_may_include_files(const char *source)
{
    for (slm_token token = {.text = source}; slm_token_find_include(&token);)
        if (!match_device_header(&token))
            return true;
    return strstr(source, "__has_include");
}

// Writes `source` without the directives that include the device header. Newlines are kept, for the line numbers.
static void write_user_source(FILE *out, const char *source)
{
    for (slm_token token = {.text = source}; slm_token_find_include(&token);) {
        const char *const end = match_device_header(&token);
        for (; end && source < end; source++)
            if (source < token.directive || *source == '\r' || *source == '\n')
                fputc(*source, out);
    }
    fputs(source, out);
}

static void write_line_directive(FILE *out, const char *file_name)
{
    fputs("#line 1 \"", out);
    for (const unsigned char *c = (const unsigned char *)file_name; *c; c++) {
        // A question mark could start a trigraph.
        if (*c < ' ' || strchr("\"\\?", *c))
            fprintf(out, "\\%03o", *c);
        else
            fputc(*c, out);
    }
    fputs("\"\n", out);
}

// Writes the macros as #define lines instead of -D options, since drivers differ in how they parse spaces and quotes.
static slm_status write_defines(FILE *out, const char *const *defines)
{
    for (; defines && *defines; defines++) {
        const char *const define = *defines;
        const size_t head_length = strcspn(define, "=");
        size_t identifier_length = 0;
        while (define[identifier_length] == '_' || isalnum((unsigned char)define[identifier_length]))
            identifier_length++;
        if (identifier_length == 0 || isdigit((unsigned char)*define) ||
            (identifier_length < head_length && (define[identifier_length] != '(' || define[head_length - 1] != ')')) ||
            strpbrk(define, "\r\n") || define[strlen(define) - 1] == '\\')
            return slm_fail(SLM_ERR_ARGUMENT, "the define '%s' is not NAME or NAME=VALUE on one line", define);
        fprintf(out, "#define %.*s %s\n", (int)head_length, define,
                define[head_length] ? define + head_length + 1 : "1");
    }
    return SLM_OK;
}

// Defines the macros for `max_groups`, and returns whether any dimension is bounded.
static bool write_bounds(FILE *out, const slm_device_info *device, const size_t max_groups[3])
{
    const bool bounded = max_groups[0] || max_groups[1] || max_groups[2];
    for (int d = 0; d < 3 && bounded; d++)
        fprintf(out, "#define SLM_MAX_GROUPS_%c %zuUL\n", 'X' + d, max_groups[d] < CL_UINT_MAX ? max_groups[d] : 0);
    if (bounded)
        fprintf(out, "#define SLM_MAX_GROUP_SIZE %zuUL\n", device->max_group_size);
    return bounded;
}

slm_status slm_source_prepare(const slm_context *context, const slm_kernel_params *params,
                              const slm_source_wrapper *wrapper, char **text)
{
    const char *const source = params->source + slm_get_byte_order_mark_length(params->source);

    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    const slm_status status = write_defines(out.file, params->defines);
    // The header is prepended instead of replacing the directive, which may be inside a skipped #if branch.
    if (write_bounds(out.file, &context->device, params->max_groups) || wrapper || includes_device_header(source)) {
        if (context->traits.nvidia_sm)
            fprintf(out.file, "#ifndef SLM_NVIDIA_SM\n#define SLM_NVIDIA_SM %u\n#endif\n", context->traits.nvidia_sm);
        if (context->traits.quirks.compiles_through_spir)
            fputs("#define SLM_INTEL_CPU 1\n", out.file);
        fprintf(out.file, "%s%s%s", wrapper ? wrapper->before_header : "", slm_embedded_device,
                wrapper ? wrapper->before_source : "");
    }
    write_line_directive(out.file, params->file_name);
    write_user_source(out.file, source);
    if (wrapper)
        fprintf(out.file, "\n\n%s", wrapper->after_source);
    return slm_string_stream_close(&out, status, text);
}
