#include "verify/batch.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"
#include "runtime/kernel.h"

// Returns the index of the first case that uses the same kernel as case `index`. That index is part of the kernel name.
static size_t find_first_kernel_user(const verify_list *list, size_t index)
{
    const verify_case *const test_case = &list->cases[index];
    size_t first_user = 0;
    while (list->cases[first_user].source != test_case->source ||
           strcmp(list->cases[first_user].defines, test_case->defines) != 0 ||
           strcmp(list->cases[first_user].batch, test_case->batch) != 0)
        first_user++;
    return first_user;
}

static void write_defines(FILE *out, const char *defines, bool undefine)
{
    for (const char *cursor = defines; *cursor; cursor += strspn(cursor, " ")) {
        const int name_length = (int)strcspn(cursor, "="), define_length = (int)strcspn(cursor, " ");
        if (undefine)
            fprintf(out, "#undef %.*s\n", name_length, cursor);
        else
            fprintf(out, "#define %.*s %.*s\n", name_length, cursor, define_length - name_length - 1,
                    cursor + name_length + 1);
        cursor += define_length;
    }
}

static void write_kernel(FILE *out, const verify_list *list, size_t first_user)
{
    const verify_case *const instance = &list->cases[first_user];
    fprintf(out, "#define NAME case_%zu\n", first_user);
    write_defines(out, instance->defines, false);
    fputs(instance->source, out);
    write_defines(out, instance->defines, true);
    fputs("#undef NAME\n", out);
}

char *verify_generate_batch_source(const verify_list *list, size_t index, bool isolated)
{
    char *text = nullptr;
    size_t bytes = 0;
    FILE *const out = open_memstream(&text, &bytes);
    if (!out)
        return nullptr;
    if (isolated)
        write_kernel(out, list, find_first_kernel_user(list, index));
    for (size_t i = 0; i < list->count && !isolated; i++)
        if (list->cases[i].source && strcmp(list->cases[i].batch, list->cases[index].batch) == 0 &&
            find_first_kernel_user(list, i) == i)
            write_kernel(out, list, i);
    fclose(out);
    return text;
}

slm_status verify_build_batch_kernel(slm_context *context, const verify_list *list, size_t index, bool isolated,
                                     slm_kernel **out)
{
    char *const source = verify_generate_batch_source(list, index, isolated);
    if (!source)
        return slm_fail_out_of_memory("the program source");
    char name[32];
    snprintf(name, sizeof name, "case_%zu", find_first_kernel_user(list, index));
    const slm_kernel_params params = {.source = source,
                                      .name = name,
                                      .file_name = list->cases[index].batch,
                                      .defines = (const char *[]){list->cases[index].header_define, nullptr}};
    const slm_status status = slm_kernel_create_internal(context, &params, out);
    free(source);
    return status;
}
