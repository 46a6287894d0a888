#include "support.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/context.h"
#include "runtime/device.h"

slm_context *context;
gold_random *test_random = &(gold_random){};
static char scratch[] = "/tmp/slm test XXXXXX";

// A test program's first argument is a cmocka name filter. glibc passes main's arguments to constructors.
[[gnu::constructor]] static void initialize_test_program(int argc, char **argv)
{
    *test_random = get_env_size("SLM_TEST_SEED", 2027);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
}

static struct CMUnitTest registered_tests[512];
static size_t registered_count;

void register_test(struct CMUnitTest test)
{
    if (registered_count >= COUNT_OF(registered_tests))
        errx(EXIT_FAILURE, "more than %zu tests are registered", COUNT_OF(registered_tests));
    registered_tests[registered_count++] = test;
}

int run_registered_tests(CMFixtureFunction group_setup, CMFixtureFunction group_teardown)
{
    // cmocka derives the test count from the size of the array type.
    struct CMUnitTest(*const tests)[registered_count] = (void *)registered_tests;
    return cmocka_run_group_tests(*tests, group_setup, group_teardown);
}

void check_contains(const char *text, const char *substring, const char *file, int line)
{
    if (!strstr(text, substring)) {
        fprintf(stderr, "expected '%s' in:\n%s\n", substring, text);
        _fail(file, line);
    }
}

void check_status(slm_status status, slm_status expected, const char *substring, const char *file, int line)
{
    if (status != expected) {
        fprintf(stderr, "status %d, expected %d; last error: %s\n", status, expected, slm_last_error());
        _fail(file, line);
    }
    check_contains(slm_last_error(), substring, file, line);
}

const char *check_shell(int expected, const char *substring, const char *file, int line, const char *format, ...)
{
    static char output[1 << 22];
    char command[4096] = "exec 2>&1 </dev/null; ";
    va_list args;
    va_start(args, format);
    vsnprintf(command + strlen(command), sizeof command - strlen(command), format, args);
    va_end(args);
    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    const int status = pclose(pipe);
    if (!WIFEXITED(status) || WEXITSTATUS(status) != expected) {
        fprintf(stderr, "%s\nexited with %d, expected %d:\n%.6000s\n", command, WEXITSTATUS(status), expected, output);
        _fail(file, line);
    }
    check_contains(output, substring, file, line);
    return output;
}

static bool has_program(const char *name)
{
    return *assert_shell(0, "", "command -v '%s' || true", name) != '\0';
}

void skip_if(bool condition, const char *reason)
{
    if (!condition)
        return;
    print_message("Skipped, since %s.\n", reason);
    skip();
}

void skip_without_checked_mode(void)
{
    skip_if(!context->traits.supports_fibers &&
                !slm_device_has_extension(context->device.id, "cl_khr_int64_base_atomics"),
            "checked mode needs cl_khr_int64_base_atomics");
}

void skip_unless_installed(const char *program)
{
    char reason[128];
    snprintf(reason, sizeof reason, "%s is not installed", program);
    skip_if(!has_program(program), reason);
}

int open_context(void **state)
{
    assert_ok(slm_context_create(nullptr, &context));
    return use_device(state);
}

int close_context(void **state)
{
    slm_context_destroy(context);
    return 0;
}

int enter_scratch_directory(void **state)
{
    char top[PATH_MAX], path[2 * PATH_MAX];
    assert_non_null(getcwd(top, sizeof top));
    assert_non_null(getenv("SLM_BUILD"));
    snprintf(path, sizeof path, "%s:%s", getenv("SLM_BUILD"), getenv("PATH"));
    return setenv("TOP", top, 1) || setenv("PATH", path, 1) || !mkdtemp(scratch) || chdir(scratch);
}

int leave_scratch_directory(void **state)
{
    assert_shell(0, "", "rm -r '%s'", scratch);
    return 0;
}

int open_context_and_scratch_directory(void **state)
{
    return open_context(state) || enter_scratch_directory(state);
}

int close_context_and_scratch_directory(void **state)
{
    return leave_scratch_directory(state) || close_context(state);
}

int use_batches(void **state)
{
    context->traits.supports_fibers = false;
    return 0;
}

int use_fibers(void **state)
{
    context->traits.supports_fibers = slm_get_device_traits(&context->device).supports_fibers;
    return 0;
}

void use_native_moves(size_t index)
{
    assert_ok(slm_query_host_cpu(&context->host_cpu));
    context->host_cpu = (slm_host_cpu){index % 2 ? SLM_ISA_PORTABLE : context->host_cpu.isa, 3, SIZE_MAX};
}

