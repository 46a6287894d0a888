// usage: opencl_program SCENARIO [BUILD_OPTIONS]
// An OpenCL program without any slm dependency, as input for `slm check`. Prints "right" if the results are correct,
// else "wrong", and exits with $STATUS. Uses the platform whose name contains $PLATFORM (default: PoCL).
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GLOBAL_SIZE = 64, GROUP_SIZE = 32, EXIT_REQUIREMENT_FAILED = 99 };

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(EXIT_REQUIREMENT_FAILED)))
#define CALL(call) REQUIRE((call) == CL_SUCCESS)
#define EXTENSION(result, name, ...) ((result (*)(__VA_ARGS__))clGetExtensionFunctionAddressForPlatform(platform, name))

// The definition of the kernel `reverse`, without the `kernel` qualifier.
#define REVERSE_FUNCTION                                        \
    " void reverse(global int *data)\n"                         \
    "{\n"                                                       \
    "    local int tile[32 * PITCH];\n"                         \
    "    const size_t item = get_local_id(0);\n"                \
    "    tile[item * PITCH] = data[get_global_id(0)];\n"        \
    "    BARRIER;\n"                                            \
    "    data[get_global_id(0)] = tile[(31 - item) * PITCH];\n" \
    "    EXTRA;\n"                                              \
    "}\n"
static const char *reverse_source = "kernel" REVERSE_FUNCTION;
static const char *default_macros = "#ifndef PITCH\n#define PITCH 1\n#endif\n#ifndef EXTRA\n#define EXTRA\n#endif\n"
                                    "#ifndef BARRIER\n#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n#endif\n"
                                    "#line 1 \"reverse.cl\"\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static const char *options;
static _Atomic bool is_correct = true;

static cl_program create_program(const char *source)
{
    return clCreateProgramWithSource(context, 2, (const char *[]){default_macros, source}, nullptr, nullptr);
}

static cl_program build_program(cl_program program)
{
    CALL(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    char reported_options[4096];
    CALL(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof reported_options, reported_options,
                               nullptr));
    REQUIRE(!strstr(reported_options, "arg-info") && (!options || strstr(reported_options, options)));
    return program;
}

// Releases `program`, so the returned kernel holds its only reference.
static cl_kernel create_kernel(cl_program program, const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    CALL(clReleaseProgram(program));
    return kernel;
}

static cl_kernel build_kernel(const char *source, const char *name)
{
    return create_kernel(build_program(create_program(source)), name);
}

static cl_mem bind_iota_buffer(cl_kernel kernel)
{
    int data[GLOBAL_SIZE];
    for (int i = 0; i < GLOBAL_SIZE; i++)
        data[i] = i;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, nullptr);
    CALL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    return buffer;
}

static void enqueue_kernel(cl_kernel kernel, const cl_event *wait_event, cl_event *event)
{
    CALL(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &(size_t){GLOBAL_SIZE}, &(size_t){GROUP_SIZE},
                                wait_event != nullptr, wait_event, event));
}

static void verify_reversed(cl_mem buffer, int increment)
{
    int data[GLOBAL_SIZE];
    CALL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, nullptr, nullptr));
    for (int i = 0; i < GLOBAL_SIZE; i++)
        if (data[i] != (i ^ (GROUP_SIZE - 1)) + increment)
            is_correct = false;
    CALL(clReleaseMemObject(buffer));
}

static void run_reverse_kernel(cl_program program, int increment)
{
    cl_kernel kernel = create_kernel(program, "reverse");
    cl_mem buffer = bind_iota_buffer(kernel);
    for (int i = 0; i < 3; i++)
        enqueue_kernel(kernel, nullptr, nullptr);
    CALL(clReleaseKernel(kernel));
    verify_reversed(buffer, 3 * increment);
}

static void run_reverse(void)
{
    run_reverse_kernel(build_program(create_program(reverse_source)), 0);
}

static void crash_after_launch(void)
{
    run_reverse();
    _exit(raise(SIGKILL));
}

