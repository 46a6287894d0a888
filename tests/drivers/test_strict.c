// Tests libslm and the commands on tests/drivers/strict_driver.c, which is linked into this program.
#include <sys/mman.h>
#include <unistd.h>

#include "strict_driver.h"
#include "support.h"

#define STRICT "export LD_PRELOAD=\"$SLM_BUILD/tests/strict_driver.so\" STRICT_INTEGRATED=%d; "

TEST(test_driver_enforces_restrictions)
{
    char host[4] = "abc", *page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_null(clCreateBuffer(slm_context_cl(context), CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, 4096, page, nullptr));
    assert_null(clCreateBuffer(slm_context_cl(context), 0, STRICT_BUFFER_BYTES + 1, nullptr, nullptr));
    cl_mem buffer = clCreateBuffer(slm_context_cl(context), CL_MEM_USE_HOST_PTR, 3, host, nullptr);
    cl_event filled = nullptr;
    clEnqueueFillBuffer(slm_context_queue(context), buffer, "x", 1, 0, 3, 0, nullptr, &filled);
    usleep(50000);
    cl_int execution_status = CL_COMPLETE;
    clGetEventInfo(filled, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof execution_status, &execution_status, nullptr);
    assert_true(execution_status > CL_RUNNING);
    clWaitForEvents(1, &filled);
    assert_string_equal(host, "abc");
    read_buffer(buffer, host, 3);
    assert_string_equal(host, "xxx");
    clReleaseEvent(filled);
    clReleaseMemObject(buffer);
    munmap(page, 4096);
}

TEST(test_launch_respects_kernel_work_group_limit)
{
    const char source[] = "#include <slm/device.h>\n kernel void k(global int *out) { out[slm_item()] = 7; }";
    for (int checked = 0; checked < 2; checked++) {
        const slm_kernel_params params = {.source = source, .checked = checked};
        int out[STRICT_DEVICE_GROUP_SIZE] = {};
        run_kernel(&params, 1, STRICT_KERNEL_GROUP_SIZE, out, sizeof out);
        assert_int_equal(out[STRICT_KERNEL_GROUP_SIZE - 1], 7);

        assert_status(launch_on_buffer(&params, (slm_launch_params){{1}, {STRICT_DEVICE_GROUP_SIZE}}, out, sizeof out),
                      SLM_ERR_LIMIT, checked ? "this kernel 128 in checked mode" : "allows this kernel 128");
    }
}

TEST(test_plan_falls_back_to_smaller_work_group)
{
    slm_plan *plan = CREATE_PLAN(transpose, &(slm_transpose_params){4, 1, 300, 200});
    assert_contains(slm_plan_describe(plan), "groups of 128");
    slm_plan_destroy(plan);
}

// `*state` is the command line of another test program.
static void test_program_passes(void **state)
{
    skip_unless_thorough();
    for (int integrated = 0; integrated < 2; integrated++)
        assert_shell(0, "PASSED", STRICT "%s", integrated, (const char *)*state);
}

TEST(test_examples_and_benchmarks)
{
    assert_shell(0, "", STRICT "cd \"$TOP\" && \"$SLM_BUILD/examples/own_queue\" && \"$SLM_BUILD/examples/planar\"", 0);
    assert_shell(0, " 0 failed", STRICT "slm verify --filter /int/8x3", 0);
    assert_shell(0, "plan/copy", STRICT "slm bench core --type int --lanes 8 --stride 3 --size 1M --rounds 1", 0);
    assert_shell(0, "quarter turn", STRICT "slm bench permute --elem-bytes 64 --size 64K --rounds 1 | tail", 0);
}

// The input file is larger than STRICT_BUFFER_BYTES.
TEST(test_commands_with_large_files)
{
    assert_shell(0, "", "head -c 36000000 /dev/urandom >in && head -c 4000 /dev/zero >zeros && printf abcd >table");
    assert_shell(0, "", "slm transpose --type float --rows 3000 --cols 3000 in transposed");
    assert_shell(0, "", "slm reshuffle gather --type u8 --lanes 4 --stride 3 in gathered");
    for (int integrated = 0; integrated < 2; integrated++) {
        assert_shell(0, "", STRICT "slm transpose --type float --rows 3000 --cols 3000 in - | cmp - transposed",
                     integrated);
        assert_shell(0, "", STRICT "slm reshuffle gather --type u8 --lanes 4 --stride 3 in - | cmp - gathered",
                     integrated);
        assert_shell(0, "aaaaaaaa", STRICT "slm gather --type u8 --index-type u32 --indices zeros table -", integrated);
        assert_shell(0, "", STRICT "slm spatter -pUNIFORM:8:1 -l1000 -r1", integrated);
        assert_shell(0, "",
                     STRICT "echo 'kernel void k(global char *o) { o[get_global_id(0)] = 97; }' >k.cl && "
                            "slm run k.cl --groups 2 --group-size 2 out:o:4 && [ $(cat o) = aaaa ]",
                     integrated);
    }
}

int main(void)
{
    const struct CMUnitTest variants[] = {
        {"test_host_memory", test_program_passes, .initial_state = "\"$SLM_BUILD/tests/test_host_memory\""},
        {"test_move_properties", test_program_passes,
         .initial_state = "SLM_TEST_SHAPES=4 \"$SLM_BUILD/tests/test_move_property\""},
        {"test_copy_properties", test_program_passes,
         .initial_state = "SLM_TEST_SHAPES=1 \"$SLM_BUILD/tests/test_copy_property\""},
    };
    REGISTER_TESTS(variants);
    return run_registered_tests(open_context_and_scratch_directory, close_context_and_scratch_directory);
}
