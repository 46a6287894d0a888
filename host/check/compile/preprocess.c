// The set of included files depends on the device's macros, and the set of macros to query depends on the included
// files. The preprocessor therefore reruns until a run reads no new file.
#include "check/compile/preprocess.h"

#include <argz.h>
#include <ctype.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "check/compile/device_macros.h"
#include "check/compile/disk_cache.h"
#include "check/compile/line_marker.h"
#include "check/compile/option_macros.h"
#include "check/compile/settings.h"
#include "check/report/suppressions.h"
#include "runtime/context.h"

typedef struct {
    slm_context *context;
    const slm_kernel_params *params;
    const char *suppressed_lines;
    char *driver_options;      // the user's build options, with warnings disabled
    slm_command option_macros; // the user's -D options, as parsed by the driver
    slm_command include_paths; // the user's -I options
    slm_command files;         // the paths of the included files
    slm_string_stream texts;   // the source, included files and options, to scan for conditions
    slm_command *rewriter;
    slm_preprocessed *out;
} preprocess_job;

// Parses the next whitespace-separated option into `argument`. Double quotes group characters, and are removed.
static const char *parse_next_option(const char **rest, char argument[PATH_MAX])
{
    size_t length = 0;
    const char *cursor = *rest;
    while (*cursor && isspace((unsigned char)*cursor))
        cursor++;
    if (!*cursor)
        return nullptr;
    for (bool quoted = false; *cursor && (quoted || !isspace((unsigned char)*cursor)); cursor++) {
        quoted ^= *cursor == '"';
        if (*cursor != '"' && length < PATH_MAX - 1)
            argument[length++] = *cursor;
    }
    argument[length] = '\0';
    *rest = cursor;
    return argument;
}

static void record_define(preprocess_job *job, const char *define, FILE *undefines)
{
    const size_t name = strcspn(define, "=");
    fprintf(job->texts.file, "#define %.*s %s\n", (int)name, define, define + name + (define[name] != '\0'));
    fprintf(undefines, "#undef %.*s\n", (int)strcspn(define, "=("), define);
}

static slm_status parse_options(preprocess_job *job)
{
    slm_string_stream undefines;
    SLM_TRY(slm_string_stream_open(&undefines));
    // Clang promotes some warnings to errors by default, and -w does not suppress the promoted warnings.
    fputs("#pragma clang diagnostic ignored \"-Weverything\"\n", undefines.file);
    for (const char *const *define = job->params->defines; define && *define; define++)
        record_define(job, *define, undefines.file);
    const char *const options = job->params->options ? job->params->options : "";
    slm_write_option_macros(undefines.file, "#undef %.*s\n", options);
    // A condition may depend on any identifier in the options, through a macro that the options define.
    slm_write_option_identifiers(job->texts.file, "#if %.*s\n", strstr(options, "-D") ? options : "");
    char argument[PATH_MAX + 2] = "";
    for (const char *rest = options; parse_next_option(&rest, argument);)
        if (strncmp(argument, "-I", 2) == 0 && (argument[2] || parse_next_option(&rest, argument + 2)))
            slm_command_add_argument(&job->include_paths, "%s", argument);
    slm_command_add_argument(&job->include_paths, "-I.");
    if (asprintf(&job->driver_options, "-w %s", options) < 0)
        job->driver_options = nullptr;
    return slm_string_stream_close(
        &undefines, job->driver_options ? SLM_OK : slm_fail_out_of_memory("a program's options"), &job->out->undefines);
}

static void record_source_text(preprocess_job *job, const char *text)
{
    fprintf(job->texts.file, "%s\n", text);
    job->out->uses_header |= strstr(text, "slm/device") != nullptr;
}

static bool has_argument(const slm_command *list, const char *expected)
{
    for (const char *argument = nullptr; (argument = argz_next(list->arguments, list->bytes, argument));)
        if (strcmp(argument, expected) == 0)
            return true;
    return false;
}

