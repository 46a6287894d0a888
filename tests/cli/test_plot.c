// Tests plots, both as inline SVG elements and as the output file of --plot.
#include <math.h>

#include "results/plot_chart.h"
#include "support.h"

#define COMPARE \
    "slm compare \"$TOP/tests/saved_runs/bench_format_1.json\" \"$TOP/tests/saved_runs/bench_format_1.json\" "
#define COLUMNS                                                              \
    "'columns': [{'key': 'plan_gbps', 'heading': 'plan', 'role': 'speed'}, " \
    "{'key': 'copy_gbps', 'heading': 'copy', 'role': 'reference'}]"
#define SWEEP COLUMNS ", 'axis': {'label': 'bytes', 'logarithmic': true}"

static const char png_signature[] = "\x89PNG\r\n\x1A\n";

// Builds a JSON table. Single quotes in `members` and `rows` are converted to double quotes.
static json_t *create_table(const char *members, const char *rows)
{
    char text[1000];
    snprintf(text, sizeof text, "{'suite': 'the suite', 'title': 'the title', %s, 'rows': [%s]}", members, rows);
    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    json_t *const table = json_loads(text, 0, nullptr);
    assert_non_null(table);
    return table;
}

static json_t *create_sweep(void)
{
    return create_table(SWEEP, "{'name': '4 KiB', 'x': 4096, 'plan_gbps': 1, 'copy_gbps': 2, 'spread': 0.2}, "
                               "{'name': '1 MiB', 'x': 1048576, 'plan_gbps': 70, 'copy_gbps': 90, 'spread': 0.1}");
}

static slm_status render_png(const json_t *tables, const char *caption, int width, plot_image *image)
{
    plot_params params = {.caption = caption, .format = PLOT_PNG, .width = width};
    for (size_t i = 0; i < json_array_size(tables); i++)
        LIST_APPEND(params.tables, results_parse_table(json_array_get(tables, i)));
    return plot_render_image(&params, image);
}

// Writes page.xml with a plot of each table, and returns the page's text content. Releases `tables`.
static const char *save_page(json_t *tables)
{
    FILE *const page = fopen("page.xml", "w");
    fputs("<body xmlns:xlink='http://www.w3.org/1999/xlink'>", page);
    const json_t *table;
    size_t i;
    json_array_foreach(tables, i, table) {
        char id[32], *svg = nullptr;
        snprintf(id, sizeof id, "plot-%zu", i);
        assert_ok(plot_render_inline_svg(results_parse_table(table), id, PLOT_NARROW, &svg));
        assert_null(strstr(svg, "http"));
        fputs(svg, page);
        free(svg);
    }
    fputs("</body>", page);
    fclose(page);
    json_decref(tables);
    return assert_shell(0, "", "xmllint --nonet --xpath 'string(/)' page.xml >text && tr -s '\\t\\n' '|' <text");
}

static void assert_node_count(const char *nodes, const char *comparison)
{
    assert_shell(0, "true", "xmllint --nonet --xpath 'count(%s) %s' page.xml", nodes, comparison);
}

TEST(test_inline_plots_have_labels_and_unique_ids)
{
    const char *const text = save_page(json_pack(
        "[o, o]", create_sweep(), create_table(COLUMNS, "{'name': 'a row', 'plan_gbps': 12.34, 'spread': 0.1}")));
    static const char *const labels[] = {
        "|the suite|", "|the title|", "|plan|",      "|copy|",       "|bytes|",
        "|4 KiB|",     "|1 MiB|",     "log scale",   "Bands: ",      "|GB/s (more is faster)|",
        "|a row|",     "|12.3|",      "|no result|", "Black lines: "};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        assert_contains(text, labels[i]);
    assert_node_count("/body/svg[@viewBox]", "= 2");
    assert_node_count("//script | //title | //*[@id = preceding::*/@id]", "= 0");
    // Each marker is a <use> element that references a shape in the same plot.
    assert_node_count("//use", "> 0");
    assert_node_count("//use[not(substring(@*[local-name() = \"href\"], 2) = ancestor::svg//@id)]", "= 0");
}

TEST(test_range_width_equals_the_iqr)
{
    json_t *const json =
        create_table(COLUMNS, "{'plan_gbps': 10, 'spread': 0.2}, {'plan_gbps': 10, 'spread': 5}, "
                              "{'plan_gbps': 10, 'spread': 5, 'spreads': {'plan_gbps': 0.1}}, {'plan_gbps': 10}");
    const results_table table = results_parse_table(json);
    const plot_chart chart = plot_create_chart(&table);
    const double widths[] = {2, 50, 1, 0};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        const plot_point point = chart.series.items[0].points.items[i];
        assert_true(0 < point.low && point.low <= 10 && 10 <= point.high);
        assert_true(fabs(point.high - point.low - widths[i]) < 1e-9);
    }
    json_decref(json);
}

