// Writes and runs a gnuplot script. Coordinates are CSS pixels from the top left corner, in every image format.
#pragma once

#include "base/text.h"
#include "results/plot.h"

typedef struct {
    FILE *data;                 // the data blocks, which gnuplot 6 does not accept inside a multiplot
    slm_string_stream commands; // the multiplot's body, which may convert pixels with screen_x() and screen_y()
    plot_format format;
    double width;
    double y;                         // the y coordinate of the top of the unused area
    size_t block_count;               // the number of data blocks
    LIST(const char *) plot_elements; // the `plot` command elements of the current panel
    json_t *glyph_cache;              // maps each non-ASCII character seen to whether any font has its glyph
} gnuplot_script;

typedef struct {
    double size;
    const char *color;
    bool is_bold;
} gnuplot_font;

slm_status gnuplot_begin_script(plot_format format, double width, gnuplot_script *script);
// Runs `script` for an image of height `script->y`, and releases `script`. The caller frees `image->data`.
slm_status gnuplot_run_script(gnuplot_script *script, plot_image *image);

// Appends printf-formatted text to `script->commands`, the multiplot's body.
#define gnuplot_print(script, ...) fprintf((script)->commands.file, __VA_ARGS__)
// Starts a data block in `script->data`, and returns its name. The caller ends the block with the line "END".
const char *gnuplot_begin_data(gnuplot_script *script);
// Ends a panel with a `plot` command for `script->plot_elements`, and clears that list.
void gnuplot_end_panel(gnuplot_script *script);
// Draws any UTF-8 text literally. `placement` is the rest of the `set label` command.
void gnuplot_draw_label(gnuplot_script *script, gnuplot_font font, const char *text, const char *placement);
// Draws UTF-8 `text` literally at the pixel position (`x`, `y`). `alignment` is "left" or "center".
void gnuplot_draw_text(gnuplot_script *script, gnuplot_font font, const char *text, const char *alignment, double x,
                       double y);
// Sets the edges of the axes' frame to the pixel coordinates `left`, `top`, `right` and `bottom`.
void gnuplot_set_frame(gnuplot_script *script, double left, double top, double right, double bottom);

// Returns the width of `text` in pixels. The width is an estimate, since the viewer chooses the font of an SVG.
double gnuplot_measure_text(gnuplot_font font, const char *text);
// Returns the length in bytes of the longest prefix of `text` that fits in `width` pixels.
int gnuplot_fit_text(gnuplot_font font, const char *text, double width);