static void run_argument_kernel(void)
{
    cl_kernel kernel = build_kernel(
        "typedef struct { char c; long n; } pair;\n"
        "kernel void read_arguments(global long *out, pair p, float3 v, local int *scratch, global int *null_buffer,\n"
        "                 constant long *table, read_only image2d_t image, sampler_t sampler)\n"
        "{\n"
        "    scratch[get_local_id(0) + 2 * get_local_id(1)] = 5;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    if (get_global_id(0) != 13 || get_global_id(1) != 28) return;\n"
        "    const long actual[] = {p.n, v.z, scratch[0], null_buffer == 0, table[1], get_work_dim(),\n"
        "        read_imagei(image, sampler, (int2)(0)).y, get_global_size(1), get_local_size(1),\n"
        "        get_num_groups(0), get_group_id(1), get_global_offset(1)};\n"
        "    for (int i = 0; i < 12; i++) out[i] = actual[i];\n"
        "#ifdef PRINTS\n    printf(\"printed\\n\");\n#endif\n"
        "}\n",
        "read_arguments");
    const cl_long expected[] = {77, 3, 5, 1, 3, 2, 41, 9, 3, 2, 2, 20};
    cl_long actual[12];
    cl_mem parent_buffer = clCreateBuffer(context, 0, 4096 + sizeof actual, nullptr, nullptr);
    cl_mem out = clCreateSubBuffer(parent_buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                   &(cl_buffer_region){4096, sizeof actual}, nullptr);
    cl_mem table = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, 16, (void *)expected, nullptr);
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32},
                                 &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 1, 1}, (int[]){40, 41, 42, 43}, nullptr);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, nullptr);
    CALL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
    CALL(clSetKernelArg(kernel, 1, 16, (cl_long[]){1, 77}));
    CALL(clSetKernelArg(kernel, 2, 16, (float[]){1, 2, 3, 0}));
    CALL(clSetKernelArg(kernel, 3, 6 * sizeof(int), nullptr));
    CALL(clSetKernelArg(kernel, 4, sizeof(cl_mem), nullptr));
    CALL(clSetKernelArg(kernel, 5, sizeof(cl_mem), &table));
    CALL(clSetKernelArg(kernel, 6, sizeof(cl_mem), &image));
    const size_t offset[] = {10, 20}, size[] = {4, 9}, group[] = {2, 3};
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 2, offset, size, group, 0, nullptr, nullptr) ==
            CL_INVALID_KERNEL_ARGS);
    CALL(clSetKernelArg(kernel, 7, sizeof(cl_sampler), &sampler));
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 2, offset, size, (size_t[]){3, 3}, 0, nullptr, nullptr) ==
            CL_INVALID_WORK_GROUP_SIZE);
    CALL(clEnqueueNDRangeKernel(queue, kernel, 2, offset, size, group, 0, nullptr, nullptr));
    CALL(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof actual, actual, 0, nullptr, nullptr));
    cl_uint count = 0;
    CALL(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr));
    is_correct = count == 8 && memcmp(actual, expected, sizeof actual) == 0;
}