int use_device(void **state)
{
    slm_context_force_device(context);
    return 0;
}

void assert_passes_on_oclgrind(const char *filter)
{
    skip_unless_installed("oclgrind");
    const char *const output =
        assert_shell(0, "[       OK ]", "cd \"$TOP\" && SLM_DEVICE=Oclgrind oclgrind \"$SLM_BUILD/tests/%s\" '%s'",
                     program_invocation_short_name, filter);
    assert_null(strstr(output, "SKIPPED"));
}

bool has_unchecked_barriers(void)
{
    return !context->traits.supports_fibers && slm_get_device_traits(&context->device).supports_fibers;
}

bool has_full_coverage(const slm_report *report)
{
    return report->coverage.checked &&
           !(report->coverage.unseen & ~(has_unchecked_barriers() ? SLM_UNSEEN_BARRIERS : 0U));
}

const char *const fault_kind_names[] = {
    [SLM_FAULT_OUTSIDE] = "OUTSIDE",       [SLM_FAULT_MISALIGNED] = "MISALIGNED",     [SLM_FAULT_RACE] = "RACE",
    [SLM_FAULT_UNWRITTEN] = "UNWRITTEN",   [SLM_FAULT_BARRIER] = "BARRIER",           [SLM_FAULT_COPY] = "COPY",
    [SLM_FAULT_SAME_VALUE] = "SAME_VALUE", [SLM_FAULT_ACCESS_FLAGS] = "ACCESS_FLAGS",
};

size_t get_env_size(const char *name, size_t default_value)
{
    const char *text = getenv(name);
    return text ? strtoull(text, nullptr, 10) : default_value;
}

size_t generate_in_range(size_t minimum, size_t maximum)
{
    return gold_generate_in_range(test_random, minimum, maximum);
}

bool is_thorough(void)
{
    return get_env_size("SLM_TEST_THOROUGH", false);
}

size_t get_sample_interval(void)
{
    return is_thorough() ? 1 : 8;
}

void skip_unless_thorough(void)
{
    skip_if(!is_thorough(), "it is slow and SLM_TEST_THOROUGH is not 1");
}

char *read_file(const char *path, size_t *bytes)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    struct stat status;
    assert_int_equal(fstat(fileno(file), &status), 0);
    const size_t size = status.st_size;
    char *contents = calloc(size + 1, 1);
    assert_int_equal(fread(contents, 1, size, file), size);
    fclose(file);
    if (bytes)
        *bytes = size;
    return contents;
}

void write_file(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, bytes, file), bytes);
    assert_int_equal(fclose(file), 0);
}

size_t count_substrings(const char *text, const char *substring)
{
    size_t count = 0;
    for (; (text = strstr(text, substring)); text++)
        count++;
    return count;
}

void write_text_file(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

cl_mem create_buffer(const void *data, size_t bytes)
{
    cl_mem buffer = nullptr;
    assert_ok(slm_mem_create(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, (void *)data, &buffer));
    return buffer;
}

void read_buffer(cl_mem buffer, void *data, size_t bytes)
{
    assert_int_equal(
        clEnqueueReadBuffer(slm_context_queue(context), buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr), 0);
}

slm_status launch_on_buffer(const slm_kernel_params *params, slm_launch_params launch, void *data, size_t bytes)
{
    slm_kernel *const kernel = CREATE_KERNEL(params);
    slm_arg args[1 + launch.arg_count];
    args[0] = slm_arg_buffer(create_buffer(data, bytes));
    for (size_t i = 0; i < launch.arg_count; i++)
        args[1 + i] = launch.args[i];
    launch.args = args;
    launch.arg_count++;
    const slm_status status = slm_kernel_launch(kernel, &launch);
    read_buffer(args[0].buffer, data, bytes);
    clReleaseMemObject(args[0].buffer);
    slm_kernel_destroy(kernel);
    return status;
}

void run_kernel(const slm_kernel_params *params, size_t groups, size_t group_size, void *data, size_t bytes)
{
    assert_ok(launch_on_buffer(params, (slm_launch_params){{groups}, {group_size}}, data, bytes));
}

void skip_without_driver(const char *directory)
{
    if (!SANITIZED && *assert_shell(0, "", "test ! -d \"" TOOLS "/%s\" || echo installed", directory))
        return;
    printf("Skipped, since %s is not installed, or the build is sanitized.\n", directory);
    skip();
}
