// Formats a comparison of benchmark runs as text and as JSON.
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "results/comparison.h"

// Four runs fit in 120 columns. Further runs are printed in another block.
enum { NAME_WIDTH = 30, VALUE_WIDTH = 9, CELL_WIDTH = 22, HEADING_INDENT = 4, RUNS_PER_BLOCK = 4 };

static void print_changes(const results_comparison *comparison)
{
    if (comparison->changes.count > 0)
        printf("\n%-11s%-30s%-18s%12s%12s%8s%8s\n", "suite", "row", "column", "before", "after", "change", "noise");
    FOR_EACH(change, comparison->changes) {
        printf("%-10s %-29s %-18s%12.1f%12.1f%+7.0f%%%7.0f%%", change->suite, change->row, change->column,
               change->before, change->after, 100 * change->change, 100 * change->noise);
        if (strcmp(change->status, "same") != 0)
            printf("  %s", change->status);
        if (change->reference_column)
            printf("  (%s %+.0f%%)", change->reference_column, 100 * change->reference_change);
        putchar('\n');
    }
}

// Prints at most `max_width` UTF-8 characters, of `text`, and returns their count. printf() would count bytes.
static int print_truncated_text(const char *text, int max_width)
{
    int width = 0;
    for (; *text; text++) {
        const bool starts_character = (*text & 0xC0) != 0x80;
        if (starts_character && width == max_width)
            break;
        width += starts_character;
        putchar((unsigned char)*text < ' ' ? ' ' : *text);
    }
    return width;
}

static void print_block(const results_table *table, size_t first_column, size_t end_column)
{
    int padding = NAME_WIDTH;
    for (size_t i = first_column; i < end_column; i++) {
        printf("%*s", padding + HEADING_INDENT, "");
        padding = CELL_WIDTH - HEADING_INDENT;
        padding -= print_truncated_text(table->columns.items[i].heading, padding);
    }
    putchar('\n');
    FOR_EACH(row, table->rows) {
        // A long label shifts its row to the right, since truncation could make two labels equal.
        padding = NAME_WIDTH - print_truncated_text(row->label, INT_MAX);
        for (size_t i = first_column; i < end_column; i++) {
            const results_cell cell = results_get_cell(row, table->columns.items[i].key);
            const char *const value = isnan(cell.value) ? "-" : pool_format("%.*f", cell.value < 1 ? 2 : 1, cell.value);
            printf("%*s", padding > 0 ? padding : 1, "");
            padding = CELL_WIDTH - printf("%*s", VALUE_WIDTH, value);
            if (cell.annotation)
                padding -= printf(" %s", cell.annotation);
        }
        putchar('\n');
    }
}

static void print_tables(const results_comparison *comparison)
{
    FOR_EACH(table, comparison->tables) {
        printf("\n%s\n%s\n", table->subject, table->title);
        for (size_t first = 0; first < table->columns.count; first += RUNS_PER_BLOCK)
            print_block(table, first, size_min(first + RUNS_PER_BLOCK, table->columns.count));
    }
}

static size_t count_changes(const results_comparison *comparison, const comparison_run *run, const char *status)
{
    size_t count = 0;
    FOR_EACH(change, comparison->changes)
        count += change->run == run && strcmp(change->status, status) == 0;
    return count;
}

void comparison_print(const results_comparison *comparison)
{
    const bool is_pair = comparison->runs.count == 2;
    if (is_pair)
        print_changes(comparison);
    else
        print_tables(comparison);
    if (comparison->exclusions.count > 0)
        puts("\nNot compared:");
    FOR_EACH(exclusion, comparison->exclusions)
        printf("%-10s %-29s %s\n", exclusion->suite, exclusion->row ? exclusion->row : "(every row)",
               exclusion->reason);
    putchar('\n');
    for (size_t i = 1; i < comparison->runs.count; i++) {
        const comparison_run *const run = &comparison->runs.items[i];
        if (!is_pair)
            printf("%s: ", run->label);
        printf("%zu faster, %zu slower, %zu within noise%s", count_changes(comparison, run, "faster"),
               count_changes(comparison, run, "slower"), count_changes(comparison, run, "same"), is_pair ? ", " : "\n");
    }
    printf("%zu not compared\n", comparison->exclusions.count);
}

json_t *comparison_serialize(const results_comparison *comparison)
{
    json_t *const changes = json_array(), *const exclusions = json_array();
    FOR_EACH(change, comparison->changes) {
        json_t *const object = json_pack("{s:s, s:s, s:s, s:s, s:s, s:f, s:f, s:f, s:f, s:s}", "suite", change->suite,
                                         "name", change->row, "base", change->base->label, "run", change->run->label,
                                         "column", change->column, "before", change->before, "after", change->after,
                                         "change", change->change, "noise", change->noise, "verdict", change->status);
        if (change->reference_column)
            json_object_set_new(
                object, "reference",
                json_pack("{s:s, s:f}", "column", change->reference_column, "change", change->reference_change));
        json_array_append_new(changes, object);
    }
    FOR_EACH(exclusion, comparison->exclusions)
        json_array_append_new(exclusions, json_pack("{s:s, s:s*, s:s}", "suite", exclusion->suite, "name",
                                                    exclusion->row, "reason", exclusion->reason));
    return json_pack("{s:o, s:o}", "changes", changes, "not_compared", exclusions);
}
