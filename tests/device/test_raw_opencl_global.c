// Tests the checks of global memory: data races, aliased arguments, access flags, and the shadow's limits.
#include "fault_cases.h"
#include "runtime/context.h"

enum { ITEMS = 64, WORDS = 1024 };

// Work-item i stores to out[i], and loads in[i + shift].
static const char shift_source[] = "void store(global uint *target, uint value) { *target = value; }\n"
                                   "kernel void k(global uint *out, global const uint *in, int shift)\n"
                                   "{\n"
                                   "    store(out + get_global_id(0), in[get_global_id(0) + shift] + 1);\n"
                                   "}\n";

static slm_status launch_shift(cl_mem out, cl_mem in, int shift, slm_report *report)
{
    slm_kernel *const kernel = CREATE_KERNEL(&(slm_kernel_params){shift_source, "k", "shift.cl", .checked = true});
    const slm_arg args[] = {slm_arg_buffer(out), slm_arg_buffer(in), slm_arg_int(shift)};
    const slm_status status =
        slm_kernel_launch(kernel, &(slm_launch_params){{2}, {ITEMS / 2}, args, COUNT_OF(args), .report = report});
    slm_kernel_destroy(kernel);
    return status;
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, size_t first_word, size_t word_count)
{
    const cl_buffer_region region = {first_word * sizeof(uint32_t), word_count * sizeof(uint32_t)};
    cl_mem buffer = clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
    assert_non_null(buffer);
    return buffer;
}

TEST(test_each_alias_shares_the_shadow)
{
    static const uint32_t zeros[WORDS];
    cl_mem parent = create_buffer(zeros, sizeof zeros), other = create_buffer(zeros, sizeof zeros);
    cl_mem middle = create_sub_buffer(parent, 0, 256, 512), last = create_sub_buffer(parent, 0, 512, 512);
    const struct {
        cl_mem out, in;
        int shift;
        const char *expected_error;
    } cases[] = {
        {parent, other, 1},
        {parent, parent, 0},
        {parent, parent, ITEMS},
        {parent, parent, ITEMS - 1, "race"},
        {middle, parent, 256},
        {middle, parent, 256 - ITEMS},
        {middle, parent, 256 - ITEMS + 1, "race"},
        {last, middle, 256},
        {last, middle, 256 + ITEMS - 1, "race"},
        {middle, last, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const slm_status status = launch_shift(cases[i].out, cases[i].in, cases[i].shift, nullptr);
        if (cases[i].expected_error)
            assert_status(status, SLM_ERR_FAULT, cases[i].expected_error);
        else
            assert_ok(status);
    }
    RELEASE_BUFFERS(last, middle, parent, other);
}

TEST(test_each_access_flag_is_enforced)
{
    static const uint32_t zeros[WORDS];
    cl_mem parent = create_buffer(zeros, sizeof zeros);
    cl_mem read_only = create_sub_buffer(parent, CL_MEM_READ_ONLY, 0, ITEMS),
           write_only = create_sub_buffer(parent, CL_MEM_WRITE_ONLY, 256, ITEMS);
    assert_ok(launch_shift(write_only, read_only, 0, nullptr));
    slm_report report = {};
    assert_status(
        launch_shift(read_only, read_only, 0, &report), SLM_ERR_FAULT,
        "of the buffer 'out' (256 bytes); the buffer is CL_MEM_READ_ONLY; in a function called from shift.cl:4");
    assert_int_equal(report.count, 1);
    assert_int_equal(report.faults[0].kind, SLM_FAULT_ACCESS_FLAGS);
    assert_int_equal(report.faults[0].side.line, 1);
    assert_int_equal(report.faults[0].side.call_line, 4);
    assert_status(launch_shift(write_only, write_only, 0, nullptr), SLM_ERR_FAULT,
                  "of the buffer 'in' (256 bytes); the buffer is CL_MEM_WRITE_ONLY");
    RELEASE_BUFFERS(read_only, write_only, parent);
}

TEST(test_each_launch_starts_with_an_empty_shadow)
{
    static const uint32_t zeros[WORDS];
    cl_mem first = create_buffer(zeros, sizeof zeros), second = create_buffer(zeros, sizeof zeros);
    assert_status(launch_shift(first, first, 1, nullptr), SLM_ERR_FAULT, "race");
    assert_ok(launch_shift(first, first, 0, nullptr));
    assert_ok(launch_shift(second, first, 1, nullptr));
    RELEASE_BUFFERS(first, second);
}

TEST(test_batches_detect_races_through_aliases)
{
    assert_passes_on_oclgrind("test_each_alias_*");
}

// The two limits leave no page at all, and fewer pages than the launch needs.
TEST(test_shadow_that_does_not_fit_is_reported)
{
    static const uint32_t zeros[WORDS];
    cl_mem buffer = create_buffer(zeros, sizeof zeros);
    const size_t max_buffer_bytes = context->device.max_buffer_bytes, limits[] = {KIB(1), KIB(4)};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        slm_report report = {};
        context->device.max_buffer_bytes = limits[i];
        const slm_status status = launch_shift(buffer, buffer, 0, &report);
        context->device.max_buffer_bytes = max_buffer_bytes;
        assert_ok(status);
        assert_int_equal(report.coverage.unseen & SLM_UNSEEN_GLOBAL_RACES, SLM_UNSEEN_GLOBAL_RACES);
        assert_contains(report.coverage.text, "data races on global memory");
    }
    uint32_t words[ITEMS];
    read_buffer(buffer, words, sizeof words);
    assert_int_equal(words[ITEMS - 1], COUNT_OF(limits));
    RELEASE_BUFFERS(buffer);
}

