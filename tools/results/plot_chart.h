// The series that a plot extracts from a table, and the functions that draw them as bars or lines.
#pragma once

#include "results/gnuplot.h"

constexpr double PLOT_MARGIN = 12;
constexpr double PLOT_LINE_HEIGHT = 18;
constexpr double PLOT_AXIS_HEIGHT = 46; // the height in pixels of the tics and the label below the frame

static const gnuplot_font plot_body_font = {13, "#222222", false}, plot_small_font = {11, "#5A5A5A", false};

// A median and its interquartile range. `value`, `low` and `high` are NAN if the row has no result.
typedef struct {
    double value, low, high;
} plot_point;

typedef struct {
    const results_column *column;
    const char *color;
    int marker;              // gnuplot's point type
    LIST(plot_point) points; // one point for each row of the table
} plot_series;

typedef struct {
    const results_table *table;
    LIST(plot_series) series;
    const char *unit_label;
    double min, max; // bounds of the positive values, `max` including part of the IQR; NAN if no value is positive
    bool is_sweep, has_ranges, repeats_colors;
} plot_chart;

plot_chart plot_create_chart(const results_table *table);

// plot_draw_bars() and plot_draw_lines() draw `chart` at `script->y`, and advance `script->y` past the chart.
void plot_draw_bars(gnuplot_script *script, const plot_chart *chart);
void plot_draw_lines(gnuplot_script *script, const plot_chart *chart);