static slm_status read_new_includes(preprocess_job *job, const char *text, bool *found)
{
    slm_line_marker marker;
    for (const char *rest = text; (rest = slm_find_line_marker(rest, &marker));) {
        if (!marker.enters_file || marker.file_name[0] == '<' || has_argument(&job->files, marker.file_name))
            continue;
        char *contents = nullptr;
        SLM_TRY(slm_read_file(marker.file_name, &contents));
        slm_command_add_argument(&job->files, "%s", marker.file_name);
        record_source_text(job, contents);
        free(contents);
        *found = true;
    }
    return job->files.failed ? slm_fail_out_of_memory("a program's files") : SLM_OK;
}

static slm_status add_suppressions(preprocess_job *job)
{
    slm_add_option_suppressions(job->rewriter, job->context);
    SLM_TRY(slm_add_line_suppressions(job->rewriter, job->params->file_name, job->params->source, job->out->text,
                                      job->suppressed_lines));
    for (const char *path = nullptr; (path = argz_next(job->files.arguments, job->files.bytes, path));) {
        char *contents = nullptr;
        SLM_TRY(slm_read_file(path, &contents));
        const slm_status status =
            slm_add_line_suppressions(job->rewriter, path, contents, job->out->text, job->suppressed_lines);
        free(contents);
        SLM_TRY(status);
    }
    return SLM_OK;
}

// The target triple determines which built-ins and inline assembly Clang accepts, and the pointer width.
static void add_language_options(const preprocess_job *job, const slm_command *macros, slm_command *command)
{
    const char *const version = slm_get_macro_value(macros, "__OPENCL_C_VERSION__");
    const size_t number = size_max(version ? strtoul(version, nullptr, 10) : 0, 120);
    slm_command_add_argument(command, "-cl-std=CL%zu.%zu", number / 100, number / 10 % 10);
    for (const char *const *option = job->context->traits.clang_target; *option; option++)
        slm_command_add_argument(command, "%s", *option);
    slm_command_add_argument(command, "-Xclang");
    slm_command_add_argument(command, "-cl-ext=+all%s",
                             slm_get_macro_value(macros, "__opencl_c_generic_address_space")
                                 ? ""
                                 : ",-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue");
}

// Clang's OpenCL header defines as_float() and similar as macros, which would hide their arguments from the rewriter.
static void add_bit_casts(slm_command *command)
{
    static const char *const lanes[] = {"", "2", "3", "4", "8", "16"};
    for (slm_type type = SLM_CHAR; type <= SLM_DOUBLE; type++)
        for (size_t i = 0; i < COUNT_OF(lanes); i++)
            slm_command_add_argument(command, "-Das_%s%s(x...)=__builtin_astype((x), %s%s)", slm_type_name(type),
                                     lanes[i], slm_type_name(type), lanes[i]);
}

static void append_arguments(slm_command *command, const slm_command *suffix)
{
    command->failed |= suffix->failed;
    for (const char *argument = nullptr; (argument = argz_next(suffix->arguments, suffix->bytes, argument));)
        slm_command_add_argument(command, "%s", argument);
}

// Returns whether the preprocessor's output for `source` may depend on a file or on the clock.
static bool has_external_inputs(const char *source)
{
    return slm_source_may_include_files(source) || strstr(source, "embed") || strstr(source, "__DATE__") ||
           strstr(source, "__TIME");
}

