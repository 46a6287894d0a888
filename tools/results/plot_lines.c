// Draws a sweep as a line for each series, inside a band that shows its interquartile range.
#include <math.h>

#include "results/plot_chart.h"

constexpr double UNIT_HEIGHT = 26;
constexpr double TICS_WIDTH = 46;

// Above a maximum-to-minimum ratio of MAX_LINEAR_RATIO, a linear axis would make the small values unreadable.
constexpr double MAX_LINEAR_RATIO = 16;

// The tics show the row labels, which include the unit: 4 KiB, 1 MiB. A label that would overlap another is omitted.
static void draw_labeled_tics(gnuplot_script *script, const results_table *table, double pixels_per_log, double y)
{
    double previous_end = -INFINITY;
    gnuplot_print(script, "set logscale x; unset mxtics; set xtics ()\n");
    FOR_EACH(row, table->rows) {
        const double center = pixels_per_log * log(row->x),
                     half_width = gnuplot_measure_text(plot_small_font, row->label) / 2 + 5;
        if (!(row->x > 0 && center - half_width >= previous_end))
            continue;
        previous_end = center + half_width;
        gnuplot_draw_label(script, plot_small_font, row->label,
                           pool_format("center at first %.15g, screen screen_y(%f)", row->x, y));
        gnuplot_print(script, "set xtics add ('' %.15g)\n", row->x);
    }
}

static void draw_x_axis(gnuplot_script *script, const results_table *table, double width, double bottom)
{
    const double first = table->rows.items[0].x, last = table->rows.items[table->rows.count - 1].x;
    // The fraction of the x range between the frame and the outermost markers.
    constexpr double PADDING = 0.03;
    if (table->is_logarithmic && first > 0) {
        const double factor = pow(last / first, PADDING);
        gnuplot_print(script, "set xrange [%e:%e]\n", first / factor, last * factor);
        draw_labeled_tics(script, table, width / (1 + 2 * PADDING) / log(last / first), bottom + 14);
    } else {
        // The tic step is a power of two, since power-of-two strides cause bank conflicts.
        gnuplot_print(script, "set xrange [%e:%e]; set xtics %e\n", first - PADDING * (last - first),
                      last + PADDING * (last - first), exp2(ceil(log2((last - first) / 8))));
    }
}

static void draw_y_axis(gnuplot_script *script, const plot_chart *chart)
{
    const bool is_logarithmic = chart->max > MAX_LINEAR_RATIO * chart->min;
    gnuplot_draw_text(script, plot_body_font,
                      pool_format("%s%s", chart->unit_label, is_logarithmic ? ", on a log scale" : ""), "left",
                      PLOT_MARGIN, script->y + PLOT_LINE_HEIGHT / 2);
    gnuplot_print(script, "set grid ytics ls 1\n");
    if (is_logarithmic)
        gnuplot_print(script, "set logscale y; set yrange [%e:%e]\n", chart->min / 2, 1.2 * chart->max);
    else
        gnuplot_print(script, "set yrange [0:%e]\n", 1.05 * chart->max);
    // A logarithmic axis of fewer than four decades needs tics between the powers of ten.
    if (is_logarithmic && chart->max < 1e4 * chart->min)
        gnuplot_print(script, "set for [e = %.0f:%.0f] for [m in '2 5'] ytics add (m * 10.0**e)\n",
                      floor(log10(chart->min / 2)), floor(log10(chart->max)));
}

static void draw_series(gnuplot_script *script, const plot_chart *chart, const plot_series *series)
{
    const char *const block = gnuplot_begin_data(script);
    bool has_points = false;
    for (size_t i = 0; i < series->points.count; i++) {
        const plot_point point = series->points.items[i];
        const double x = chart->table->rows.items[i].x;
        has_points |= point.value > 0;
        if (point.value > 0 && !isnan(x))
            fprintf(script->data, "%.15g %g %g %g\n", x, point.value, fmax(point.low, chart->min / 2), point.high);
    }
    fputs("END\n", script->data);
    if (!has_points)
        return;
    LIST_APPEND(script->plot_elements,
                pool_format("%s using 1:3:4 with filledcurves fill transparent solid 0.18 noborder lc rgb '%s', "
                            "'' using 1:2 with linespoints lw 2 dt %s pt %d ps %g lc rgb '%s'",
                            block, series->color, series->column->role == COLUMN_REFERENCE ? "(5,4)" : "solid",
                            series->marker, series->points.count > 24 ? 0.45 : 0.7, series->color));
}

void plot_draw_lines(gnuplot_script *script, const plot_chart *chart)
{
    const double left = PLOT_MARGIN + TICS_WIDTH, right = script->width - 2 * PLOT_MARGIN;
    const double top = script->y + UNIT_HEIGHT, bottom = top + fmin(0.55 * script->width, 290);
    gnuplot_set_frame(script, left, top, right, bottom);
    draw_y_axis(script, chart);
    script->y = bottom + PLOT_AXIS_HEIGHT;
    const char *label = chart->table->axis_label;
    label = pool_format("%.*s", gnuplot_fit_text(plot_body_font, label, script->width), label);
    gnuplot_draw_text(script, plot_body_font, label, "center", (left + right) / 2, script->y - PLOT_LINE_HEIGHT / 2);
    draw_x_axis(script, chart->table, right - left, bottom);
    FOR_EACH(series, chart->series)
        draw_series(script, chart, series);
}
