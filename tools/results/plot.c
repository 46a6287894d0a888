// Converts each table to a chart, and stacks their panels: a heading, a title, a legend, the chart, and a note.
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "results/plot_chart.h"

// The colorblind-safe Okabe-Ito palette, without the black that would hide a range. References are gray.
static const char *const colors[] = {"#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"};
static const char *const grays[] = {"#777777", "#AAAAAA", "#D4D4D4"};
// gnuplot point types: circle, square, triangle, diamond, inverted triangle. Marker-color pairs repeat after 30 series.
static const int markers[] = {7, 5, 9, 13, 11};

// Saved runs encode their units only in the column keys.
static const struct {
    const char *key_pattern, *unit;
} units[] = {
    {"*_over_*", "ratio"},    {"*gbps", "GB/s"},
    {"*mb_per_s", "MB/s"},    {"*millions_per_s", "millions a second"},
    {"*_ns", "nanoseconds"},  {"*_us", "microseconds"},
    {"*_ms", "milliseconds"}, {"*_degree", "degree of conflict"},
};

static void add_series(plot_chart *chart, plot_series series)
{
    FOR_EACH(row, chart->table->rows) {
        const results_cell cell = results_get_cell(row, series.column->key);
        // Only the IQR's width is known. Dividing and multiplying the median by `factor` keeps both bounds positive.
        const double half = fmax(cell.relative_iqr, 0) / 2, factor = half + hypot(half, 1);
        const plot_point point = {cell.value, cell.value / factor, cell.value * factor};
        LIST_APPEND(series.points, point);
        if (point.value > 0) {
            chart->min = fmin(chart->min, point.value);
            // Clamp `point.high`, so that one wide interquartile range does not compress the axis.
            chart->max = fmax(chart->max, fmin(point.high, 1.4 * point.value));
            chart->has_ranges |= point.high > point.low;
        }
    }
    FOR_EACH(previous, chart->series)
        chart->repeats_colors |= previous->color == series.color;
    LIST_APPEND(chart->series, series);
}

static const char *format_unit_label(const plot_chart *chart)
{
    const char *unit = chart->table->unit, *direction = "";
    FOR_EACH(series, chart->series) {
        for (size_t i = 0; i < COUNT_OF(units) && !unit; i++)
            if (fnmatch(units[i].key_pattern, series->column->key, 0) == 0)
                unit = units[i].unit;
        if (series->column->role <= COLUMN_TIME)
            direction = series->column->role == COLUMN_SPEED ? " (more is faster)" : " (less is faster)";
    }
    return pool_format("%s%s", unit ? unit : "", direction);
}

plot_chart plot_create_chart(const results_table *table)
{
    plot_chart chart = {.table = table, .min = NAN, .max = NAN};
    bool shows_ratios = true;
    FOR_EACH(column, table->columns)
        shows_ratios &= column->role > COLUMN_REFERENCE;
    size_t reference_count = 0;
    FOR_EACH(column, table->columns) {
        if (column->role > (shows_ratios ? COLUMN_RATIO : COLUMN_REFERENCE))
            continue;
        const size_t index = table->color_indices.count > 0 ? table->color_indices.items[column - table->columns.items]
                                                            : chart.series.count - reference_count;
        const int marker = markers[(index + reference_count) % COUNT_OF(markers)];
        const char *const color = column->role == COLUMN_REFERENCE ? grays[reference_count++ % COUNT_OF(grays)]
                                                                   : colors[index % COUNT_OF(colors)];
        add_series(&chart, (plot_series){.column = column, .color = color, .marker = marker});
    }
    chart.unit_label = format_unit_label(&chart);
    // A line plot requires at least two distinct x values.
    chart.is_sweep =
        table->axis_label && chart.max > 0 && table->rows.items[0].x < table->rows.items[table->rows.count - 1].x;
    return chart;
}