// The preprocessed output is identical in fiber mode and batch mode, so the `fibers` setting has no effect.
static slm_status run_clang(preprocess_job *job, const slm_command *macros)
{
    static const char *const fixed_options[] = {
        "-E", "-xcl", "-w", "-undef", "-nostdinc", "-cl-no-stdinc", "-fno-caret-diagnostics", "-"};
    static const char *const keyword_overrides[] = {
        // Clang's kernel_exec macros would hide the `kernel` keyword from the rewriter, and add only hints.
        "-Dkernel_exec(size,type)=__kernel", "-D__kernel_exec(size,type)=__kernel",
        // A rewritten kernel is an ordinary function, where `restrict` would let the compiler cache a value across a
        // fiber switch. Oclgrind also cannot run the code that LLVM generates when inlining `restrict`.
        "-Drestrict=", "-D__restrict=", "-D__restrict__="};
    const slm_check_settings_text settings = slm_format_check_settings((slm_check_settings){
        .profiled = job->context->profile != nullptr, .rewritten = true, .without_operations = !job->out->uses_header});
    const slm_source_wrapper wrapper = {
        settings.text,
        "#undef slm_from_local\n#define slm_from_local SLM__FROM_ARGUMENT\nenum { slm__user_code_start };\n", ""};
    char *input = nullptr;
    SLM_TRY(slm_source_prepare(job->context, job->params, &wrapper, &input));
    const char *const clang_path = secure_getenv("SLM_CLANG");
    slm_command clang = {};
    slm_command_add_argument(&clang, "%s", clang_path && *clang_path ? clang_path : "clang");
    for (size_t i = 0; i < COUNT_OF(fixed_options); i++)
        slm_command_add_argument(&clang, "%s", fixed_options[i]);
    add_language_options(job, macros, &clang);
    append_arguments(&clang, macros);
    add_bit_casts(&clang);
    for (size_t i = 0; i < COUNT_OF(keyword_overrides); i++)
        slm_command_add_argument(&clang, "%s", keyword_overrides[i]);
    append_arguments(&clang, &job->option_macros);
    append_arguments(&clang, &job->include_paths);
    free(job->out->text);
    job->out->text = nullptr;
    const char *const cache = has_external_inputs(job->params->source) ? nullptr : job->context->cache_directory;
    const slm_status status = slm_run_cached_command(cache, &clang, input, &job->out->text, &(size_t){});
    free(input);
    return status;
}

static slm_status run_preprocessor(preprocess_job *job)
{
    SLM_TRY(parse_options(job));
    fputs(slm_embedded_device, job->texts.file);
    record_source_text(job, job->params->source);
    slm_command macros = {};
    slm_status status = SLM_OK;
    for (bool has_new_files = true; has_new_files && status == SLM_OK;) {
        has_new_files = false;
        slm_command_free(&macros);
        slm_command_free(&job->option_macros);
        status = fflush(job->texts.file) == 0 ? slm_add_device_macros(job->context, job->texts.text,
                                                                      job->driver_options, &macros, &job->option_macros)
                                              : slm_fail_out_of_memory("a program's source");
        if (status == SLM_OK)
            status = run_clang(job, &macros);
        // An included file may hit an #error before its macros have been queried, so a failure is retried.
        if (job->out->text) {
            const slm_status read_status = read_new_includes(job, job->out->text, &has_new_files);
            status = has_new_files || read_status != SLM_OK ? read_status : status;
        }
    }
    if (status == SLM_OK)
        status = add_suppressions(job);
    slm_command_add_argument(job->rewriter, "--");
    add_language_options(job, &macros, job->rewriter);
    slm_command_free(&macros);
    return status;
}

slm_status slm_preprocess_source(slm_context *context, const slm_kernel_params *params, const char *suppressed_lines,
                                 slm_command *rewriter, slm_preprocessed *out)
{
    *out = (slm_preprocessed){.uses_header = params->max_groups[0] || params->max_groups[1] || params->max_groups[2]};
    preprocess_job job = {context, params, suppressed_lines, .rewriter = rewriter, .out = out};
    SLM_TRY(slm_string_stream_open(&job.texts));
    char *texts = nullptr;
    const slm_status status = slm_string_stream_close(&job.texts, run_preprocessor(&job), &texts);
    free(texts);
    free(job.driver_options);
    slm_command_free(&job.option_macros);
    slm_command_free(&job.include_paths);
    slm_command_free(&job.files);
    return status;
}

void slm_preprocessed_free(slm_preprocessed *preprocessed)
{
    free(preprocessed->text);
    free(preprocessed->undefines);
}
