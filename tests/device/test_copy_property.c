// Tests copies of random views against gold_copy(), natively and for every method, block type and tuning config. Each
// operand is adjacent to a guard page. SLM_TEST_SEED sets the seed, and SLM_TEST_SHAPES the number of shapes for each
// code path. SLM_TEST_BYTES limits the array size, for Oclgrind.
#include <sys/mman.h>

#include "plan/native/copy.h"
#include "plan/plan.h"
#include "runtime/context.h"
#include "support.h"
#include "tests/drivers/strict_driver.h"
#include "verify/copy_cases.h"
#include "verify/move_cases.h"

enum { PAGE_BYTES = 4096 };

static bool generate_bool(size_t odds)
{
    return generate_in_range(1, odds) == 1;
}

// Generates strides for a random axis order. Each axis is padded or flipped with probability 1 / `odds`, and a source
// axis may be broadcast.
static void generate_strides(const gold_views *views, bool is_src, size_t odds, ptrdiff_t *strides)
{
    size_t order[GOLD_MAX_AXES], bytes = views->elem_bytes;
    const bool shuffles = is_src ? !generate_bool(4) : generate_bool(4);
    for (size_t i = 0; i < views->rank; i++) {
        const size_t other = shuffles ? generate_in_range(0, i) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = views->rank; i-- > 0;) {
        if (generate_bool(odds))
            bytes = generate_bool(3)                  ? bytes + generate_in_range(1, 9)
                    : bytes > 300 && generate_bool(2) ? size_round_up(bytes, 1024)
                                                      : bytes + views->elem_bytes * generate_in_range(1, 3);
        const bool broadcasts = is_src && generate_bool(2 * odds);
        strides[order[i]] = broadcasts ? 0 : generate_bool(odds) ? -(ptrdiff_t)bytes : (ptrdiff_t)bytes;
        bytes *= broadcasts ? 1 : views->shape[order[i]];
    }
}

static gold_views generate_views(void)
{
    static const size_t sizes[] = {1, 1, 1, 2, 2, 3, 3, 4, 4, 4, 8, 8, 5, 6, 12, 16, 24, 32, 40, 48, 64, 100, 3000};
    gold_views views = {.elem_bytes = sizes[generate_in_range(0, COUNT_OF(sizes) - 1)],
                        .rank = generate_in_range(1, generate_bool(3) ? 7 : 3)};
    size_t remaining = get_env_size("SLM_TEST_BYTES", KIB(8) << generate_in_range(0, 8)) / views.elem_bytes + 1;
    const size_t first = generate_in_range(0, views.rank - 1);
    for (size_t i = 0; i < views.rank; i++) {
        const size_t random_size = generate_in_range(1, (size_t)4 << generate_in_range(0, 7));
        const size_t size = i + 1 == views.rank
                                ? remaining
                                : size_min(generate_bool(4) ? size_round_up(random_size, 16) : random_size, remaining);
        remaining /= views.shape[(first + i) % views.rank] = size;
    }
    generate_strides(&views, true, generate_bool(2) ? 4 : 30, views.src_strides);
    generate_strides(&views, false, generate_bool(4) ? 4 : 30, views.dst_strides);
    return views;
}

typedef struct {
    unsigned char *pages, *data;
    size_t bytes; // the number of bytes between the two guard pages
} guarded_memory;

