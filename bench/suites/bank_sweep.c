#include "bench/suites/bank_sweep.h"

#include "bench/bench.h"
#include "runtime/error.h"

enum { UNPADDED, PADDED, SHIFTED, SERIES = SHIFTED + BANK_SHIFT_COUNT };

static const results_column columns[SERIES + 1] = {{"plain_gbps", "plain", COLUMN_SPEED},
                                                   {"padded_gbps", "padded 4 B", COLUMN_SPEED},
                                                   {"shifted_4_gbps", "shifted 4 B", COLUMN_SPEED},
                                                   {"shifted_8_gbps", "shifted 8 B", COLUMN_SPEED}};

slm_status run_banks_suite(bench_t *bench, const char *name)
{
    recorder_begin_table(&bench->recorder, name, "GB/s of gathers from SLM, by stride", columns);
    recorder_set_axis(&bench->recorder, "stride between work-items", true);
    for (size_t point = 0; point < BANK_SWEEP_POINTS; point++) {
        const size_t stride_words = (size_t)1 << point, stride_bytes = stride_words * BANK_WORD_BYTES;
        double speeds[SERIES], relative_iqrs[SERIES];
        for (size_t i = 0; i < SERIES; i++)
            SLM_TRY(local_memory_time_gather(bench, stride_words + (i == PADDED),
                                             i >= SHIFTED ? (size_t)1 << (i - SHIFTED) : 0, &speeds[i],
                                             &relative_iqrs[i]));
        recorder_add_detailed_row(&bench->recorder, pool_format("%zu B", stride_bytes), speeds,
                                  (row_details){.x = (double)stride_bytes, .relative_iqrs = relative_iqrs});
    }
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}

bool bank_sweep_read(const results_table *table, bank_point sweep[BANK_SWEEP_POINTS])
{
    if (!table || table->rows.count < BANK_SWEEP_POINTS)
        return false;
    bool complete = true;
    for (size_t point = 0; point < BANK_SWEEP_POINTS; point++) {
        double speeds[SERIES];
        for (size_t i = 0; i < SERIES; i++) {
            speeds[i] = results_get_cell(&table->rows.items[point], columns[i].key).value;
            complete &= speeds[i] > 0;
        }
        sweep[point] = (bank_point){speeds[UNPADDED], speeds[PADDED], {speeds[SHIFTED], speeds[SHIFTED + 1]}};
    }
    return complete;
}
