// Tests the first OpenCL calls of a process: from concurrent threads, and after fork(). Each scenario runs in a new
// process. `make test-sanitizers` also runs the scenarios under ThreadSanitizer.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { THREAD_COUNT = 4, TIMEOUT_SECONDS = 120 };

static const char *program_path;

static const char *format_result(slm_status status, const char *message)
{
    return status == SLM_OK ? "ok" : status == SLM_ERR_DRIVER && strstr(message, "forked") ? "rejected" : message;
}

// Writes and reads a device buffer. The read blocks forever if the driver's threads were lost in fork().
static const char *round_trip_buffer(const slm_context_params *params)
{
    slm_context *new_context = nullptr;
    slm_buffer *buffer = nullptr;
    int32_t value = 0;
    slm_status status = slm_context_create(params, &new_context);
    if (status == SLM_OK)
        status = slm_buffer_create(new_context, SLM_INT, 1, &(int32_t){7}, &buffer);
    if (status == SLM_OK)
        status = slm_buffer_read(buffer, SLM_INT, &value, 1, nullptr);
    slm_buffer_destroy(buffer);
    slm_context_destroy(new_context);
    return status == SLM_OK && value != 7 ? "mismatch" : format_result(status, slm_last_error());
}

static void *run_thread(void *barrier)
{
    pthread_barrier_wait(barrier);
    printf("[%s]", round_trip_buffer(nullptr));
    return nullptr;
}

static void run_threads(void)
{
    pthread_barrier_t barrier;
    pthread_t threads[THREAD_COUNT];
    pthread_barrier_init(&barrier, nullptr, THREAD_COUNT);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_create(&threads[i], nullptr, run_thread, &barrier);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], nullptr);
}

// Initializes every driver without libslm, as another library would. Returns a queue on the first CPU device.
static cl_command_queue initialize_drivers(void)
{
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    cl_device_id cpu = nullptr;
    clGetPlatformIDs(COUNT_OF(platforms), platforms, &platform_count);
    for (cl_uint i = platform_count; i-- > 0;) {
        cl_device_id device = nullptr;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS)
            cpu = device;
    }
    cl_context cl = clCreateContext(nullptr, 1, &cpu, nullptr, nullptr, nullptr);
    return clCreateCommandQueueWithProperties(cl, cpu, nullptr, nullptr);
}

// Calls slm_device_list() in a second copy of libslm, which is loaded after fork().
static const char *list_devices_after_dlopen(void)
{
    void *const library = dlopen("libslm.so", RTLD_NOW);
    if (!library)
        return dlerror();
    slm_status (*const list_devices)(slm_device_info *, size_t, size_t *) = dlsym(library, "slm_device_list");
    const char *(*const get_last_error)(void) = dlsym(library, "slm_last_error");
    const slm_status status = list_devices(nullptr, 0, &(size_t){});
    return format_result(status, get_last_error());
}

static void *return_argument(void *argument)
{
    return argument;
}

static int run_fork_scenario(bool starts_in_parent, bool uses_dlopen)
{
    // A thread that does not belong to a driver must not cause libslm to reject the child process.
    pthread_t thread;
    pthread_create(&thread, nullptr, return_argument, nullptr);
    pthread_join(thread, nullptr);
    cl_command_queue queue = starts_in_parent ? initialize_drivers() : nullptr;
    const pid_t child = fork();
    if (child == 0) {
        alarm(TIMEOUT_SECONDS);
        queue = queue ? queue : initialize_drivers();
        if (uses_dlopen) {
            printf("[%s]", list_devices_after_dlopen());
        } else {
            printf("[%s]", round_trip_buffer(nullptr));
            printf("[%s]", round_trip_buffer(&(slm_context_params){.queue = queue}));
        }
        fflush(stdout);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    waitpid(child, &status, 0);
    printf(" parent [%s]", round_trip_buffer(nullptr));
    return status != 0;
}

// Leak detection is disabled because the scenarios do not release their OpenCL objects.
static void assert_scenario_output(const char *arguments, const char *expected)
{
    assert_shell(0, expected,
                 "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 LD_LIBRARY_PATH=\"$SLM_BUILD:$LD_LIBRARY_PATH\" '%s' %s",
                 program_path, arguments);
}

TEST(test_concurrent_first_calls_succeed)
{
    for (int run = 0; run < 3; run++)
        assert_scenario_output("--threads", "[ok][ok][ok][ok]");
}

TEST(test_child_rejects_driver_initialized_by_parent)
{
    assert_scenario_output("--fork parent linked", "[rejected][rejected] parent [ok]");
    assert_scenario_output("--fork parent dlopen", "[rejected] parent [ok]");
}

TEST(test_child_can_initialize_driver)
{
    assert_scenario_output("--fork child linked", "[ok][ok] parent [ok]");
    assert_scenario_output("--fork child dlopen", "[ok] parent [ok]");
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--threads") == 0) {
        alarm(TIMEOUT_SECONDS);
        run_threads();
        return EXIT_SUCCESS;
    }
    if (argc == 4 && strcmp(argv[1], "--fork") == 0)
        return run_fork_scenario(strcmp(argv[2], "parent") == 0, strcmp(argv[3], "dlopen") == 0);
    program_path = argv[0];
    return run_registered_tests(nullptr, nullptr);
}