// The padding of `padding_bytes` follows the first guard page or, if `at_end` is set, precedes the second guard page.
static guarded_memory map_guarded_memory(size_t bytes, bool at_end, size_t padding_bytes)
{
    guarded_memory memory = {.bytes = size_round_up(bytes + padding_bytes, PAGE_BYTES)};
    memory.pages = mmap(nullptr, memory.bytes + 2 * (size_t)PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory.pages += PAGE_BYTES;
    assert_int_equal(mprotect(memory.pages, memory.bytes, PROT_READ | PROT_WRITE), 0);
    gold_fill_random(test_random, memory.pages, memory.bytes);
    memory.data = memory.pages + (at_end ? memory.bytes - bytes - padding_bytes : padding_bytes);
    return memory;
}

static void print_views(const gold_views *views, const slm_plan *plan)
{
    fprintf(stderr, "%zu bytes;", views->elem_bytes);
    for (size_t axis = 0; axis < views->rank; axis++)
        fprintf(stderr, " %zu (%td -> %td)", views->shape[axis], views->src_strides[axis], views->dst_strides[axis]);
    fprintf(stderr, "; tuning config %zu; %s\n", context->tuning_config,
            plan->kernel ? slm_plan_describe(plan) : "native");
}

// Runs `plan` with several alignments, with and without non-temporal stores, and with fine-grained partitions.
static void run_variants(const gold_views *views, slm_plan *plan)
{
    const size_t src_bytes = gold_views_get_span(views, views->src_strides);
    const size_t dst_bytes = gold_views_get_span(views, views->dst_strides);
    const slm_traits saved_traits = context->traits;
    for (size_t iteration = 0; iteration < 4; iteration++) {
        context->traits.non_temporal_threshold_bytes = iteration == 1 ? SIZE_MAX : 0;
        context->traits.compute_units = iteration == 3 ? 50 : saved_traits.compute_units;
        const guarded_memory src = map_guarded_memory(src_bytes, iteration % 2, 0);
        const guarded_memory dst = map_guarded_memory(dst_bytes, iteration == 1,
                                                      iteration < 2    ? 0
                                                      : iteration == 2 ? 16
                                                                       : generate_in_range(1, 63));
        unsigned char *gold = memcpy(malloc(dst.bytes), dst.pages, dst.bytes);
        assert_int_equal(mprotect(src.pages, src.bytes, PROT_READ), 0);
        gold_copy(views, gold + (dst.data - dst.pages), src.data);
        assert_ok(slm_plan_run(plan, dst.data, dst_bytes, src.data, src_bytes));
        const bool differs = memcmp(dst.pages, gold, dst.bytes) != 0;
        for (size_t offset = 0; differs && offset < dst.bytes; offset++)
            if (dst.pages[offset] != gold[offset])
                fail_msg("iteration %zu: byte %td of %zu differs from gold; dst is %p", iteration,
                         dst.pages + offset - dst.data, dst_bytes, (void *)dst.data);
        free(gold);
        munmap(src.pages - PAGE_BYTES, src.bytes + 2 * (size_t)PAGE_BYTES);
        munmap(dst.pages - PAGE_BYTES, dst.bytes + 2 * (size_t)PAGE_BYTES);
    }
    context->traits = saved_traits;
}

// A code path of the copy kernels. A macro that the kernel config does not define is treated as 0.
typedef struct {
    const char *name;
    const slm_method *method;
    uint64_t block;
    bool wide, triples;          // triples: a cache-line transpose whose element size is a multiple of 3 bytes
    bool has_alignment_variants; // the path has separate code for uniform and non-uniform column alignment
    bool strips, periodic;
} path_t;

static const path_t paths[] = {
    {"lines/transpose", &slm_lines_method, BLOCK_TRANSPOSE, .has_alignment_variants = true},
    {"lines/transpose-wide", &slm_lines_method, BLOCK_TRANSPOSE, .wide = true, .has_alignment_variants = true},
    {"lines/transpose-triples", &slm_lines_method, BLOCK_TRANSPOSE, .triples = true, .has_alignment_variants = true},
    {"lines/strips", &slm_lines_method, BLOCK_TRANSPOSE, .strips = true},
    {"lines/strips-triples", &slm_lines_method, BLOCK_TRANSPOSE, .triples = true, .strips = true},
    {"lines/split", &slm_lines_method, BLOCK_SPLIT, .has_alignment_variants = true},
    {"lines/join", &slm_lines_method, BLOCK_JOIN},
    {"lines/mirror", &slm_lines_method, BLOCK_MIRROR},
    {"lines/copy", &slm_lines_method, BLOCK_COPY},
    {"lines/element", &slm_lines_method, BLOCK_ELEMENT},
    {"stage/transpose", &slm_stage_method, STAGE_TRANSPOSE},
    {"stage/window", &slm_stage_method, STAGE_WINDOW},
    {"stage/periodic-transpose", &slm_stage_method, STAGE_TRANSPOSE, .periodic = true},
    {"stage/periodic-window", &slm_stage_method, STAGE_WINDOW, .periodic = true},
    {"stage/periodic-element", &slm_stage_method, STAGE_ELEMENT, .periodic = true},
    {"stage/element", &slm_stage_method, STAGE_ELEMENT},
    {"runs", &slm_runs_method},
    {"tiles", &slm_tiles_method},
    {"elements", &slm_elements_method},
    {"stage/none", &slm_stage_method, STAGE_NONE},
    {"casts", &slm_casts_method},
};

// The result of planning a problem without a device.
typedef struct {
    const path_t *path;
    slm_kernel_config config; // `config.table` is already released
    strided_job job;
} plan_result;

static plan_result plan_problem_from_traits(const slm_traits *device, const slm_problem *problem,
                                            const slm_method *method, slm_strategy strategy, size_t tuning_config)
{
    plan_result result = {};
    slm_method_config method_config;
    assert_ok(slm_method_configure_kernel(method, device, problem, strategy, tuning_config, &method_config));
    method->partition_work(device, problem, &method_config, &result.job);
    slm_kernel_config_release(&method_config.kernel_config);
    result.config = method_config.kernel_config;
    const uint64_t block = slm_kernel_config_get_define(&result.config, "BLOCK");
    const bool triples = method == &slm_lines_method && block == BLOCK_TRANSPOSE && problem->elem_bytes % 3 == 0;
    const bool wide = !triples && slm_kernel_config_get_define(&result.config, "LOADS_FULL_LINES");
    const bool strips = slm_kernel_config_get_define(&result.config, "USES_STRIPS");
    const bool periodic = slm_kernel_config_get_define(&result.config, "PERIOD_BLOCKS");
    for (const path_t *path = paths; path < paths + COUNT_OF(paths); path++)
        if (path->method == method && path->block == block && path->strips == strips && path->periodic == periodic &&
            path->wide == wide && path->triples == triples)
            result.path = path;
    if (!result.path)
        fail_msg("no path is listed for %s: %s", method->name, result.config.summary);
    return result;
}

static slm_problem make_problem(const gold_views *views)
{
    const slm_copy_params params = verify_make_copy_params(views);
    slm_problem problem;
    assert_ok(slm_problem_init_copy(&params, &problem));
    return problem;
}

// Generates views until the planner selects `path`. No kernel is built.
static gold_views generate_views_for_path(const path_t *path, slm_strategy strategy, slm_kernel_config *config)
{
    for (size_t attempts = 0; attempts < 1000000; attempts++) {
        const gold_views views = generate_views();
        const slm_problem problem = make_problem(&views);
        if (!path->method->is_applicable(&context->traits, &problem))
            continue;
        const plan_result result =
            plan_problem_from_traits(&context->traits, &problem, path->method, strategy, context->tuning_config);
        *config = result.config;
        if (result.path == path)
            return views;
    }
    fail_msg("no generated view selects the path %s", path->name);
    return (gold_views){};
}

static bool has_same_defines(const slm_kernel_config *a, const slm_kernel_config *b)
{
    for (size_t i = 0; i < a->define_count; i++)
        if (slm_kernel_config_get_define(b, a->defines[i].name) != a->defines[i].value)
            return false;
    return true;
}

static void check_views(const gold_views *views, slm_strategy strategy)
{
    slm_copy_params params = verify_make_copy_params(views);
    params.strategy = strategy;
    slm_plan *plan = CREATE_PLAN(copy, &params);
    if (context->preferred_method)
        assert_ptr_equal(plan->strided.method, context->preferred_method);
    print_views(views, plan);
    run_variants(views, plan);
    slm_plan_destroy(plan);
}

// Kernel compilation is slow, so each program also runs up to MAX_VIEWS random views that have the same macros.
static void test_code_path_matches_gold(void **state)
{
    enum { MAX_ATTEMPTS = 40, MAX_VIEWS = 4 };
    const path_t *const path = *state;
    skip_if(path->method->strategy == SLM_STRATEGY_REGISTERS && !slm_supports_cpu_kernels(&context->traits),
            "the device cannot run the CPU methods");
    skip_if(path->periodic && getenv("SLM_TEST_BYTES"), "SLM_TEST_BYTES limits the array size");
    context->preferred_method = path->method;
    context->traits.has_line_registers = !path->strips;
    *test_random = get_env_size("SLM_TEST_SEED", 2027) + 1000 * (size_t)(path - paths);
    for (size_t i = 0; i < get_env_size("SLM_TEST_SHAPES", is_thorough() ? SLM_TUNING_CONFIG_COUNT : 1); i++) {
        const slm_strategy strategy =
            path->method->strategy ? path->method->strategy : 1 + (i + (size_t)(path - paths)) % 2;
        context->tuning_config = i % SLM_TUNING_CONFIG_COUNT;
        slm_kernel_config first, next;
        for (size_t attempts = 0, checked = 0; attempts < MAX_ATTEMPTS && checked < MAX_VIEWS; attempts++) {
            const gold_views views = generate_views_for_path(path, strategy, attempts ? &next : &first);
            if (attempts == 0 || has_same_defines(&first, &next)) {
                check_views(&views, strategy);
                checked++;
            }
        }
    }
}

TEST(test_native_copies_match_gold)
{
    context->preferred_method = nullptr;
    size_t kind_counts[SLM_COPY_SHUFFLE + 1] = {};
    for (size_t i = 0; i < (is_thorough() ? 3000 : 500); i++) {
        use_native_moves(i);
        const gold_views views = generate_views();
        const slm_problem problem = make_problem(&views);
        slm_native_copy copy;
        slm_native_copy_init(&copy, &problem);
        // Rare kinds would otherwise have few views of each size.
        if (kind_counts[copy.layout.kind] > i / 8 + 20)
            continue;
        kind_counts[copy.layout.kind]++;
        check_views(&views, SLM_STRATEGY_AUTO);
    }
    // The random views rarely have columns that share cache sets.
    for (size_t elem_bytes = 1; elem_bytes <= 8; elem_bytes++) {
        use_native_moves(elem_bytes);
        gold_views views = gold_make_permutation(elem_bytes, 2, (size_t[]){1024, 203}, (size_t[]){1, 0});
        views.shape[1] = generate_in_range(128, 1024);
        check_views(&views, SLM_STRATEGY_AUTO);
    }
    use_device(state);
    for (slm_copy_kind kind = 0; kind < COUNT_OF(kind_counts); kind++)
        assert_true(kind_counts[kind] > 0 || kind == SLM_COPY_BUFFERED_TRANSPOSE);
}

// The strict driver's buffer limit splits this copy into segments. Both operands have a negative stride and padding.
TEST(test_copy_larger_than_max_buffer)
{
    skip_if(getenv("SLM_TEST_BYTES"), "SLM_TEST_BYTES limits the array size");
    const gold_views views = {8, 3, {701, 3, 2003}, {-8, 5616, 16848}, {48096, -16032, 8}};
    assert_true(gold_views_get_bytes(&views) > STRICT_BUFFER_BYTES);
    context->preferred_method = nullptr;
    context->tuning_config = 0;
    check_views(&views, SLM_STRATEGY_AUTO);
}

TEST(test_verify_cases_cover_every_code_path)
{
    slm_traits device = context->traits;
    device.non_temporal_threshold_bytes = 0;
    device.quirks.limits_loop_iterations = false;
    bool has_non_temporal[COUNT_OF(paths)] = {}, has_uniform[COUNT_OF(paths)] = {},
         has_non_uniform[COUNT_OF(paths)] = {};
    unsigned tile_variants = 0;
    for (const verify_copy_row *row = verify_copy_rows; row->name; row++) {
        const gold_views views = verify_get_copy_views(row);
        const slm_problem problem = make_problem(&views);
        // Up to 1 MiB, every device uses temporal stores by default, so the verify cases also cover temporal stores.
        assert_true(gold_views_get_bytes(&views) <= MIB(1));
        for (size_t variant = 0; variant < 3; variant++) {
            const slm_strategy strategy = variant < 2 ? SLM_STRATEGY_REGISTERS : SLM_STRATEGY_TILES;
            device.has_line_registers = variant == 1;
            const slm_method *const method = slm_method_choose(&device, &problem, strategy, nullptr);
            const plan_result result = plan_problem_from_traits(&device, &problem, method, strategy, 0);
            print_message("%zu-byte %s: %s\n", views.elem_bytes, row->name, result.path->name);
            // The tiles method has no non-temporal stores. Its four variants combine a halo with the two repeat
            // directions.
            has_non_temporal[result.path - paths] |= result.job.loops.non_temporal || method == &slm_tiles_method;
            const tiles_job *const tiles = &result.job.tiles;
            if (method == &slm_tiles_method)
                tile_variants |= 1U << (2 * (tiles->step_bytes < tiles->row_bytes) + (tiles->repeat_extent > 0));
            if (result.path->has_alignment_variants)
                (result.job.lines.has_uniform_alignment ? has_uniform : has_non_uniform)[result.path - paths] = true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!has_non_temporal[i] || (paths[i].has_alignment_variants && !(has_uniform[i] && has_non_uniform[i])))
            fail_msg("%s: non-temporal %d, uniform alignment %d, non-uniform alignment %d", paths[i].name,
                     has_non_temporal[i], has_uniform[i], has_non_uniform[i]);
    assert_int_equal(tile_variants, 0xF);
    const slm_method *method;
    for (size_t m = 0; (method = slm_method_get(m)); m++) {
        bool is_listed = false;
        for (size_t i = 0; i < COUNT_OF(paths); i++)
            is_listed |= paths[i].method == method;
        if (!is_listed)
            fail_msg("no path is listed for %s", method->name);
    }
}

// The strict driver reports a GPU, but has the large stacks of PoCL.
static int open_context_with_large_stacks(void **state)
{
    const int status = open_context(state);
    context->traits.has_large_stacks = true;
    return status;
}

int main(void)
{
    // The last two paths apply only to conversions, which test_conversion.c covers.
    enum { COPY_PATH_COUNT = COUNT_OF(paths) - 2 };
    for (size_t i = 0; i < COPY_PATH_COUNT; i++)
        register_test(
            (struct CMUnitTest){paths[i].name, test_code_path_matches_gold, .initial_state = (void *)&paths[i]});
    return run_registered_tests(open_context_with_large_stacks, close_context);
}
