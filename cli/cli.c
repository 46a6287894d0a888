#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/banks.h"
#include "support/output_file.h"

exit_status cli_report_status(slm_status status)
{
    if (status == SLM_OK)
        return EXIT_OK;
    fprintf(stderr, "slm: %s\n", slm_last_error());
    if (status == SLM_ERR_FAULT)
        return EXIT_INCORRECT_RESULT;
    return status == SLM_ERR_ARGUMENT || status == SLM_ERR_LIMIT || status == SLM_ERR_INDEX ? EXIT_BAD_INPUT
                                                                                            : EXIT_DEVICE_FAILED;
}

void cli_print_device(const slm_device_info *device)
{
    printf("%s (%s, driver %s)\n", device->name, device->platform, device->driver);
}

json_t *cli_make_json_string(const char *text)
{
    json_t *string = json_string(text);
    char *const ascii = string ? nullptr : strdup(text);
    for (char *c = ascii; c && *c; c++)
        if (*c & 0x80)
            *c = '?';
    if (ascii)
        string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *cli_serialize_device(const slm_device_info *device)
{
    return json_pack("{s:o, s:o, s:o}", "name", cli_make_json_string(device->name), "platform",
                     cli_make_json_string(device->platform), "driver", cli_make_json_string(device->driver));
}

json_t *cli_add_conflict_fields(json_t *object, const slm_conflicts *conflicts)
{
    json_object_update_new(object,
                           json_pack("{s:I, s:I, s:f, s:I}", "conflicts", (json_int_t)conflicts->conflicts, "degree",
                                     (json_int_t)conflicts->degree, "average_degree",
                                     slm_get_mean_conflict_degree(conflicts), "phases", (json_int_t)conflicts->phases));
    return object;
}

enum { JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(6) };

slm_status cli_format_json(const json_t *document, char **text)
{
    slm_string_stream out;
    *text = nullptr;
    SLM_TRY(slm_string_stream_open(&out));
    const bool written = json_dumpf(document, out.file, JSON_STYLE) == 0;
    fputc('\n', out.file);
    return slm_string_stream_close(&out, written ? SLM_OK : slm_fail_out_of_memory("the JSON"), text);
}

slm_status cli_save_json(json_t *document, const char *file)
{
    char *text = nullptr;
    slm_status status = cli_format_json(document, &text);
    json_decref(document);
    if (status == SLM_OK)
        status = output_save(file, text, strlen(text));
    free(text);
    return status;
}

void cli_print_json(json_t *document)
{
    json_dumpf(document, stdout, JSON_STYLE);
    putchar('\n');
    json_decref(document);
}
