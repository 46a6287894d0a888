// slm-rewrite [[+|?]LINE:FILE]... -- CLANG_OPTION...
//
// Instruments OpenCL C to check its memory accesses and barriers. libslm runs this as a separate process, so that
// libclang never shares a process with a driver's LLVM. Standard input is the preprocessed device header followed by
// the preprocessed user program. Each LINE:FILE is a line whose races a comment suppresses. The prefix `+` marks a
// suppression from an option, whose FILE may omit the directory; `?` marks an ambiguous location, which only produces a
// warning. The output is a list of null-terminated records, which host/check/compile/instrumented_source.c parses:
//
//   slm VERSION
//   kernel STORAGE_BYTES NEEDS_DRIVER HAS_BARRIERS HAS_SUBGROUP_BARRIERS UNSEEN NAME
//   written ONE_BIT_FOR_EACH_PARAMETER_OF_THAT_KERNEL
//   variables BYTES_OF_GLOBAL_VARIABLES
//   gap BYTES_BETWEEN_OBJECTS
//   silent FIRST_SITE
//   unmatched WARNING
//   site NUMBER FAMILY LINE FILE
//   name NAME
//   text SOURCE
#include <slm/device/checked/records.h>
#include <slm/slm.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "rewrite/extents.h"
#include "rewrite/index_range.h"
#include "rewrite/pointer_flow.h"
#include "rewrite/print.h"
#include "rewrite/tables.h"

static size_t read_source(void)
{
    static const char boundary[] = "enum { slm__user_code_start };";
    size_t capacity = 0;
    const char *const found =
        getdelim(&source_text, &capacity, '\0', stdin) > 0 ? strstr(source_text, boundary) : nullptr;
    if (!found)
        abort_rewrite("slm-rewrite is internal to `slm check`, and expects its input from libslm\n");
    return (size_t)(found - source_text) + strlen(boundary);
}

static const node *parse_source(size_t first, char **extra_options, size_t extra_count)
{
    // Debian's Clang searches its resource directory only for targets that have an operating system.
    static const char headers[] = "-isystem" CLANG_RESOURCES "/include";
    // Clang's table of built-ins lacks Intel's sub-group functions, and parsing the full header adds 0.1 s.
    const char *const builtins =
        strstr(source_text + first, "sub_group") ? "-finclude-default-header" : "-fdeclare-opencl-builtins";
    const char *const default_options[] = {"-xcl", "-w", "-ferror-limit=0", headers, "-cl-no-stdinc", "-Xclang",
                                           "-finclude-default-header", "-Xclang", builtins,
                                           // Clang declares the extensions below only for some targets and versions.
                                           "-Dcl_khr_subgroup_extended_types", "-Dcl_khr_subgroup_non_uniform_vote",
                                           "-Dcl_khr_subgroup_ballot", "-Dcl_khr_subgroup_non_uniform_arithmetic",
                                           "-Dcl_khr_subgroup_shuffle", "-Dcl_khr_subgroup_shuffle_relative",
                                           "-Dcl_khr_subgroup_clustered_reduce"};
    const char **const options = scratch_allocate(COUNT_OF(default_options) + extra_count, sizeof *options);
    memcpy(options, default_options, sizeof default_options);
    memcpy(options + COUNT_OF(default_options), extra_options, extra_count * sizeof *extra_options);
    return tree_parse(first, options, (int)(COUNT_OF(default_options) + extra_count));
}

static void write_written_parameters(CXCursor kernel)
{
    fputs("written ", stdout);
    for (int i = 0; i < clang_Cursor_getNumArguments(kernel); i++) {
        const CXCursor parameter = clang_Cursor_getArgument(kernel, (unsigned)i);
        putchar(get_pointee_address_space(get_cursor_type(parameter)) == SPACE_GLOBAL &&
                        may_write_object(format_bounds_variable(parameter))
                    ? '1'
                    : '0');
    }
    putchar('\0');
}

static void write_kernel_records(const function_info *functions)
{
    const size_t gap_bytes = needs_object_lookup() ? SLM__OBJECT_GAP_BYTES : 0;
    printf("gap %zu%c", gap_bytes, 0);
    for (const function_info *entry = functions; entry; entry = entry->next) {
        if (!entry->is_user_defined || !entry->is_kernel)
            continue;
        printf("kernel %zu %d %d %d %d %s%c", entry->storage_bytes + gap_bytes * entry->variable_count,
               (entry->effects & EFFECT_NEEDS_DRIVER) != 0, (entry->effects & EFFECT_BARRIER) != 0,
               (entry->effects & EFFECT_SUBGROUP_BARRIER) != 0,
               (entry->effects & EFFECT_LOCAL_ESCAPES ? SLM_UNSEEN_POINTERS : 0) |
                   (entry->effects & EFFECT_BUFFER_ESCAPES ? SLM_UNSEEN_BUFFERS : 0),
               entry->name, 0);
        write_written_parameters(entry->tree->cursor);
    }
}

int main(int argc, char **argv)
{
    int separator_index = 1;
    while (separator_index < argc && strcmp(argv[separator_index], "--") != 0)
        separator_index++;
    if (separator_index == argc)
        abort_rewrite("slm-rewrite is internal to `slm check`; only libslm should run it\n");
    argv[separator_index] = nullptr;
    suppress_sites(argv + 1);
    const node *const program =
        parse_source(read_source(), argv + separator_index + 1, (size_t)(argc - separator_index - 1));
    const function_info *const functions = analyze_functions(program);
    collect_loop_counters(program);
    collect_pointer_values(program);

    char *text = nullptr;
    size_t bytes = 0;
    FILE *const out = open_memstream(&text, &bytes);
    if (!out)
        abort_rewrite("out of memory");
    print_program(program, out);
    fclose(out);
    printf("slm %s%c", SLM_VERSION, 0);
    write_kernel_records(functions);
    tables_write(stdout);
    printf("text enum { slm__needs_object_lookup = %d };\n", needs_object_lookup());
    write_printf_definitions(stdout);
    printf("%s%c", text, 0);
    // Exit without freeing the translation unit, to save time.
    _exit(fflush(stdout) == 0 && !ferror(stdout) ? 0 : 1);
}
