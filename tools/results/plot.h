// Plots tables with gnuplot: a sweep as lines, and any other table as bars, each with its interquartile range. A plot
// shows the table's speeds, times and references or, if it has none, its ratios.
#pragma once

#include <slm/slm.h>

#include "results/table.h"

typedef enum { PLOT_SVG, PLOT_PNG } plot_format;

// Plot widths in CSS pixels. Text is 13 pixels high, so a narrow plot is readable on a phone.
enum { PLOT_NARROW = 420, PLOT_WIDE = 860 };

typedef struct {
    results_tables tables; // each table is one panel, from top to bottom
    const char *caption;   // optional: lines of small text at the top
    plot_format format;
    int width; // in CSS pixels; at least PLOT_NARROW
} plot_params;

typedef struct {
    char *data;
    size_t bytes;
} plot_image;

// Fails unless gnuplot is installed and supports `format`.
slm_status plot_check_support(plot_format format);

// Renders `params` to the contents of an image file. The caller frees `image->data`.
slm_status plot_render_image(const plot_params *params, plot_image *image);

// Returns an <svg> element for an HTML page, which the caller frees. The SVG shrinks to fit its parent, and has no
// scripts or external references. `id_prefix` consists of letters, digits and dashes, and must be unique in the page.
slm_status plot_render_inline_svg(results_table table, const char *id_prefix, int width, char **svg);
