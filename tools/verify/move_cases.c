#include "verify/move_cases.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/conversion.h"
#include "verify/copy_cases.h"

// Batched and pitched transposes of every shape class. The table in copy_cases.c covers every method.
static const gold_matrices transposes[] = {
    {3, 900, 2, 2, 0, 0},   {3, 50, 13, 7, 0, 0},   {12, 30, 5, 9, 0, 0},   {1, 1, 30011, 3, 0, 0},
    {3, 2, 3, 4999, 0, 0},  {4, 1, 257, 263, 0, 0}, {1, 1, 601, 211, 0, 0}, {2, 5, 70, 90, 0, 0},
    {8, 2, 37, 150, 24, 8}, {3, 1, 300, 70, 1, 2},  {4, 3, 500, 3, 4, 0},   {40, 1, 67, 31, 0, 0},
    {200, 2, 9, 17, 0, 8},  {5, 1, 1, 9001, 0, 0},  {4, 2, 19, 512, 0, 0},  {1, 1, 600, 530, 1518, 40},
    {3, 1, 700, 345, 0, 0},
};

typedef struct {
    const char *name;
    slm_pattern_params params;
    size_t src_stride, dst_stride; // if nonzero, offset j of the operand is j * stride % length
} pattern_row;

static const size_t bgr[] = {2, 1, 0}, fields[] = {0, 5, 3}, stencil[] = {0, 99, 100, 101, 200},
                    repeated[] = {7, 0, 0, 30, 1, 2, 3, 7, 9}, far_apart[] = {3000, 0, 5000, 1000, 4000, 2000};

// Together, these rows cover every code path of the pattern kernels.
static const pattern_row patterns[] = {
    {"rgba-to-bgr", .params = {1, 3, .src = {bgr, 4, 0, false}, .count = 30001}},
    {"pick-fields", .params = {4, 3, .src = {fields, 7, 0, false}, .count = 5003}},
    {"stencil", .params = {8, 5, .src = {stencil, 1, 0, false}, .count = 3001}},
    {"place-fields", .params = {2, 3, .dst = {fields, 7, 0, false}, .count = 5003}},
    {"both-sides", .params = {12, 3, .src = {bgr, 2, 7, false}, .dst = {fields, 6, 0, false}, .count = 2003}},
    {"overlapping", .params = {8, 5, .dst = {stencil, 1, 0, false}, .count = 3001}},
    {"overlapping-wrapped", .params = {40, 3, .dst = {fields, 1, 5, false}, .count = 1201}},
    {"literal-from-slm", .params = {1, 5, .src = {stencil, 3, 7, true}, .count = 1201, .literal = true}},
    {"literal-into-slm",
     .params = {1, 300, .src = {.delta = 3}, .dst = {.wrap = 2, .in_slm = true}, .count = 41, .literal = true}},
    {"literal-gather", .params = {8, 9, .src = {repeated, 11, 0, false}, .count = 503, .literal = true}},
    {"literal-gather-across", .params = {8, 9, .src = {repeated, 1, 0, false}, .count = 503, .literal = true}},
    {"literal-gather-gapped", .params = {2, 9, .src = {repeated, 2, 0, false}, .dst = {.wrap = 503, .in_slm = true},
                                         .count = 503, .literal = true}},
    {"literal-scatter-across", .params = {2, 6, .src = {.wrap = 3, .in_slm = true}, .dst = {far_apart, 1, 0, false},
                                          .count = 999, .literal = true}},
    {"literal-both-across",
     .params = {4, 6, .src = {repeated, 1, 0, false}, .dst = {far_apart, 1, 0, false}, .count = 999, .literal = true}},
    {"literal-atomic",
     .params = {4, 3, .dst = {fields, 7, 0, false}, .count = 1201, .literal = true, .atomic_writes = true}},
    {"literal-atomic-in-slm",
     .params = {4, 3, .dst = {fields, 7, 9, true}, .count = 9, .literal = true, .atomic_writes = true}},
    {"long-gather", .params = {8, 5003, .src.delta = 3, .count = 1}, .src_stride = 1234},
    {"long-both-sides", .params = {6, 1101, .src = {.delta = 9, .wrap = 2}, .dst.delta = 1200, .count = 7}, 367, 100},
    {"long-overlapping", .params = {12, 1100, .dst.delta = 50, .count = 5}, .dst_stride = 14},
    {"long-literal", .params = {8, 2503, .src.delta = 1, .dst.delta = 2503, .count = 5, .literal = true}, 1000, 77},
    {"long-literal-in-slm",
     .params = {1, 2503, .src = {.delta = 2, .wrap = 3, .in_slm = true}, .dst = {.wrap = 3, .in_slm = true},
                .count = 150, .literal = true},
     .src_stride = 1000},
};

typedef struct {
    verify_call call;
    const gold_matrices *transpose;
    const verify_copy_row *copy;
    const pattern_row *pattern;
    const verify_indices *indexed;
    const gold_indexed_view *indexed_view;
} move_data;

