#include "results/html.h"

#include <string.h>

static void write_escaped(FILE *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (strchr("&<>", *c))
            fprintf(out, "&#%d;", *c);
        else // HTML cannot represent other control characters, such as the color codes in a driver's log.
            fputc((unsigned char)*c < ' ' && *c != '\n' ? ' ' : *c, out);
    }
}

void html_print(FILE *out, const char *markup, ...)
{
    va_list args;
    va_start(args, markup);
    for (const char *c = markup; *c; c++) {
        const bool is_conversion = *c == '%';
        c += is_conversion;
        if (!is_conversion || *c == '%') {
            fputc(*c, out);
        } else if (*c == 's') {
            write_escaped(out, va_arg(args, const char *));
        } else {
            const int precision_length = (int)strcspn(c, "fg");
            fprintf(out, pool_format("%%%.*s", precision_length + 1, c), va_arg(args, double));
            c += precision_length;
        }
    }
    va_end(args);
}

void html_write_table(FILE *out, const results_table *table)
{
    html_print(out, "<div class=scrolls><table><caption>%s</caption>\n<tr><td></td>", table->title);
    FOR_EACH(column, table->columns)
        html_print(out, "<th>%s</th>\n", column->heading);
    html_print(out, "<th>spread, %%</th></tr>\n");
    FOR_EACH(row, table->rows) {
        html_print(out, "<tr><td class=text>%s</td>\n", row->name);
        FOR_EACH(cell, row->cells)
            html_print(out, "<td>%s</td>\n", results_format_number(cell->value));
        html_print(out, "<td>%s</td>\n</tr>\n", results_format_number(100 * row->relative_iqr));
    }
    html_print(out, "</table></div>\n");
}
