#include "fault_cases.h"

#include "runtime/context.h"

enum { MAX_CASES = 256, GROUPS = 3, GROUP_ITEMS = 64, OUT_WORDS = 384, IN_WORDS = 64, LOCAL_BYTES = 256 };

error_case error_cases[MAX_CASES];
size_t error_case_count;
static const char *file_name;
static char *source;
static size_t min_case_count;

static void parse_declaration(char *text, size_t line)
{
    static char kernel[64];
    assert_true(error_case_count < MAX_CASES);
    error_case *const next = &error_cases[error_case_count];
    if (sscanf(text, "CASE(%63[^,], %15[^,], %63[^)]", next->name, next->kind, next->detail) == 3) {
        memcpy(next->kernel, next->name, sizeof next->kernel);
        error_case_count++;
    } else if (sscanf(text, " WHEN(%63[^,], %15[^,], %63[^)]", next->name, next->kind, next->detail) == 3) {
        memcpy(next->kernel, kernel, sizeof next->kernel);
        next->branch = line;
        error_case_count++;
    } else {
        sscanf(text, "KERNEL(%63[^)]", kernel);
    }
}

// Assigns `line` to the case `name`, or, if `name` is NULL, to the first case that has no line yet.
static void assign_error_line(const char *name, size_t line)
{
    for (error_case *test_case = error_cases; test_case < error_cases + error_case_count; test_case++) {
        if (!test_case->line && (!name || !strcmp(test_case->name, name))) {
            test_case->line = line;
            return;
        }
    }
    fail_msg("%s:%zu has a marker that matches no case", file_name, line);
}

static void parse_named_marker(char *text, size_t line)
{
    char *names = strstr(text, "// expected-error: ");
    for (names = names ? names + strlen("// expected-error: ") : nullptr; names;)
        assign_error_line(strsep(&names, " "), line);
}

static void parse_unnamed_marker(char *text, size_t line)
{
    const char *const marker = strstr(text, "// expected-error");
    if (marker && !strcmp(marker, "// expected-error"))
        assign_error_line(nullptr, line);
}

void load_error_cases(const char *name, size_t min_count)
{
    char path[256];
    snprintf(path, sizeof path, "tests/kernels/%s", name);
    file_name = name;
    min_case_count = min_count;
    source = read_file(path, nullptr);
    void (*const passes[])(char *, size_t) = {parse_declaration, parse_named_marker, parse_unnamed_marker};
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        char *const copy = strdup(source), *remaining = copy;
        for (size_t line = 1; remaining; line++)
            passes[i](strsep(&remaining, "\n"), line);
        free(copy);
    }
}

static slm_status run_case(const error_case *test_case, bool faulty, bool checked, slm_report *report, uint32_t *out)
{
    const char *const defines[] = {faulty ? "FAULT=1" : "FAULT=0", nullptr};
    const slm_kernel_params params = {source, test_case->kernel, file_name,
                                      .defines = test_case->branch ? nullptr : defines, .checked = checked};
    uint32_t in[IN_WORDS];
    for (uint32_t i = 0; i < IN_WORDS; i++)
        in[i] = 1000 + 7 * i;
    memset(out, 0, OUT_WORDS * sizeof *out);
    const slm_arg args[] = {slm_arg_buffer(create_buffer(in, sizeof in)),
                            slm_arg_buffer(create_buffer(in, sizeof in)),
                            slm_arg_local(LOCAL_BYTES),
                            slm_arg_local(LOCAL_BYTES),
                            slm_arg_uint(test_case->branch),
                            slm_arg_int(faulty)};
    const slm_launch_params launch = {
        {GROUPS}, {GROUP_ITEMS}, args, test_case->branch ? COUNT_OF(args) : 0, .report = report};
    const slm_status status = launch_on_buffer(&params, launch, out, OUT_WORDS * sizeof *out);
    RELEASE_BUFFERS(args[0].buffer, args[1].buffer);
    return status;
}

static bool is_at_error_line(const slm_fault_side *side, const error_case *test_case)
{
    return side->line == test_case->line && !strcmp(side->file, file_name);
}

