// Draws a table as a group of horizontal bars for each row. The vertical axis is in pixels, and points down.
#include <math.h>
#include <string.h>

#include "results/plot_chart.h"

constexpr double BAR_HEIGHT = 14;
constexpr double GROUP_GAP = 9;

typedef struct {
    double left;         // the x coordinate of the bars' left edge, in pixels
    double label_height; // pixels for the label above a row's bars; 0 if the label is left of the bars
    double row_height;
} bar_layout;

static bar_layout compute_layout(const plot_chart *chart, double width)
{
    double label_width = 0;
    FOR_EACH(row, chart->table->rows)
        label_width = fmax(label_width, gnuplot_measure_text(plot_body_font, row->label));
    const bool fits_left = label_width < 0.4 * width;
    const double label_height = fits_left ? 0 : PLOT_LINE_HEIGHT;
    return (bar_layout){PLOT_MARGIN + (fits_left ? label_width + 10 : 4), label_height,
                        label_height + BAR_HEIGHT * (double)chart->series.count + GROUP_GAP};
}

static double get_bar_center(const bar_layout *layout, size_t row_index, double series_index)
{
    return layout->row_height * (double)row_index + GROUP_GAP / 2 + layout->label_height +
           BAR_HEIGHT * (series_index + 0.5);
}

// Draws a row's name as a label, since gnuplot would interpret a tic's text as a format string, and truncate it.
static void draw_row_label(gnuplot_script *script, const plot_chart *chart, const bar_layout *layout, size_t row_index)
{
    const char *label = chart->table->rows.items[row_index].label;
    const int length = gnuplot_fit_text(plot_body_font, label, script->width - 3 * PLOT_MARGIN - 10);
    if (label[length])
        label = pool_format("%.*s…", length, label);
    const double above = get_bar_center(layout, row_index, 0) - (BAR_HEIGHT + PLOT_LINE_HEIGHT) / 2,
                 center = get_bar_center(layout, row_index, ((double)chart->series.count - 1) / 2);
    gnuplot_draw_label(script, plot_body_font, label,
                       layout->label_height > 0 ? pool_format("at first 0, %f left offset 0.4,0", above)
                                                : pool_format("at first 0, %f right offset -0.8,0", center));
}

static const char *format_value(const plot_chart *chart, const plot_series *series, double value)
{
    const char *const number =
        isnan(value) ? "no result" : pool_format(value >= 100 && value < 1e9 ? "%.0f" : "%#.3g", value);
    // If colors repeat, the heading's first token identifies the series.
    const char *const heading = series->column->heading;
    return chart->repeats_colors && *heading ? pool_format("%.*s %s", (int)strcspn(heading, " "), heading, number)
                                             : number;
}

// Draws the bars of series `index`, and returns the width in pixels of the widest value label.
static double draw_series(gnuplot_script *script, const plot_chart *chart, const bar_layout *layout, size_t index)
{
    const plot_series *const series = &chart->series.items[index];
    const char *const block = gnuplot_begin_data(script);
    double max_width = 0;
    for (size_t i = 0; i < series->points.count; i++) {
        const plot_point point = series->points.items[i];
        const double y = get_bar_center(layout, i, (double)index),
                     end = point.value > 0 ? fmin(point.high, chart->max) : 0;
        fprintf(script->data, "%f %g %g %g\n", y, fmax(point.value, 0), fmax(point.low, 0), end);
        const char *const label = format_value(chart, series, point.value);
        gnuplot_draw_label(script, plot_small_font, label, pool_format("at first %g, %f left offset 0.5,0", end, y));
        max_width = fmax(max_width, gnuplot_measure_text(plot_small_font, label));
    }
    fputs("END\n", script->data);
    LIST_APPEND(script->plot_elements,
                pool_format("%s using 2:1:(0):2:($1-%f):($1+%f) with boxxyerror fill solid noborder lc rgb '%s'", block,
                            BAR_HEIGHT / 2 - 1, BAR_HEIGHT / 2 - 1, series->color));
    if (chart->has_ranges)
        LIST_APPEND(script->plot_elements, "'' using 3:1:($4-$3):(0) with vectors nohead lw 1.5 lc rgb '#222222'");
    return max_width;
}

// Returns 1, 2 or 5 times a power of ten, such that at most `max_step_count` steps reach `max`.
static double choose_tic_step(double max, double max_step_count)
{
    const double min_step = max / max_step_count, power = pow(10, floor(log10(min_step)));
    return power * (min_step > 5 * power ? 10 : min_step > 2 * power ? 5 : 2);
}

void plot_draw_bars(gnuplot_script *script, const plot_chart *chart)
{
    const bar_layout layout = compute_layout(chart, script->width);
    const size_t row_count = chart->table->rows.count;
    // The constant function -1 is out of range, but makes gnuplot draw the axes of a table without rows.
    LIST_APPEND(script->plot_elements, "-1");
    double value_width = 0;
    for (size_t i = 0; i < chart->series.count && row_count > 0; i++)
        value_width = fmax(value_width, draw_series(script, chart, &layout, i));
    for (size_t i = 0; i < row_count; i++)
        draw_row_label(script, chart, &layout, i);

    const double height = layout.row_height * fmax((double)row_count, 1), max = chart->max > 0 ? 1.001 * chart->max : 1;
    const double right = script->width - PLOT_MARGIN - fmin(value_width + 8, script->width / 4);
    gnuplot_set_frame(script, layout.left, script->y, right, script->y + height);
    gnuplot_print(script, "set xrange [0:%g]; set yrange [%f:0]; unset ytics; set xtics %g; set grid xtics ls 1\n", max,
                  height, choose_tic_step(max, (right - layout.left) / 60));
    script->y += height + PLOT_AXIS_HEIGHT;
    gnuplot_draw_text(script, plot_body_font, chart->unit_label, "center", (layout.left + right) / 2,
                      script->y - PLOT_LINE_HEIGHT / 2);
}
