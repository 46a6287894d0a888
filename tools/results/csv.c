#include <csv.h>
#include <string.h>

#include "results/table.h"

static void write_field(FILE *out, const json_t *value)
{
    if (json_is_integer(value)) {
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        fprintf(out, "%.9g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        fputs(json_is_true(value) ? "true" : "false", out);
    } else if (json_is_string(value)) {
        // A leading apostrophe stops a spreadsheet from evaluating the string as a formula.
        const char *const text = json_string_value(value);
        const char *const escaped = strspn(text, "=+-@\t\r") ? pool_format("'%s", text) : text;
        csv_fwrite(out, escaped, strlen(escaped));
    }
}

// Writes the values of `keys` in `record` as one CSV line, or the header line if `record` is NULL.
static void write_record(FILE *out, json_t *keys, const json_t *record)
{
    for (void *iterator = json_object_iter(keys); iterator; iterator = json_object_iter_next(keys, iterator)) {
        if (record)
            write_field(out, json_object_get(record, json_object_iter_key(iterator)));
        else
            fputs(json_object_iter_key(iterator), out);
        fputc(json_object_iter_next(keys, iterator) ? ',' : '\n', out);
    }
}

void results_write_csv(const results_run *run, FILE *out)
{
    json_t *const keys = json_object(), *const records = json_array();
    FOR_EACH(table, run->tables) {
        FOR_EACH(row, table->rows) {
            json_t *const record =
                json_pack("{s:s, s:s, s:s, s:s, s:s}", "version", run->version, "device", run->device, "platform",
                          run->platform, "driver", run->driver, "suite", table->suite);
            json_object_update(record, row->json);
            json_object_update_missing(keys, record);
            json_array_append_new(records, record);
        }
    }
    write_record(out, keys, nullptr);
    for (size_t i = 0; i < json_array_size(records); i++)
        write_record(out, keys, json_array_get(records, i));
    json_decref(records);
    json_decref(keys);
}