static bool is_error_reported(const error_case *test_case, slm_status status, const slm_report *report)
{
    if (!strcmp(test_case->kind, "NONE"))
        return status == SLM_OK && report->count == 0;
    const slm_fault *const first = report->faults;
    if (report->count == 0 || strcmp(fault_kind_names[first->kind], test_case->kind) != 0 ||
        status != (first->kind == SLM_FAULT_SAME_VALUE ? SLM_OK : SLM_ERR_FAULT))
        return false;
    // The error of a WHEN case affects no other line, so a diagnostic at any other line is a false positive.
    for (const slm_fault *fault = first; fault < first + (test_case->branch ? report->count : 1); fault++)
        if (!is_at_error_line(&fault->side, test_case) && !is_at_error_line(&fault->other, test_case))
            return false;
    return !test_case->branch || !strcmp(first->variable, strcmp(test_case->detail, "NONE") ? test_case->detail : "");
}

static void print_case_result(const error_case *test_case, slm_status status, const slm_report *report)
{
    print_error("%s, at line %zu: status %d, unchecked '%s'\n", test_case->name, test_case->line, status,
                report->coverage.text);
    for (size_t i = 0; i < report->count; i++)
        print_error("    '%s': %s\n", report->faults[i].variable, report->faults[i].text);
    if (status != SLM_OK && report->count == 0)
        print_error("    %s\n", slm_last_error());
}

// A CASE needs its own build, and batches are slow on PoCL and Oclgrind, so their samples have at most MAX_SLOW_CASES.
static size_t get_case_interval(void)
{
    enum { MAX_SLOW_CASES = 8 };
    if (is_thorough() || (error_cases[0].branch && context->traits.supports_fibers))
        return get_sample_interval();
    return size_max(get_sample_interval(), size_ceil_div(error_case_count, MAX_SLOW_CASES));
}

void test_each_error_is_reported(void **state)
{
    assert_true(error_case_count >= min_case_count);
    size_t failure_count = 0;
    for (size_t i = 0; i < error_case_count; i += get_case_interval()) {
        const error_case *const test_case = &error_cases[i];
        if (has_unchecked_barriers() && !strcmp(test_case->kind, "BARRIER"))
            continue;
        slm_report report = {};
        uint32_t out[OUT_WORDS];
        const slm_status status = run_case(test_case, true, true, &report, out);
        if (!is_error_reported(test_case, status, &report)) {
            print_case_result(test_case, status, &report);
            failure_count++;
        }
    }
    assert_int_equal(failure_count, 0);
}

void test_each_fixed_variant_matches_unchecked(void **state)
{
    size_t failure_count = 0;
    for (size_t i = 0; i < error_case_count; i += get_case_interval()) {
        const error_case *const test_case = &error_cases[i];
        slm_report report = {};
        uint32_t checked[OUT_WORDS], unchecked[OUT_WORDS];
        assert_ok(run_case(test_case, false, false, nullptr, unchecked));
        const slm_status status = run_case(test_case, false, true, &report, checked);
        const bool differs = memcmp(checked, unchecked, sizeof unchecked) != 0;
        if (status != SLM_OK || report.count > 0 || differs || (test_case->branch && !has_full_coverage(&report))) {
            print_error("%s", differs ? "checked and unchecked results differ: " : "");
            print_case_result(test_case, status, &report);
            failure_count++;
        }
    }
    assert_int_equal(failure_count, 0);
}

// Uses Oclgrind: in batches, PoCL needs minutes to compile large kernels, and cannot detect divergent barriers.
static void test_batches_report_errors_on_oclgrind(void **state)
{
    skip_unless_thorough();
    assert_passes_on_oclgrind("test_each_*");
}

static const char branch_macros[] =
    "#define KERNEL(name) kernel void name(global uint *out, global const uint *in, constant uint *table, "
    "local uint *scratch, local uint *scratch2, uint selected, int FAULT)\n"
    "#define WHEN(name, kind, variable) if (selected == __LINE__)\n"
    "#define ITEM ((int)get_local_id(0))\n"
    "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
    "#line 1\n";

int run_error_case_tests(const char *name, size_t min_count)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_error_is_reported),
        cmocka_unit_test(test_each_fixed_variant_matches_unchecked),
        cmocka_unit_test(test_batches_report_errors_on_oclgrind),
    };
    REGISTER_TESTS(tests);
    load_error_cases(name, min_count);
    char *const cases = source;
    assert_true(asprintf(&source, "%s%s", branch_macros, cases) > 0);
    free(cases);
    return run_registered_tests(open_context_and_scratch_directory, close_context_and_scratch_directory);
}