TEST(test_degenerate_tables_render)
{
    static const char *const tables[][2] = {
        {COLUMNS, ""},
        {COLUMNS, "{'name': 'skipped'}, {'name': 'zero', 'plan_gbps': 0}"},
        {"'columns': []", "{'name': 'no columns'}"},
        {"'columns': [{'key': 'a_over_b', 'role': 'ratio'}]", "{'a_over_b': 1e-9}"},
        {SWEEP, "{'name': 'one point', 'x': 4096, 'plan_gbps': 1}"},
        {SWEEP, "{'x': 1}, {'x': 2}"},
        {SWEEP, "{'x': 1, 'copy_gbps': 1}, {'copy_gbps': 1}, {'x': 4, 'copy_gbps': 1}"},
        {SWEEP, "{'x': 0, 'plan_gbps': 1}, {'x': 4}"},
    };
    json_t *const all = json_array();
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        json_array_append_new(all, create_table(tables[i][0], tables[i][1]));
    assert_contains(save_page(all), "|one point|");
}

TEST(test_labels_are_escaped)
{
    const char *const name = "''\"`touch ran`</text><script>&lt;\\U+41 id='x\\";
    json_t *const table = create_sweep(), *const bars = create_table(COLUMNS, "{'plan_gbps': 1}");
    json_object_set_new(table, "title", json_sprintf("1%s", name));
    json_object_set_new(json_array_get(json_object_get(table, "columns"), 0), "heading", json_sprintf("2%s", name));
    json_object_set_new(json_object_get(table, "axis"), "label", json_sprintf("3%s", name));
    json_object_set_new(json_array_get(json_object_get(bars, "rows"), 0), "name", json_sprintf("4%s", name));
    json_t *const tables = json_pack("[o, o]", table, bars);
    plot_image image;
    assert_ok(render_png(tables, name, PLOT_NARROW, &image));
    free(image.data);
    const char *const text = save_page(tables);
    for (int i = 1; i <= 4; i++) {
        char label[100];
        snprintf(label, sizeof label, "|%d%s|", i, name);
        assert_contains(text, label);
    }
    assert_shell(1, "", "test -e ran");
}

static plot_image render_caption(const char *caption)
{
    json_t *const tables = json_pack("[o]", create_sweep());
    plot_image image;
    assert_ok(render_png(tables, caption, PLOT_NARROW, &image));
    json_decref(tables);
    return image;
}

TEST(test_missing_glyph_renders_as_question_mark)
{
    skip_unless_installed("fc-list");
    // U+D0000 is unassigned.
    const plot_image unassigned = render_caption("é\U000D0000"), substituted = render_caption("é?"),
                     two_marks = render_caption("??");
    assert_int_equal(unassigned.bytes, substituted.bytes);
    assert_memory_equal(unassigned.data, substituted.data, substituted.bytes);
    assert_true(two_marks.bytes != substituted.bytes ||
                memcmp(two_marks.data, substituted.data, substituted.bytes) != 0);
    free(unassigned.data);
    free(substituted.data);
    free(two_marks.data);
}

static void assert_png(const char *path)
{
    size_t bytes = 0;
    char *const data = read_file(path, &bytes);
    assert_true(bytes > 1000);
    assert_memory_equal(data, png_signature, strlen(png_signature));
    assert_memory_equal(data + bytes - 8, "IEND", 4);
    free(data);
}

TEST(test_extension_selects_the_format)
{
    assert_shell(0, "", "slm bench launch --rounds 1 --plot bench.png && slm spatter -r 1 -p 1 --plot spatter.Png");
    assert_shell(0, "",
                 COMPARE "--plot compare.PNG && " COMPARE "--plot a.png.SVG && xmllint --nonet --noout a.png.SVG");
    assert_png("bench.png");
    assert_png("spatter.Png");
    assert_png("compare.PNG");
}

TEST(test_invalid_plot_is_rejected_before_measuring)
{
    static const char *const commands[] = {"bench launch --device none", "spatter -p 1 --device none", "compare none"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_shell(2, "must end in .svg or .png", "slm %s --plot a.pdf", commands[i]);
        assert_shell(2, "must end in .svg or .png", "slm %s --plot png", commands[i]);
        assert_shell(2, "'nowhere/a.png'", "slm %s --plot nowhere/a.png", commands[i]);
        assert_shell(2, "gnuplot is not installed", "slm=$(command -v slm); PATH=/nonexistent $slm %s --plot a.png",
                     commands[i]);
    }
}

TEST(test_failed_plot_preserves_results_and_file)
{
    // This mock gnuplot lists only the svg terminal, and fails on every script.
    const char gnuplot[] = "#!/bin/sh\necho svg\ntest \"$2\" = -e\n";
    assert_shell(0, "", "mkdir bin && echo old >existing.svg");
    write_text_file("bin/gnuplot", gnuplot);
    assert_shell(2, "lacks the terminal pngcairo",
                 "chmod +x bin/gnuplot && PATH=$PWD/bin:$PATH " COMPARE "--plot a.png");
    assert_shell(2, "gnuplot failed",
                 "PATH=$PWD/bin:$PATH slm bench launch --rounds 1 --json --plot existing.svg >run.json");
    assert_shell(0, "old", "slm compare run.json run.json && cat existing.svg");
}

TEST(test_png_above_height_limit_is_rejected)
{
    json_t *const table = create_table(COLUMNS, ""), *const tables = json_pack("[o]", table);
    for (int i = 0; i < 2000; i++)
        json_array_append_new(json_object_get(table, "rows"), json_pack("{s:i}", "plan_gbps", i));
    plot_image image;
    assert_status(render_png(tables, nullptr, PLOT_WIDE, &image), SLM_ERR_LIMIT, "an SVG has no limit");
    json_decref(tables);
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
