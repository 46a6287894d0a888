// Compares transposes of every shape class with the copy baseline and the peer libraries.
#include <math.h>

#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/peers/peers.h"
#include "bench/shapes.h"
#include "runtime/error.h"

enum { PLAN, PEERS = 1 + BASELINE_CANDIDATE_COUNT, CANDIDATE_COUNT = PEERS + MAX_TRANSPOSE_PEERS };
typedef enum { TINY, SMALL, TALL, WIDE, SQUARE, PRIME, CLASSES } shape_class;

static const char *const class_names[CLASSES] = {"tiny", "batch", "tall", "wide", "square", "prime"};

static size_t round_down_to_prime(size_t n)
{
    for (size_t divisor = 2; divisor * divisor <= n; divisor++) {
        if (n % divisor == 0) {
            n--;
            divisor = 1;
        }
    }
    return n;
}

static gold_matrices generate_matrices(gold_random *random, shape_class class, size_t elem_bytes, size_t bytes)
{
    const size_t elems = size_max(bytes / elem_bytes, 4), root = (size_t)sqrt((double)elems);
    const size_t short_extent =
        size_min(gold_generate_in_range(random, 2, (size_t)4 << gold_generate_in_range(random, 0, 5)), root);
    gold_matrices m = {.elem_bytes = elem_bytes};
    if (class == TINY || class == SMALL) {
        m.rows = size_min(gold_generate_in_range(random, class == TINY ? 2 : 17, class == TINY ? 16 : 700), root);
        m.cols = size_min(gold_generate_in_range(random, class == TINY ? 2 : 17, class == TINY ? 16 : 700), root);
    } else if (class == TALL || class == WIDE) {
        m.rows = class == TALL ? elems / short_extent : short_extent;
        m.cols = class == TALL ? short_extent : elems / short_extent;
    } else if (class == SQUARE) {
        // Power-of-two extents cause the most cache set conflicts.
        m.rows = m.cols = size_round_down_pow2(root);
    } else {
        m.rows = round_down_to_prime(gold_generate_in_range(random, root / 3 + 1, root));
        m.cols = round_down_to_prime(elems / m.rows);
    }
    m.batch = size_max(elems / (m.rows * m.cols), 1);
    return m;
}

typedef struct {
    const transpose_peer *peer;
    const gold_matrices *matrices;
} peer_detail;

static slm_status enqueue_peer(const bench_workload *workload, [[maybe_unused]] cl_event *event)
{
    const peer_detail *const detail = workload->user_data;
    return detail->peer->on_buffers(detail->matrices, workload_get_queue(workload), workload->buffers->dst,
                                    workload->buffers->src);
}

static slm_status run_peer(const bench_workload *workload)
{
    const peer_detail *const detail = workload->user_data;
    detail->peer->on_memory(detail->matrices, workload->buffers->output, workload->buffers->input);
    return SLM_OK;
}

static slm_status measure_transpose(bench_buffers *buffers, const char *class_name, const gold_matrices *m)
{
    bench_t *const bench = buffers->bench;
    bench_workload workload[1 + MAX_TRANSPOSE_PEERS] = {};
    SLM_TRY(plan_transpose_workload(buffers, m, buffers->expected, &workload[PLAN]));
    peer_detail details[MAX_TRANSPOSE_PEERS];
    bench_candidate candidates[CANDIDATE_COUNT] = {};
    for (size_t i = 0; i < MAX_TRANSPOSE_PEERS && transpose_peers[i].name; i++) {
        const transpose_peer *const peer = &transpose_peers[i];
        details[i] = (peer_detail){peer, m};
        workload[1 + i] = (bench_workload){.name = peer->name,
                                           .buffers = buffers,
                                           .expected = buffers->expected,
                                           .bytes = workload[PLAN].bytes,
                                           .enqueue = enqueue_peer,
                                           .run = run_peer,
                                           .user_data = &details[i]};
        if (peer->supports(m))
            candidates[PEERS + i] = (bench_candidate){
                .run = peer->on_memory ? workload_time_on_memory : workload_time_on_host, .workload = &workload[1 + i]};
    }
    double values[RECORDER_MAX_COLUMNS];
    const slm_status status =
        measure_against_baseline(&workload[PLAN], 2 * workload[PLAN].bytes, candidates, CANDIDATE_COUNT, values);
    slm_plan_destroy(workload[PLAN].plan);
    SLM_TRY(status);

    for (size_t i = 0; i < MAX_TRANSPOSE_PEERS; i++) {
        values[3 + 2 * i] = compute_copy_gbps(workload[PLAN].bytes, candidates[PEERS + i].seconds);
        values[4 + 2 * i] = values[0] / values[3 + 2 * i];
    }
    const char *const name = pool_format("%s %zuB %zux%zux%zu", class_name, m->elem_bytes, m->batch, m->rows, m->cols);
    recorder_add_row(&bench->recorder, name, values);
    return SLM_OK;
}

// Forces all floats to be normal. The peers multiply by 1, which can change a NaN's payload and is slow for subnormals.
static slm_status force_normal_floats(bench_buffers *buffers)
{
    for (size_t i = 3; i < buffers->capacity; i += 4)
        buffers->input[i] = (buffers->input[i] & 0x9F) | 0x20;
    return bench_buffers_upload(buffers, buffers->src, buffers->input, buffers->capacity);
}

slm_status run_transpose_suite(bench_t *bench, const char *name)
{
    static const size_t sizes[] = {1, 2, 3, 4, 8};
    results_column columns[RECORDER_MAX_COLUMNS + 1] = {BASELINE_COLUMNS};
    for (size_t i = 0; i < MAX_TRANSPOSE_PEERS && transpose_peers[i].name; i++) {
        columns[3 + 2 * i] = (results_column){transpose_peers[i].speed_key, transpose_peers[i].name, COLUMN_REFERENCE};
        columns[4 + 2 * i] =
            (results_column){transpose_peers[i].ratio_key, transpose_peers[i].ratio_heading, COLUMN_RATIO};
    }
    gold_matrices requested = bench->matrix;
    const size_t requested_bytes = requested.rows * requested.cols * requested.elem_bytes;
    requested.batch = requested_bytes ? size_max(bench->bytes / requested_bytes, 1) : 0;

    bench_buffers buffers;
    slm_status status = bench_buffers_create(
        bench, size_max(size_max(bench->bytes, requested_bytes), 4 * size_max(requested.elem_bytes, 8)), &buffers);
    if (status == SLM_OK)
        status = force_normal_floats(&buffers);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, name, "GB/s read and written, by element size and batch x rows x cols",
                             columns);
    if (status == SLM_OK && requested.batch)
        status = measure_transpose(&buffers, "given", &requested);
    for (size_t i = 0; i < CLASSES * COUNT_OF(sizes) && status == SLM_OK && !requested.batch; i++) {
        const shape_class class = (shape_class)(i / COUNT_OF(sizes));
        const gold_matrices m =
            generate_matrices(&bench->random, class,
                              requested.elem_bytes ? requested.elem_bytes : sizes[i % COUNT_OF(sizes)], bench->bytes);
        status = measure_transpose(&buffers, class_names[class], &m);
    }
    return bench_finish_table(&buffers, status);
}
