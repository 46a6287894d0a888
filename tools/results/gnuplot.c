#include "results/gnuplot.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

static const char *const terminals[] = {[PLOT_SVG] = "svg", [PLOT_PNG] = "pngcairo"};

// Cairo's limit on an image's width and height, in pixels.
constexpr double MAX_PNG_PIXELS = 32767;

static slm_status run_gnuplot(const char *arguments, plot_image *output)
{
    slm_string_stream text;
    SLM_TRY(slm_string_stream_open(&text));
    // In the C locale, gnuplot warns about its encoding.
    FILE *const pipe = popen(pool_format("LC_ALL=C.UTF-8 gnuplot --default-settings %s", arguments), "r");
    char block[BUFSIZ];
    while (pipe && !feof(pipe) && !ferror(pipe))
        fwrite(block, 1, fread(block, 1, sizeof block, pipe), text.file);
    const bool succeeded = pipe && pclose(pipe) == 0;
    const slm_status status = slm_string_stream_close(
        &text, succeeded ? SLM_OK : slm_fail(SLM_ERR_ARGUMENT, "cannot plot: gnuplot failed"), &output->data);
    output->bytes = status == SLM_OK ? text.bytes : 0;
    return status;
}

slm_status plot_check_support(plot_format format)
{
    plot_image list = {};
    slm_status status = run_gnuplot("-e 'set print \"-\"; print GPVAL_TERMINALS' 2>/dev/null", &list);
    if (status != SLM_OK)
        status = slm_fail(status, "cannot plot: gnuplot is not installed (package gnuplot-nox), or does not start");
    else if (!strstr(list.data, terminals[format]))
        status =
            slm_fail(SLM_ERR_ARGUMENT, "cannot plot: this gnuplot lacks the terminal %s; package gnuplot-nox has it",
                     terminals[format]);
    free(list.data);
    return status;
}

slm_status gnuplot_begin_script(plot_format format, double width, gnuplot_script *script)
{
    *script = (gnuplot_script){.data = tmpfile(), .format = format, .width = width};
    if (!script->data)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot write gnuplot's script: %s", strerror(errno));
    const slm_status status = slm_string_stream_open(&script->commands);
    if (status == SLM_OK)
        script->glyph_cache = json_object();
    else
        fclose(script->data);
    return status;
}

// The terminal's size is known only after layout, so `commands` follow the data blocks in the script file.
static slm_status append_commands(const gnuplot_script *script, const char *commands)
{
    // A scale of 2 keeps a PNG sharp on a high-density display.
    const double height = script->y, scale = script->format == PLOT_PNG ? fmin(2, MAX_PNG_PIXELS / height) : 1;
    if (scale < 0.75)
        return slm_fail(SLM_ERR_LIMIT,
                        "cannot plot: the height of %.0f pixels exceeds the PNG limit of %.0f; an SVG has no limit",
                        height, MAX_PNG_PIXELS);
    FILE *const file = script->data;
    fprintf(file,
            "set encoding utf8\nset terminal %s size %.0f,%.0f noenhanced font 'sans-serif,12' background '#FFFFFF'",
            terminals[script->format], scale * script->width, scale * height);
    // Cairo measures fonts in points, which are 4/3 of a pixel.
    if (script->format == PLOT_PNG)
        fprintf(file, " fontscale %f linewidth %f pointscale %f", 0.75 * scale, scale, scale);
    fprintf(file, "\nscreen_x(x) = x / %f\nscreen_y(y) = 1 - y / %f\n", script->width, height);
    fprintf(file, "set multiplot\n%sunset multiplot\n", commands);
    if (fflush(file) != 0 || ferror(file))
        return slm_fail(SLM_ERR_ARGUMENT, "cannot write gnuplot's script: %s", strerror(errno));
    return SLM_OK;
}

slm_status gnuplot_run_script(gnuplot_script *script, plot_image *image)
{
    char *commands = nullptr;
    slm_status status = slm_string_stream_close(&script->commands, SLM_OK, &commands);
    if (status == SLM_OK)
        status = append_commands(script, commands);
    if (status == SLM_OK)
        status = run_gnuplot(pool_format("/dev/fd/%d", fileno(script->data)), image);
    free(commands);
    fclose(script->data);
    json_decref(script->glyph_cache);
    return status;
}

const char *gnuplot_begin_data(gnuplot_script *script)
{
    const char *const name = pool_format("$data_%zu", script->block_count++);
    fprintf(script->data, "%s << END\n", name);
    return name;
}