// Draws `text` wrapped at each newline, and otherwise at a space if possible.
static void draw_paragraph(gnuplot_script *script, gnuplot_font font, double x, const char *text)
{
    while (*text) {
        size_t bytes = (size_t)gnuplot_fit_text(font, text, script->width - PLOT_MARGIN - x);
        const size_t line_bytes = strcspn(text, "\n");
        const char *const end = bytes < line_bytes ? memrchr(text, ' ', bytes + 1) : text + line_bytes;
        bytes = end ? (size_t)(end - text) : bytes;
        gnuplot_draw_text(script, font, pool_format("%.*s", (int)bytes, text), "left", x,
                          script->y + PLOT_LINE_HEIGHT / 2);
        script->y += PLOT_LINE_HEIGHT + font.size - plot_body_font.size;
        text += bytes + (text[bytes] == ' ' || text[bytes] == '\n');
    }
}

static void draw_legend(gnuplot_script *script, const plot_chart *chart)
{
    enum { MARKER_WIDTH = 16, ENTRY_GAP = 16, SQUARE_MARKER = 5 };
    double x = PLOT_MARGIN, line_top = script->y;
    FOR_EACH(series, chart->series) {
        const double width = (double)MARKER_WIDTH + gnuplot_measure_text(plot_body_font, series->column->heading);
        if (x + width > script->width - PLOT_MARGIN) {
            x = PLOT_MARGIN;
            line_top = script->y;
        }
        gnuplot_print(script, "set label '' point pt %d ps 1.1 lc rgb '%s' at screen screen_x(%f), screen_y(%f)\n",
                      chart->is_sweep ? series->marker : SQUARE_MARKER, series->color, x + 5,
                      line_top + PLOT_LINE_HEIGHT / 2);
        script->y = line_top;
        draw_paragraph(script, plot_body_font, x + (double)MARKER_WIDTH, series->column->heading);
        x += width + (double)ENTRY_GAP;
    }
}

static void draw_panel(gnuplot_script *script, const results_table *table, const char *caption)
{
    const plot_chart chart = plot_create_chart(table);
    gnuplot_print(script,
                  "reset; unset key; set border 3 back lc '#999999'; set style line 1 lc '#E4E4E4' lw 1\n"
                  "set tics nomirror out scale 0.4,0 font 'sans-serif,%g' textcolor '%s'; set format '%%.10g'\n"
                  "set xtics offset 0,0.35\n",
                  plot_small_font.size, plot_small_font.color);
    if (caption) {
        draw_paragraph(script, plot_small_font, PLOT_MARGIN, caption);
        script->y += PLOT_MARGIN;
    }
    draw_paragraph(script, (gnuplot_font){15, plot_body_font.color, true}, PLOT_MARGIN, table->subject);
    draw_paragraph(script, (gnuplot_font){13, plot_small_font.color, false}, PLOT_MARGIN, table->title);
    script->y += 6;
    if (chart.series.count > 1)
        draw_legend(script, &chart);
    script->y += 6;
    if (chart.is_sweep)
        plot_draw_lines(script, &chart);
    else
        plot_draw_bars(script, &chart);
    script->y += 4;
    if (chart.has_ranges)
        draw_paragraph(script, plot_small_font, PLOT_MARGIN,
                       chart.is_sweep ? "Bands: the interquartile range of the runs."
                                      : "Black lines: the interquartile range of the runs.");
    gnuplot_end_panel(script);
}

slm_status plot_render_image(const plot_params *params, plot_image *image)
{
    constexpr double PANEL_GAP = 26;
    *image = (plot_image){};
    if (params->tables.count == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot plot: there is no table");
    gnuplot_script script;
    SLM_TRY(gnuplot_begin_script(params->format, params->width, &script));
    for (size_t i = 0; i < params->tables.count; i++) {
        script.y += i == 0 ? PLOT_MARGIN : PANEL_GAP;
        // The caption belongs to the first panel, since gnuplot draws labels only with a plot.
        draw_panel(&script, &params->tables.items[i], i == 0 ? params->caption : nullptr);
    }
    script.y += PLOT_MARGIN;
    return gnuplot_run_script(&script, image);
}