static verify_outcome run_pattern(verify_env *env, const pattern_row *row, verify_call call)
{
    slm_pattern_params params = row->params;
    const size_t length = params.length;
    size_t *const offsets = calloc(2 * length, sizeof *offsets);
    if (!offsets)
        return test_buffers_finish(env, &(test_buffers){}, slm_fail_out_of_memory("the pattern offsets"));
    for (size_t j = 0; j < length; j++) {
        offsets[j] = j * row->src_stride % length;
        offsets[length + j] = j * row->dst_stride % length;
    }
    params.src.offsets = row->src_stride ? offsets : params.src.offsets;
    params.dst.offsets = row->dst_stride ? offsets + length : params.dst.offsets;
    const verify_outcome outcome = verify_pattern(env, params, call);
    free(offsets);
    return outcome;
}

static verify_outcome run_case(verify_env *env, const void *case_data)
{
    const move_data *const data = case_data;
    if (data->copy) {
        const gold_views views = verify_get_copy_views(data->copy);
        return verify_copy(env, &views, data->call);
    }
    return data->transpose      ? verify_transpose(env, data->transpose, data->call)
           : data->pattern      ? run_pattern(env, data->pattern, data->call)
           : data->indexed_view ? verify_indexed_view(env, data->indexed_view, data->call)
                                : verify_indexed_move(env, data->indexed, data->call);
}

static void add_call_variants(verify_list *list, const char *name, move_data data)
{
    static const struct {
        const char *name;
        verify_call call;
    } calls[] = {
        {"run", {.on_buffers = false}},
        {"enqueue-shifted", {.on_buffers = true, .src_shift = 8, .dst_shift = 24}},
        {"enqueue-odd-bytes", {.on_buffers = true, .src_shift = 1, .dst_shift = 3}},
        {"run-streamed", {.non_temporal = true}},
        {"enqueue-streamed", {.on_buffers = true, .non_temporal = true}},
        {"enqueue-odd-bytes-streamed", {.on_buffers = true, .src_shift = 1, .dst_shift = 3, .non_temporal = true}}};
    const slm_type op_type = data.indexed        ? data.indexed->params.type
                             : data.indexed_view ? data.indexed_view->params.type
                                                 : SLM_UNTYPED;
    for (slm_strategy strategy = SLM_STRATEGY_REGISTERS; strategy <= SLM_STRATEGY_TILES; strategy++) {
        verify_case new_case = {.run = run_case};
        if (data.copy && slm_conversion_needs_double(&data.copy->views.convert))
            snprintf(new_case.extensions, sizeof new_case.extensions, "cl_khr_fp64");
        if (slm_type_bytes(op_type) == 8)
            snprintf(new_case.extensions, sizeof new_case.extensions, "cl_khr_int64_base_atomics%s",
                     op_type == SLM_DOUBLE ? " cl_khr_fp64" : "");
        snprintf(new_case.batch, sizeof new_case.batch, "%s/%s", name, slm_strategy_name(strategy));
        for (size_t i = 0; i < COUNT_OF(calls); i++) {
            if (calls[i].call.non_temporal && !data.copy &&
                !(data.indexed && data.indexed->params.direction == SLM_GATHER))
                continue;
            if (data.pattern && data.pattern->params.literal &&
                calls[i].call.src_shift % data.pattern->params.elem_bytes)
                continue;
            snprintf(new_case.name, sizeof new_case.name, "%s/%s", new_case.batch, calls[i].name);
            data.call = calls[i].call;
            data.call.strategy = strategy;
            verify_add_case(list, &new_case, &data);
        }
    }
}

void verify_add_move_cases(verify_list *list)
{
    char name[48];
    for (const gold_matrices *m = transposes; m < transposes + COUNT_OF(transposes); m++) {
        snprintf(name, sizeof name, "transpose/%zu-byte/%zux%zux%zu%s", m->elem_bytes, m->batch, m->rows, m->cols,
                 m->src_gap_bytes || m->dst_gap_bytes ? "-pitched" : "");
        add_call_variants(list, name, (move_data){.transpose = m});
    }
    for (const verify_copy_row *row = verify_copy_rows; row->name; row++) {
        const slm_conversion *const convert = &row->views.convert;
        if (convert->dst_type)
            snprintf(name, sizeof name, "convert/%s-to-%s/%s", slm_type_name(convert->src_type),
                     slm_type_name(convert->dst_type), row->name);
        else
            snprintf(name, sizeof name, "copy/%zu-byte/%s", row->views.elem_bytes, row->name);
        add_call_variants(list, name, (move_data){.copy = row});
    }
    for (const pattern_row *row = patterns; row < patterns + COUNT_OF(patterns); row++) {
        snprintf(name, sizeof name, "pattern/%zu-byte/%s", row->params.elem_bytes, row->name);
        add_call_variants(list, name, (move_data){.pattern = row});
    }
    for (const verify_indices *row = verify_indexed_rows; row->count; row++) {
        verify_format_indexed_name(row, name, sizeof name);
        add_call_variants(list, name, (move_data){.indexed = row});
    }
    for (const verify_indexed_view_row *row = verify_indexed_view_rows; row->name; row++) {
        verify_format_indexed_view_name(row, name, sizeof name);
        add_call_variants(list, name, (move_data){.indexed_view = &row->view});
    }
}
