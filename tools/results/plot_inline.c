// Converts gnuplot's SVG file to an element that can share a page with other plots. gnuplot_draw_label() escapes angle
// brackets, so each angle bracket in the file belongs to a tag.
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "results/plot.h"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Returns a pointer past the next `delimiter` in `text`, or to the end of `text`.
static const char *skip_past_delimiter(const char *text, const char *delimiter)
{
    const char *const found = strstr(text, delimiter);
    return found ? found + strlen(delimiter) : text + strlen(text);
}

// Inserts `id_prefix` before each id that the tag defines or references.
static void copy_tag(FILE *out, const char *tag, const char *end, const char *id_prefix)
{
    static const char *const id_markers[] = {" id=\"", " id='", "href=\"#", "href='#", "url(#"};
    for (const char *c = tag; c < end; c++) {
        for (size_t i = 0; i < COUNT_OF(id_markers); i++) {
            if (starts_with(c, id_markers[i])) {
                fprintf(out, "%s%s-", id_markers[i], id_prefix);
                c += strlen(id_markers[i]);
            }
        }
        fputc(*c, out);
    }
}

static slm_status convert_to_element(const char *file, const char *id_prefix, int width, char **svg)
{
    const char *const view_box = skip_past_delimiter(file, "viewBox=\"");
    if (!*view_box)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot plot: gnuplot's output has no SVG viewBox");
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    // HTML predefines the SVG and XLink namespaces.
    fprintf(out.file, "<svg width=\"%d\" viewBox=\"%.*s\" style=\"max-width:100%%;height:auto\">", width,
            (int)strcspn(view_box, "\""), view_box);
    for (const char *c = skip_past_delimiter(view_box, ">"), *end; *c; c = end) {
        end = *c == '<' ? skip_past_delimiter(c, ">") : strchrnul(c, '<');
        // A browser would show a title as a tooltip, such as "gnuplot_plot_1".
        if (starts_with(c, "<title>") || starts_with(c, "<desc>"))
            end = skip_past_delimiter(end, ">");
        else if (*c == '<')
            copy_tag(out.file, c, end, id_prefix);
        else
            fwrite(c, 1, (size_t)(end - c), out.file);
    }
    return slm_string_stream_close(&out, SLM_OK, svg);
}

slm_status plot_render_inline_svg(results_table table, const char *id_prefix, int width, char **svg)
{
    *svg = nullptr;
    plot_image file;
    SLM_TRY(plot_render_image(&(plot_params){.tables = {&table, 1}, .format = PLOT_SVG, .width = width}, &file));
    const slm_status status = convert_to_element(file.data, id_prefix, width, svg);
    free(file.data);
    return status;
}
