#include "bench/suites/sectors.h"

#include <stdio.h>

#include "base/error.h"
#include "base/sizes.h"
#include "bench/views.h"
#include "model/banks.h"
#include "plan/indexed/indexed.h"
#include "plan/pattern/pattern_config.h"
#include "runtime/context.h"
#include "verify/move_cases.h"

enum { SAMPLED_WAVES = 48, RANDOM_TABLE_ELEMS = 1 << 24 };

static const results_column columns[] = {{"loaded_sectors", "loaded", COLUMN_DETAIL},
                                         {"stored_sectors", "stored", COLUMN_DETAIL},
                                         {"partial_sectors", "partial", COLUMN_DETAIL},
                                         {}};

static void begin_sector_table(bench_t *bench, const char *subject, const char *scope)
{
    char suite[64], title[160];
    snprintf(suite, sizeof suite, "sectors of %s", subject);
    snprintf(title, sizeof title, "32-byte sectors for each 128 bytes stored, counted for each %s, on %s", scope,
             bench->context->traits.target.name);
    recorder_begin_table(&bench->recorder, suite, title, columns);
}

// Records the row `name`. `counts` is in sectors per byte, and is scaled to sectors per GPU_LINE_BYTES.
static void add_sector_row(bench_t *bench, const char *name, slm_sector_counts counts)
{
    const double values[] = {counts.loaded * (double)GPU_LINE_BYTES, counts.stored * (double)GPU_LINE_BYTES,
                             counts.partial * (double)GPU_LINE_BYTES};
    recorder_add_row(&bench->recorder, name, values);
}

static slm_status count_view_sectors(const slm_traits *device, const gold_views *views, slm_sector_counts *counts)
{
    const slm_copy_params params = verify_make_copy_params(views);
    slm_problem problem;
    SLM_TRY(slm_problem_init_copy(&params, &problem));
    const slm_method *const method = slm_method_choose(device, &problem, SLM_STRATEGY_TILES, nullptr);
    slm_method_config config;
    const slm_status status = slm_method_configure_kernel(method, device, &problem, SLM_STRATEGY_TILES, 0, &config);
    slm_kernel_config_release(&config.kernel_config);
    *counts = config.sectors;
    return status;
}

static slm_status record_view_sectors(bench_t *bench, const char *subject, const view_family *families,
                                      size_t family_count)
{
    const size_t elem_bytes = bench->matrix.elem_bytes, bytes = size_max(bench->bytes, 4 * size_max(elem_bytes, 8));
    slm_sector_counts sum = {};
    double row_count = 0;
    begin_sector_table(bench, subject, "work-group");
    for (const view_family *family = families; family < families + family_count; family++) {
        for (size_t i = 0; i < family->count; i++) {
            const named_views row = family->make(i, bytes, elem_bytes, &bench->random);
            slm_sector_counts counts;
            SLM_TRY(count_view_sectors(&bench->context->traits, &row.views, &counts));
            add_sector_row(bench, row.name, counts);
            sum = (slm_sector_counts){sum.loaded + counts.loaded, sum.stored + counts.stored,
                                      sum.partial + counts.partial};
            row_count++;
        }
    }
    add_sector_row(bench, "arithmetic mean",
                   (slm_sector_counts){sum.loaded / row_count, sum.stored / row_count, sum.partial / row_count});
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}

// An indexed move, or a literal pattern as Spatter runs it, with one dense and one sparse operand. Consecutive
// work-items access consecutive addresses of the dense operand.
typedef struct {
    const char *name;
    size_t elem_bytes;
    size_t length; // number of offsets in `sparse`; 0 for random indices
    slm_pattern sparse;
    slm_direction direction;
} sparse_move;

// Returns the byte offset in the sparse operand that corresponds to byte `offset` of the dense operand.
static size_t get_sparse_offset(const sparse_move *move, size_t offset)
{
    const size_t element = offset / move->elem_bytes;
    gold_random random = element;
    const size_t index =
        move->length ? move->sparse.offsets[element % move->length] + element / move->length * move->sparse.delta
                     : gold_generate_in_range(&random, 0, RANDOM_TABLE_ELEMS - 1);
    return index * move->elem_bytes + offset % move->elem_bytes;
}

// Adds the sector counts of one wave instruction to sum->stored and sum->partial. No access at `offsets` spans sectors.
static void add_instruction_sectors(const size_t *offsets, size_t lane_count, size_t access_bytes,
                                    slm_sector_counts *sum)
{
    for (size_t lane = 0; lane < lane_count; lane++) {
        uint64_t covered_bytes = 0;
        bool is_first = true;
        for (size_t other = 0; other < lane_count; other++) {
            if (offsets[other] / SECTOR_BYTES != offsets[lane] / SECTOR_BYTES)
                continue;
            is_first &= other >= lane;
            covered_bytes |= ((UINT64_C(1) << access_bytes) - 1) << offsets[other] % SECTOR_BYTES;
        }
        sum->stored += is_first;
        sum->partial += is_first && covered_bytes != UINT32_MAX;
    }
}