// The two stored values differ by 127, so their hashes are equal.
TEST(test_values_with_equal_hashes_are_a_race)
{
    skip_if(!context->traits.supports_fibers, "batches compare only the hashes");
    static const char source[] = "kernel void k(global uint *out) { out[0] = 127 * get_global_id(0); }";
    for (size_t groups = 1; groups <= 2; groups++)
        assert_status(launch_on_buffer(&(slm_kernel_params){source, .checked = true},
                                       (slm_launch_params){{groups}, {3 - groups}}, &(uint32_t){}, sizeof(uint32_t)),
                      SLM_ERR_FAULT, "write-write race");
}

TEST(test_each_suppressed_race_hides_no_other_race)
{
    static const char source[] = "kernel void k(global uint *out, int has_other_race)\n"
                                 "{\n"
                                 "    out[0] = get_global_id(0); // slm: allow race\n"
                                 "    if (get_global_id(0) == 5) out[0] = 1;\n"
                                 "    if (get_global_id(0) == 9 && has_other_race) out[1] = out[0];\n"
                                 "}\n";
    for (int has_other_race = 0; has_other_race <= 1; has_other_race++) {
        slm_report report = {};
        const slm_arg arg = slm_arg_int(has_other_race);
        const slm_status status = launch_on_buffer(&(slm_kernel_params){source, .checked = true},
                                                   (slm_launch_params){{2}, {8}, &arg, 1, .report = &report},
                                                   (uint32_t[2]){}, 2 * sizeof(uint32_t));
        assert_int_equal(status, has_other_race ? SLM_ERR_FAULT : SLM_OK);
        assert_int_equal(report.count, has_other_race);
        assert_int_equal(report.faults[0].side.line + report.faults[0].other.line, has_other_race * (4 + 5));
    }
}

// Launches `source` on two work-groups of one work-item.
static slm_status launch_two_groups(const char *source, const char *options, int argument)
{
    const slm_arg arg = slm_arg_int(argument);
    return launch_on_buffer(&(slm_kernel_params){source, .options = options, .checked = true},
                            (slm_launch_params){{2}, {1}, &arg, 1}, (uint32_t[4]){}, 4 * sizeof(uint32_t));
}

TEST(test_release_order_is_a_fence)
{
    static const char source[] =
        "#define INCREMENT(order) atomic_fetch_add_explicit(count, 1U, order, memory_scope_device)\n"
        "kernel void k(global uint *out, int is_relaxed)\n"
        "{\n"
        "    global atomic_uint *const count = (global atomic_uint *)out + 2;\n"
        "    out[get_group_id(0)] = 1;\n"
        "    if (is_relaxed ? INCREMENT(memory_order_relaxed) : INCREMENT(memory_order_acq_rel))\n"
        "        out[3] = out[0] + out[1];\n"
        "}\n";
    assert_ok(launch_two_groups(source, "-cl-std=CL3.0", false));
    assert_status(launch_two_groups(source, "-cl-std=CL3.0", true), SLM_ERR_FAULT, "write-read race");
}

TEST(test_each_program_scope_variable_has_a_shadow)
{
    skip_if(context->traits.supports_fibers, "PoCL cannot check program-scope variables");
    static const char source[] = "global uint first, cells[2];\n"
                                 "kernel void k(global uint *out, int mask)\n"
                                 "{\n"
                                 "    cells[get_group_id(0) & mask] += first;\n"
                                 "}\n";
    assert_ok(launch_two_groups(source, "-cl-std=CL2.0", 1));
    assert_status(launch_two_groups(source, "-cl-std=CL2.0", 0), SLM_ERR_FAULT, "of the buffer 'cells' (8 bytes)");
}

int main(void)
{
    return run_error_case_tests("raw_opencl_global.cl", 30);
}
