// Indexed gathers and scatters of 4-byte elements compared with Boost.Compute, and random gathers by table size.
#include "bench/suites/indexed.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "bench/peers/peers.h"
#include "runtime/context.h"
#include "runtime/error.h"

typedef enum { RANDOM, SORTED, CLUSTERED, ORDERS } index_order;
enum { CLUSTER_INDICES = 64, CLUSTER_WIDTH = 256 };

slm_status bench_move_allocate(const bench_buffers *buffers, size_t count, bench_move *move)
{
    *move = (bench_move){.call = {.dst = buffers->dst, .src = buffers->src, .count = count},
                         .indices = calloc(count, sizeof(cl_uint))};
    return move->indices ? slm_mem_create(buffers->bench->context, CL_MEM_READ_ONLY, count * sizeof(cl_uint), nullptr,
                                          &move->call.indices)
                         : slm_fail_out_of_memory("the indices");
}

void bench_move_free(bench_move *move)
{
    slm_mem_release(move->call.indices);
    free(move->indices);
}

static slm_status enqueue_slm_move(const bench_workload *workload, cl_event *event)
{
    const bench_move *const move = workload->user_data;
    slm_indexed_buffers call = move->call;
    call.event = event;
    slm_pending *pending = nullptr;
    SLM_TRY(move->layout ? slm_indexed_enqueue_strided(move->indexed, move->layout, &call, &pending)
                         : slm_indexed_enqueue(move->indexed, &call, &pending));
    return slm_indexed_wait(pending, nullptr);
}

bench_workload bench_move_make_workload(bench_buffers *buffers, const bench_move *move, size_t bytes)
{
    return (bench_workload){.name = "the indexed move",
                            .buffers = buffers,
                            .expected = buffers->expected,
                            .enqueue = enqueue_slm_move,
                            .user_data = move,
                            .bytes = bytes};
}

json_t *bench_describe_gather(const bench_move *move, size_t elem_bytes)
{
    return json_pack("{s:{s:I, s:I, s:I}}", "gather", "elem_bytes", (json_int_t)elem_bytes, "count",
                     (json_int_t)move->call.count, "table_count", (json_int_t)move->call.table_count);
}

slm_status bench_compare_rates(bench_t *bench, const char *name, bench_candidate candidates[2], size_t elem_count)
{
    SLM_TRY(bench_measure_candidates(&bench->recorder, candidates, 2, bench->rounds));
    const double millions = 1e-6 * (double)elem_count, first = candidates[0].seconds, second = candidates[1].seconds;
    recorder_add_row(&bench->recorder, name, (double[]){millions / first, millions / second, second / first});
    return SLM_OK;
}

static void generate_indices(gold_random *random, index_order order, const bench_move *move)
{
    const size_t count = move->call.count, table = move->call.table_count, width = size_min(CLUSTER_WIDTH, table);
    for (size_t i = 0, cluster = 0; i < count; i++) {
        const uint64_t bits = gold_generate_bits(random) >> 32;
        if (i % CLUSTER_INDICES == 0)
            cluster = gold_generate_in_range(random, 0, table - width);
        move->indices[i] = (cl_uint)(order == RANDOM   ? bits * table >> 32
                                     : order == SORTED ? (i * table + (bits * table >> 32)) / count
                                                       : cluster + (bits * width >> 32));
    }
}

// Returns a distinct value for each `index`, so a scatter's result does not depend on the order of colliding stores.
static cl_uint compute_table_value(size_t index)
{
    return (cl_uint)(index * 2654435761U + 1);
}

static slm_status prepare_operands(bench_buffers *buffers, const bench_move *move, bool scatter)
{
    cl_uint *const list = (cl_uint *)(scatter ? buffers->input : buffers->expected);
    cl_uint *const table = (cl_uint *)(scatter ? buffers->expected : buffers->input);
    for (size_t index = 0; index < move->call.table_count; index++)
        table[index] = scatter ? BENCH_POISON * 0x01010101U : compute_table_value(index);
    for (size_t i = 0; i < move->call.count; i++) {
        list[i] = compute_table_value(move->indices[i]);
        if (scatter)
            table[move->indices[i]] = list[i];
    }
    SLM_TRY(bench_buffers_upload(buffers, buffers->src, buffers->input,
                                 (scatter ? move->call.count : move->call.table_count) * sizeof(cl_uint)));
    return bench_buffers_upload(buffers, move->call.indices, move->indices, move->call.count * sizeof(cl_uint));
}

static slm_status enqueue_peer_move(const bench_workload *workload, [[maybe_unused]] cl_event *event)
{
    const bench_move *const move = workload->user_data;
    return indexed_peer(workload_get_queue(workload), move->direction, &move->call);
}