void gnuplot_end_panel(gnuplot_script *script)
{
    for (size_t i = 0; i < script->plot_elements.count; i++)
        gnuplot_print(script, "%s %s", i == 0 ? "plot" : ",", script->plot_elements.items[i]);
    gnuplot_print(script, "\n");
    script->plot_elements.count = 0;
}

// For a character that no font has, pngcairo draws a placeholder that covers the plot.
static bool has_glyph(gnuplot_script *script, const char *character, size_t bytes)
{
    if (!json_object_getn(script->glyph_cache, character, bytes)) {
        unsigned code_point = (unsigned char)*character & (0x7FU >> bytes);
        for (size_t i = 1; i < bytes; i++)
            code_point = code_point << 6 | ((unsigned char)character[i] & 0x3F);
        // Only exit status 1 of fc-list means that no font has `code_point`.
        const int status = system(pool_format("fc-list --quiet :charset=%x 2>/dev/null", code_point));
        json_object_setn_new(script->glyph_cache, character, bytes, json_boolean(WEXITSTATUS(status) != 1));
    }
    return json_is_true(json_object_getn(script->glyph_cache, character, bytes));
}

// Returns the replacement for `character` in a string literal, or NULL if no escaping is needed. gnuplot would execute
// text between backquotes, and interpret quotes and backslashes.
static const char *escape_character(gnuplot_script *script, const char *character, size_t bytes)
{
    if (iscntrl((unsigned char)*character))
        return " ";
    if (script->format == PLOT_SVG) {
        // XML cannot represent U+FFFE and U+FFFF.
        if (strncmp(character, "\uFFFE", 3) == 0 || strncmp(character, "\uFFFF", 3) == 0)
            return "\uFFFD";
        // gnuplot's XML escaping is incomplete, but it passes character references through.
        return strchr("&<>'\"`\\", *character) ? pool_format("&#x%X;", (unsigned)*character) : nullptr;
    }
    // gnuplot 6 would parse a code point after "\U+". Inserting an invisible U+2060 breaks the escape sequence.
    if (strncmp(character, "\\U+", 3) == 0)
        return "\\\\\u2060";
    if (strchr("`\\", *character))
        return pool_format("\\%o", (unsigned)*character);
    if (*character == '"')
        return "\\\"";
    return bytes > 1 && !has_glyph(script, character, bytes) ? "?" : nullptr;
}

void gnuplot_draw_label(gnuplot_script *script, gnuplot_font font, const char *text, const char *placement)
{
    gnuplot_print(script, "set label \"");
    for (size_t bytes; *text; text += bytes) {
        for (bytes = 1; (text[bytes] & 0xC0) == 0x80;)
            bytes++;
        const char *const escaped = escape_character(script, text, bytes);
        fwrite(escaped ? escaped : text, 1, escaped ? strlen(escaped) : bytes, script->commands.file);
    }
    gnuplot_print(script, "\" front font 'sans-serif%s,%g' textcolor '%s' %s\n", font.is_bold ? " Bold" : "", font.size,
                  font.color, placement);
}

void gnuplot_draw_text(gnuplot_script *script, gnuplot_font font, const char *text, const char *alignment, double x,
                       double y)
{
    gnuplot_draw_label(script, font, text, pool_format("%s at screen screen_x(%f), screen_y(%f)", alignment, x, y));
}

void gnuplot_set_frame(gnuplot_script *script, double left, double top, double right, double bottom)
{
    gnuplot_print(script, "set lmargin at screen screen_x(%f); set rmargin at screen screen_x(%f)\n", left, right);
    gnuplot_print(script, "set tmargin at screen screen_y(%f); set bmargin at screen screen_y(%f)\n", top, bottom);
}

// Approximates the width of the character that starts with `byte` in DejaVu Sans, the widest of the common fonts.
static double measure_character(gnuplot_font font, char byte)
{
    const unsigned char code = (unsigned char)byte;
    double ems = 0.63;
    if ((code & 0xC0) == 0x80)
        ems = 0;
    else if (code >= 0xE0 || strchr("mwMW%@", byte))
        ems = 1;
    else if (strchr(" fijlrtI.,:;'()/-", byte))
        ems = 0.35;
    else if (code >= 'A' && code <= 'Z')
        ems = 0.72;
    return ems * font.size * (font.is_bold ? 1.13 : 1);
}

double gnuplot_measure_text(gnuplot_font font, const char *text)
{
    double width = 0;
    for (; *text; text++)
        width += measure_character(font, *text);
    return width;
}

int gnuplot_fit_text(gnuplot_font font, const char *text, double width)
{
    int bytes = 0;
    for (; text[bytes] && measure_character(font, text[bytes]) <= width; bytes++)
        width -= measure_character(font, text[bytes]);
    return bytes;
}