// The launch waits for a user event, which this thread completes only after releasing the kernel.
static void run_with_user_event(void)
{
    cl_kernel kernel = build_kernel(reverse_source, "reverse");
    cl_mem buffer = bind_iota_buffer(kernel);
    cl_event user_event = clCreateUserEvent(context, nullptr), launch_event = nullptr;
    enqueue_kernel(kernel, &user_event, &launch_event);
    CALL(clReleaseMemObject(bind_iota_buffer(kernel)));
    CALL(clReleaseKernel(kernel));
    cl_int status = CL_COMPLETE;
    CALL(clGetEventInfo(launch_event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
    CALL(clSetUserEventStatus(user_event, CL_COMPLETE));
    CALL(clWaitForEvents(1, &launch_event));
    cl_command_type type = 0;
    cl_ulong start = 0, end = 0;
    CALL(clGetEventInfo(launch_event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
    CALL(clGetEventProfilingInfo(launch_event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
    CALL(clGetEventProfilingInfo(launch_event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
    is_correct = status > CL_COMPLETE && type == CL_COMMAND_NDRANGE_KERNEL && start < end;
    verify_reversed(buffer, 0);
}

static void *reverse_in_thread(void *program)
{
    for (int i = 0; i < 5; i++) {
        CALL(clRetainProgram(program));
        run_reverse_kernel(program, 0);
    }
    return nullptr;
}

static void run_in_threads(void)
{
    cl_program program = build_program(create_program(reverse_source));
    pthread_t thread_ids[4];
    for (size_t i = 0; i < 4; i++)
        REQUIRE(pthread_create(&thread_ids[i], nullptr, reverse_in_thread, program) == 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(thread_ids[i], nullptr);
}

// The child process exits immediately. The parent then closes all file descriptors above 2, including the layer's.
static void run_across_fork(void)
{
    run_reverse();
    if (fork() == 0)
        exit(0);
    wait(nullptr);
    closefrom(3);
    run_reverse();
}

// Caches the program binary in a file whose name has the device version, and builds from source only if that file is
// missing or invalid. An empty binary is not cached.
static void run_cached_binary(void)
{
    static unsigned char binary[1 << 22];
    char path[256];
    CALL(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof path, path, nullptr));
    FILE *file = fopen(path, "rb");
    size_t bytes = file ? fread(binary, 1, sizeof binary, file) : 0;
    const unsigned char *binaries[] = {binary};
    cl_program program =
        bytes ? clCreateProgramWithBinary(context, 1, &device, &bytes, binaries, nullptr, nullptr) : nullptr;
    if (!program) {
        program = build_program(create_program(reverse_source));
        CALL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, nullptr));
        REQUIRE(bytes <= sizeof binary);
        CALL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, nullptr));
        if (bytes == 0) {
            run_reverse_kernel(program, 0);
            return;
        }
        REQUIRE((file = fopen(path, "wb")) && fwrite(binary, 1, bytes, file) == bytes && fclose(file) == 0);
        CALL(clReleaseProgram(program));
        program = clCreateProgramWithBinary(context, 1, &device, &bytes, binaries, nullptr, nullptr);
    }
    run_reverse_kernel(build_program(program), 0);
}

// Writes tuned.h, whose EXTRA adds `increment` to each element.
static void write_header(int increment)
{
    FILE *const file = fopen("tuned.h", "w");
    REQUIRE(file && fprintf(file, "#undef EXTRA\n#define EXTRA data[get_global_id(0)] += %d\n", increment) > 0);
    fclose(file);
}

// Models an autotuner: the source's header changes between builds, and is deleted before the launches.
static void run_with_changing_header(void)
{
    cl_program programs[2];
    for (int i = 0; i < 2; i++) {
        write_header(i);
        programs[i] = build_program(create_program("#include \"tuned.h\"\nkernel" REVERSE_FUNCTION));
    }
    unlink("tuned.h");
    for (int i = 0; i < 2; i++)
        run_reverse_kernel(programs[i], i);
}

static cl_program link_units(void(CL_CALLBACK *callback)(cl_program, void *), void *data)
{
    cl_program header = clCreateProgramWithSource(
        context, 1, (const char *[]){"void reverse_in(global int *data, local int *tile);\n"}, nullptr, nullptr);
    cl_program units[] = {
        create_program("#include \"helper.h\"\nenum { first_line = __LINE__ };\n#if 0\n#include \"helper.h\"\n#elif 1\n"
                       "typedef char line_number_check[__LINE__ == first_line + 4 ? 1 : -1];\n"
                       "#include \"helper.h\" /* a comment\nof two lines */\n#endif\n"
                       "kernel void reverse(global int *data) { local int tile[32]; reverse_in(data, tile); }\n"),
        create_program("#line 1 \"helper.cl\"\nvoid reverse_in(global int *data, local int *tile)\n"
                       "{ tile[get_local_id(0)] = data[get_global_id(0)]; BARRIER;\n"
                       "  data[get_global_id(0)] = tile[31 - get_local_id(0)]; }\n")};
    for (size_t i = 0; i < 2; i++)
        CALL(clCompileProgram(units[i], 0, nullptr, options, 1, &header, (const char *[]){"helper.h"}, nullptr,
                              nullptr));
    return clLinkProgram(context, 0, nullptr, nullptr, 2, units, callback, data, nullptr);
}

static void run_linked_program(void)
{
    run_reverse_kernel(link_units(nullptr, nullptr), 0);
}

static void CL_CALLBACK create_kernel_in_callback(cl_program program, void *kernel)
{
    *(_Atomic cl_kernel *)kernel = clCreateKernel(program, "reverse", nullptr);
}

static void run_link_callback(void)
{
    static _Atomic cl_kernel kernel;
    REQUIRE(link_units(create_kernel_in_callback, (void *)&kernel));
    while (!kernel)
        usleep(1000);
    cl_mem buffer = bind_iota_buffer(kernel);
    enqueue_kernel(kernel, nullptr, nullptr);
    verify_reversed(buffer, 0);
}

// Launches through cl_khr_command_buffer. Its types are passed as void *, because Debian's headers may lack them.
static void run_command_buffer(void)
{
    cl_kernel kernel = build_kernel(reverse_source, "reverse");
    cl_mem buffer = bind_iota_buffer(kernel);
    void *const commands =
        EXTENSION(void *, "clCreateCommandBufferKHR", cl_uint, void *, void *, void *)(1, &queue, nullptr, nullptr);
    CALL(EXTENSION(cl_int, "clCommandNDRangeKernelKHR", void *, void *, void *, cl_kernel, cl_uint, void *, void *,
                   void *, cl_uint, void *, void *, void *)(commands, nullptr, nullptr, kernel, 1, nullptr,
                                                            &(size_t){GLOBAL_SIZE}, &(size_t){GROUP_SIZE}, 0, nullptr,
                                                            nullptr, nullptr));
    CALL(EXTENSION(cl_int, "clFinalizeCommandBufferKHR", void *)(commands));
    CALL(EXTENSION(cl_int, "clEnqueueCommandBufferKHR", cl_uint, void *, void *, cl_uint, void *,
                   void *)(0, nullptr, commands, 0, nullptr, nullptr));
    verify_reversed(buffer, 0);
}

// The first launch waits for a user event. The host waits for the second launch, which is independent of the first.
static void run_out_of_order(void)
{
    queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    cl_kernel kernel = build_kernel(reverse_source, "reverse");
    cl_event user_event = clCreateUserEvent(context, nullptr), first = nullptr, second = nullptr;
    cl_mem first_buffer = bind_iota_buffer(kernel);
    enqueue_kernel(kernel, &user_event, &first);
    cl_mem second_buffer = bind_iota_buffer(kernel);
    enqueue_kernel(kernel, nullptr, &second);
    CALL(clWaitForEvents(1, &second));
    CALL(clSetUserEventStatus(user_event, CL_COMPLETE));
    CALL(clWaitForEvents(1, &first));
    verify_reversed(first_buffer, 0);
    verify_reversed(second_buffer, 0);
}

// Completes one launch, then enqueues a launch that waits for `user_event`, and returns that launch's event.
static cl_event enqueue_blocked_launch(cl_event user_event)
{
    cl_kernel kernel = build_kernel(reverse_source, "reverse");
    cl_event event = nullptr;
    bind_iota_buffer(kernel);
    enqueue_kernel(kernel, nullptr, nullptr);
    CALL(clFinish(queue));
    enqueue_kernel(kernel, &user_event, &event);
    return event;
}

static void exit_with_pending_launch(void)
{
    enqueue_blocked_launch(clCreateUserEvent(context, nullptr));
}

static void cancel_launch(void)
{
    cl_event user_event = clCreateUserEvent(context, nullptr), event = enqueue_blocked_launch(user_event);
    CALL(clSetUserEventStatus(user_event, -1));
    is_correct = clWaitForEvents(1, &event) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

static pthread_mutex_t callback_mutex = PTHREAD_MUTEX_INITIALIZER;

static void CL_CALLBACK acquire_mutex(void *unused)
{
    pthread_mutex_lock(&callback_mutex);
    pthread_mutex_unlock(&callback_mutex);
}

// The launch follows a native kernel that needs a mutex, which the host holds until the enqueue has returned.
static void run_after_native_kernel(void)
{
    cl_kernel kernel = build_kernel(reverse_source, "reverse");
    cl_mem buffer = bind_iota_buffer(kernel);
    pthread_mutex_lock(&callback_mutex);
    CALL(clEnqueueNativeKernel(queue, acquire_mutex, &(int){}, sizeof(int), 0, nullptr, nullptr, 0, nullptr, nullptr));
    enqueue_kernel(kernel, nullptr, nullptr);
    pthread_mutex_unlock(&callback_mutex);
    verify_reversed(buffer, 0);
}

static int *allocate_svm(size_t element_count)
{
    int *const data = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, element_count * sizeof(int), 0);
    REQUIRE(data);
    return memset(data, 0, element_count * sizeof(int));
}

// The kernel polls memory that the host writes after the enqueue.
static void run_polling_kernel(void)
{
    cl_kernel kernel =
        build_kernel("kernel void poll(global volatile int *flags) { while (!flags[0]); flags[1] = 7; }\n", "poll");
    volatile int *const flags = allocate_svm(2);
    CALL(clSetKernelArgSVMPointer(kernel, 0, (void *)flags));
    CALL(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
    CALL(clFlush(queue));
    flags[0] = 1;
    CALL(clFinish(queue));
    is_correct = flags[1] == 7;
}

// Passes `data` + $OFFSET to the kernel, which stores 7 at index $INDEX of that pointer. `data` has 16 elements.
static void store_at_offset(cl_kernel kernel, int *data, cl_int (*set_pointer)(cl_kernel, cl_uint, const void *))
{
    const char *const offset_text = getenv("OFFSET"), *const index_text = getenv("INDEX");
    REQUIRE(offset_text && index_text);
    const cl_long offset = strtol(offset_text, nullptr, 10), index = strtol(index_text, nullptr, 10);
    // Bind a buffer first, to test that set_pointer replaces the binding.
    bind_iota_buffer(kernel);
    CALL(set_pointer(kernel, 0, data + offset));
    CALL(clSetKernelArg(kernel, 1, sizeof index, &index));
    CALL(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
    CALL(clFinish(queue));
    for (int i = 0; i < 16; i++)
        if (data[i] != (i == offset + index ? 7 : 0))
            is_correct = false;
}

static const char *store_source = "kernel void store(global int *data, long index) { data[index] = 7; }\n";

static void run_svm_offset(void)
{
    store_at_offset(build_kernel(store_source, "store"), allocate_svm(16), clSetKernelArgSVMPointer);
}

static void run_usm_offset(void)
{
    int *const data = EXTENSION(void *, "clHostMemAllocINTEL", cl_context, void *, size_t, cl_uint,
                                cl_int *)(context, nullptr, 16 * sizeof(int), 0, nullptr);
    REQUIRE(data);
    memset(data, 0, 16 * sizeof(int));
    cl_kernel kernel = build_kernel(store_source, "store");
    CALL(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, sizeof(cl_bool),
                             &(cl_bool){CL_TRUE}));
    store_at_offset(kernel, data, EXTENSION(cl_int, "clSetKernelArgMemPointerINTEL", cl_kernel, cl_uint, const void *));
}

static void run_system_svm(void)
{
    static int data[16];
    store_at_offset(build_kernel(store_source, "store"), data, clSetKernelArgSVMPointer);
}

// Launches the kernel `name`, and prints the value of the program-scope variable `n` that the kernel outputs.
static void print_counter(cl_program program, const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    cl_mem buffer = bind_iota_buffer(kernel);
    int value = 0;
    CALL(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
    CALL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
    CALL(clReleaseKernel(kernel));
    printf("%d ", value);
}

// Each program has a separate `n`, shared by its kernels. The expected output is 1 1 2 2 3.
static void run_global_variables(void)
{
    const char source[] = "global int n;\n"
                          "kernel void increment(global int *out) { *out = ++n; }\n"
                          "kernel void load(global int *out) { *out = n; EXTRA; }\n";
    cl_program first = build_program(create_program(source)), second = build_program(create_program(source));
    print_counter(first, "increment");
    print_counter(second, "increment");
    print_counter(first, "increment");
    print_counter(first, "load");
    print_counter(first, "increment");
}

static cl_device_id create_sub_device(void)
{
    cl_device_id sub_device = nullptr;
    const cl_device_partition_property properties[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                       CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    CALL(clCreateSubDevices(device, properties, 1, &sub_device, nullptr));
    return sub_device;
}

// The context contains all `devices`. The program is built for the first device, and runs on the last.
static void reverse_on_devices(const cl_device_id *devices, cl_uint count)
{
    REQUIRE(context = clCreateContext(nullptr, count, devices, nullptr, nullptr, nullptr));
    REQUIRE(queue = clCreateCommandQueue(context, devices[count - 1], 0, nullptr));
    cl_program program = create_program(reverse_source);
    CALL(clBuildProgram(program, 1, devices, options, nullptr, nullptr));
    run_reverse_kernel(program, 0);
}

static void run_on_sub_device(void)
{
    reverse_on_devices((cl_device_id[]){device, create_sub_device()}, 2);
}

static void run_in_sub_device_context(void)
{
    reverse_on_devices((cl_device_id[]){create_sub_device()}, 1);
}

static void run_kernel_exec(void)
{
    run_reverse_kernel(build_program(create_program("kernel_exec(32, int)" REVERSE_FUNCTION)), 0);
}

// The child process inherits the driver and the layer, and outlives the parent by up to $LIFETIME seconds.
static void fork_surviving_child(void)
{
    run_reverse();
    const char *const lifetime = getenv("LIFETIME");
    REQUIRE(lifetime);
    if (fork() == 0) {
        const double seconds = strtod(lifetime, nullptr);
        closefrom(0);
        for (int i = 0; i < 100 * seconds && access("stop", F_OK) != 0; i++)
            usleep(10000);
        _exit(0);
    }
}

// RLIMIT_NOFILE prevents the layer from opening a socket for the second launch.
static void run_without_descriptors(void)
{
    cl_kernel kernel = build_kernel(reverse_source, "reverse");
    bind_iota_buffer(kernel);
    enqueue_kernel(kernel, nullptr, nullptr);
    CALL(clFinish(queue));
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}) == 0);
    enqueue_kernel(kernel, nullptr, nullptr);
    CALL(clFinish(queue));
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

// Modifies the included header between clCompileProgram() and clLinkProgram().
static void link_after_header_edit(void)
{
    cl_program unit = create_program("#include \"tuned.h\"\nkernel" REVERSE_FUNCTION);
    write_header(1);
    CALL(clCompileProgram(unit, 0, nullptr, options, 0, nullptr, nullptr, nullptr, nullptr));
    write_header(2);
    run_reverse_kernel(clLinkProgram(context, 0, nullptr, nullptr, 1, &unit, nullptr, nullptr, nullptr), 1);
}

// Launches each kernel of the source on standard input once, with one buffer as its argument.
static void run_source_file(void)
{
    static char source[1 << 16];
    REQUIRE(fread(source, 1, sizeof source - 1, stdin) > 0);
    cl_kernel kernels[16];
    cl_uint count = 0;
    CALL(clCreateKernelsInProgram(build_program(create_program(source)), 16, kernels, &count));
    for (cl_uint i = 0; i < count; i++) {
        cl_mem buffer = bind_iota_buffer(kernels[i]);
        enqueue_kernel(kernels[i], nullptr, nullptr);
        CALL(clFinish(queue));
        CALL(clReleaseMemObject(buffer));
    }
}

// Keeps one of two references to a buffer, and a sub-buffer. The forked child must not report them again.
static void exit_with_unreleased_buffers(void)
{
    run_reverse();
    cl_mem buffer = clCreateBuffer(context, 0, 256, nullptr, nullptr);
    REQUIRE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 16}, nullptr));
    CALL(clRetainMemObject(buffer));
    CALL(clReleaseMemObject(buffer));
    if (fork() == 0)
        exit(0);
    wait(nullptr);
}

static void open_platform(void)
{
    const char *const requested_name = getenv("PLATFORM");
    cl_platform_id platforms[16];
    cl_uint count = 0;
    CALL(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && !platform; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, nullptr);
        if (strstr(name, requested_name ? requested_name : "Portable Computing Language"))
            platform = platforms[i];
    }
    REQUIRE(platform);
    CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"reverse", run_reverse},
                     {"nothing"},
                     {"crash", crash_after_launch},
                     {"arguments", run_argument_kernel},
                     {"events", run_with_user_event},
                     {"threads", run_in_threads},
                     {"forks", run_across_fork},
                     {"cache", run_cached_binary},
                     {"includes", run_with_changing_header},
                     {"linked", run_linked_program},
                     {"recorded", run_command_buffer},
                     {"link_callback", run_link_callback},
                     {"out_of_order", run_out_of_order},
                     {"pending", exit_with_pending_launch},
                     {"cancel", cancel_launch},
                     {"native_kernel", run_after_native_kernel},
                     {"poll", run_polling_kernel},
                     {"svm", run_svm_offset},
                     {"usm", run_usm_offset},
                     {"system_svm", run_system_svm},
                     {"global_variables", run_global_variables},
                     {"sub_device", run_on_sub_device},
                     {"sub_device_context", run_in_sub_device_context},
                     {"kernel_exec", run_kernel_exec},
                     {"forked_child", fork_surviving_child},
                     {"no_descriptors", run_without_descriptors},
                     {"file", run_source_file},
                     {"unreleased", exit_with_unreleased_buffers},
                     {"edited_header", link_after_header_edit}};
    REQUIRE(argc > 1);
    options = argv[2];
    open_platform();
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0 && scenarios[i].run)
            scenarios[i].run();
    puts(is_correct ? "right" : "wrong");
    const char *const status = getenv("STATUS");
    return status ? (int)strtol(status, nullptr, 10) : 0;
}