static slm_status measure_move(bench_buffers *buffers, bench_move *move, index_order order)
{
    static const char *const order_names[ORDERS] = {"random", "sorted", "clustered"};
    const bool scatter = move->direction == SLM_SCATTER;
    generate_indices(&buffers->bench->random, order, move);
    SLM_TRY(prepare_operands(buffers, move, scatter));
    bench_workload slm_workload = bench_move_make_workload(
        buffers, move, (scatter ? move->call.table_count : move->call.count) * sizeof(cl_uint));
    bench_workload peer = slm_workload;
    peer.name = "Boost.Compute";
    peer.enqueue = enqueue_peer_move;
    bench_candidate candidates[] = {{.run = workload_time_on_host, .workload = &slm_workload},
                                    {.run = indexed_peer ? workload_time_on_host : nullptr, .workload = &peer}};
    const char *const name = pool_format("%s %s %zu KiB", scatter ? "scatter" : "gather", order_names[order],
                                         move->call.table_count * sizeof(cl_uint) / KIB(1));
    return bench_compare_rates(buffers->bench, name, candidates, move->call.count);
}

static slm_status measure_direction(bench_buffers *buffers, bench_move *move)
{
    const slm_indexed_params params = {
        .direction = move->direction, .elem_bytes = sizeof(cl_uint), .strategy = buffers->bench->strategy};
    slm_status status = slm_indexed_create(buffers->bench->context, &params, &move->indexed);
    for (size_t table_bytes = KIB(4); table_bytes <= buffers->capacity && status == SLM_OK; table_bytes *= 64) {
        move->call.table_count = table_bytes / sizeof(cl_uint);
        for (index_order order = 0; order < ORDERS && status == SLM_OK; order++)
            status = measure_move(buffers, move, order);
    }
    slm_indexed_destroy(move->indexed);
    return status;
}

slm_status run_indexed_suite(bench_t *bench, const char *name)
{
    results_column columns[] = {{"millions_per_s", "slm", COLUMN_SPEED},
                                {"boost_millions_per_s", "Boost", COLUMN_REFERENCE},
                                {"slm_over_boost", "slm/Boost", COLUMN_RATIO},
                                {0}};
    if (!indexed_peer)
        columns[1].key = nullptr;
    // Table sizes range up to four times bench->bytes, with a maximum of 1 GiB.
    const size_t bytes = size_max(size_min(bench->bytes, MIB(1024)), KIB(4));
    bench_buffers buffers;
    bench_move move = {};
    slm_status status = bench_buffers_create(
        bench,
        size_max(bytes, size_min(size_min(4 * bytes, MIB(1024)), slm_context_device(bench->context)->max_buffer_bytes)),
        &buffers);
    if (status == SLM_OK)
        status = bench_move_allocate(&buffers, bytes / sizeof(cl_uint), &move);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, name,
                             "millions of 4-byte elements a second, by order of the indices and size of the table",
                             columns);
    for (move.direction = SLM_GATHER; move.direction <= SLM_SCATTER && status == SLM_OK; move.direction++)
        status = measure_direction(&buffers, &move);
    bench_move_free(&move);
    return bench_finish_table(&buffers, status);
}

static slm_status sweep_table_sizes(bench_buffers *buffers, bench_move *move, const char *name)
{
    static const results_column columns[] = {{"millions_per_s", "gather", COLUMN_SPEED}, {}};
    bench_t *const bench = buffers->bench;
    recorder_begin_table(&bench->recorder, name, "millions of 4-byte elements gathered a second, at random", columns);
    recorder_set_axis(&bench->recorder, "size of the table", true);
    for (size_t table_bytes = KIB(4); table_bytes <= buffers->capacity; table_bytes *= 4) {
        move->call.table_count = table_bytes / sizeof(cl_uint);
        generate_indices(&bench->random, RANDOM, move);
        SLM_TRY(prepare_operands(buffers, move, false));
        bench_workload workload = bench_move_make_workload(buffers, move, move->call.count * sizeof(cl_uint));
        bench_candidate candidate = {.run = workload_time_on_device, .workload = &workload};
        SLM_TRY(bench_measure_candidates(&bench->recorder, &candidate, 1, bench->rounds));
        recorder_add_size_row(&bench->recorder, table_bytes,
                              (double[]){1e-6 * (double)move->call.count / candidate.seconds}, nullptr);
    }
    return SLM_OK;
}

slm_status run_gathers_suite(bench_t *bench, const char *name)
{
    const slm_indexed_params params = {
        .direction = SLM_GATHER, .elem_bytes = sizeof(cl_uint), .strategy = bench->strategy};
    // A cache miss costs a CPU about 100 times more than a GPU, so fewer indices are sufficient.
    const size_t list_bytes = size_max(bench->bytes / (bench->context->traits.runs_waves ? 1 : 4), KIB(4));
    bench_buffers buffers;
    bench_move move = {};
    slm_status status = bench_buffers_create(bench, size_max(bench_get_max_sweep_bytes(bench), list_bytes), &buffers);
    if (status == SLM_OK)
        status = bench_move_allocate(&buffers, list_bytes / sizeof(cl_uint), &move);
    if (status == SLM_OK)
        status = slm_indexed_create(bench->context, &params, &move.indexed);
    if (status == SLM_OK)
        status = sweep_table_sizes(&buffers, &move, name);
    slm_indexed_destroy(move.indexed);
    bench_move_free(&move);
    return bench_finish_table(&buffers, status);
}
