// Tests the recorder of benchmark tables.
#include <math.h>

#include "results/recorder.h"
#include "support.h"

static void count_call(void *count)
{
    ++*(int *)count;
}

// `slm bench --save` rewrites its file on each on_change call, so a row must cause only one call.
TEST(test_complete_row_is_one_change)
{
    static const results_column columns[] = {{"plan_gbps", "plan", COLUMN_SPEED}, {"ratio", "ratio", COLUMN_RATIO}, {}};
    int change_count = 0;
    results_recorder recorder = {.tables = json_array(), .on_change = count_call, .context = &change_count};
    recorder_begin_table(&recorder, "suite", "title", columns);
    recorder_add_size_row(&recorder, 4096, (double[]){10, 2}, (double[]){0.25, NAN});
    assert_int_equal(change_count, 1);
    recorder_add_row(&recorder, "unsupported", (double[]){NAN, 8});
    recorder_end_table(&recorder);
    assert_int_equal(change_count, 3);

    const results_table table = results_parse_table(recorder.table);
    const results_row *const rows = table.rows.items;
    assert_string_equal(rows[0].name, "4 KiB");
    assert_true(rows[0].x == 4096 && results_get_cell(&rows[0], "plan_gbps").relative_iqr == 0.25);
    assert_true(isnan(results_get_cell(&rows[1], "plan_gbps").value));
    assert_true(fabs(results_get_cell(&table.geometric_mean, "ratio").value - 4) < 1e-12);
    json_decref(recorder.tables);
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