// Each work-item accesses `item_bytes` bytes of the dense operand, in accesses of `access_bytes` bytes.
static slm_sector_counts count_operand_sectors(const sparse_move *move, bool is_sparse, size_t lane_count,
                                               size_t item_bytes, size_t access_bytes)
{
    slm_sector_counts sum = {};
    for (size_t wave = 0; wave < SAMPLED_WAVES; wave++) {
        for (size_t start = 0; start < item_bytes; start += access_bytes) {
            size_t offsets[SLM_MAX_WAVE_LANES];
            for (size_t lane = 0; lane < lane_count; lane++) {
                const size_t offset = (wave * lane_count + lane) * item_bytes + start;
                offsets[lane] = is_sparse ? get_sparse_offset(move, offset) : offset;
            }
            add_instruction_sectors(offsets, lane_count, access_bytes, &sum);
        }
    }
    const double bytes = (double)(SAMPLED_WAVES * lane_count * item_bytes);
    return (slm_sector_counts){.stored = sum.stored / bytes, .partial = sum.partial / bytes};
}

// Counts the sectors of `move`, with the access widths of the kernel that the planner configures for `device`.
static slm_status count_move_sectors(const slm_traits *device, const sparse_move *move, slm_sector_counts *counts)
{
    const bool is_gather = move->direction == SLM_GATHER;
    slm_kernel_config config;
    slm_status status = SLM_OK;
    if (move->length) {
        slm_pattern_params params = {
            .elem_bytes = move->elem_bytes, .length = move->length, .strategy = SLM_STRATEGY_TILES, .literal = true};
        *(is_gather ? &params.src : &params.dst) = move->sparse;
        status = slm_pattern_configure_kernel(device, &params, false, 0, &config);
    } else {
        const slm_indexed_params params = {.direction = move->direction,
                                           .elem_bytes = move->elem_bytes,
                                           .index_bytes = sizeof(cl_uint),
                                           .strategy = SLM_STRATEGY_TILES};
        slm_indexed_configure_kernel(device, &params, 0, &config, (const char *[SLM_INDEXED_KERNEL_COUNT]){});
    }
    slm_kernel_config_release(&config);
    SLM_TRY(status);

    const size_t step_bytes =
        slm_kernel_config_get_define(&config, "STEP") * size_max(move->length, 1) * move->elem_bytes;
    const bool gathers_vectors = is_gather && !move->length && move->elem_bytes % VECTOR_BYTES == 0;
    const size_t unit_bytes = gathers_vectors ? VECTOR_BYTES : slm_kernel_config_get_define(&config, "UNIT_BYTES");
    const size_t item_bytes = size_max(step_bytes, unit_bytes), lane_count = device->target.banks.wave_lanes;
    const size_t dense_bytes = step_bytes ? VECTOR_BYTES : unit_bytes;
    const slm_sector_counts sparse = count_operand_sectors(move, true, lane_count, item_bytes, unit_bytes);
    const slm_sector_counts dense = count_operand_sectors(move, false, lane_count, item_bytes, dense_bytes);
    *counts = is_gather ? dense : sparse;
    counts->loaded = (is_gather ? sparse : dense).stored;
    return SLM_OK;
}

static slm_status record_move_sectors(bench_t *bench)
{
    static const size_t stride_1[] = {0, 1, 2, 3, 4, 5, 6, 7}, stride_4[] = {0, 4, 8, 12, 16, 20, 24, 28};
    static const sparse_move moves[] = {
        {"1B random", .elem_bytes = 1},
        {"4B random", .elem_bytes = 4},
        {"8B random", .elem_bytes = 8},
        {"12B random", .elem_bytes = 12},
        {"256B random", .elem_bytes = 256},
        {"Spatter UNIFORM:8:1", .elem_bytes = 8, .length = 8, .sparse = {.offsets = stride_1, .delta = 8}},
        {"Spatter UNIFORM:8:4:NR", .elem_bytes = 8, .length = 8, .sparse = {.offsets = stride_4, .delta = 32}},
    };
    begin_sector_table(bench, "indexed moves and patterns", "instruction of a wave");
    for (size_t i = 0; i < 2 * COUNT_OF(moves); i++) {
        sparse_move move = moves[i / 2];
        move.direction = i % 2 ? SLM_SCATTER : SLM_GATHER;
        char name[64];
        snprintf(name, sizeof name, "%s %s", move.name, i % 2 ? "scatter" : "gather");
        slm_sector_counts counts;
        SLM_TRY(count_move_sectors(&bench->context->traits, &move, &counts));
        add_sector_row(bench, name, counts);
    }
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}

slm_status record_sector_tables(bench_t *bench)
{
    SLM_TRY(record_view_sectors(bench, "permutations", view_families, VIEW_FAMILY_COUNT));
    SLM_TRY(record_view_sectors(bench, "conversions", &converted_views, 1));
    return record_move_sectors(bench);
}
