// usage: random_host_program SEED
// A valid OpenCL program with random build options, queues and event graphs. Its commands have no data race, so the
// output (the options, the result of each read, and the final buffers) depends only on SEED.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

enum { ELEMENT_COUNT = 64, BUFFER_COUNT = 5, QUEUE_COUNT = 3, EVENT_COUNT = 40, GRAPH_COUNT = 25 };
enum { BUFFER_BYTES = ELEMENT_COUNT * sizeof(cl_uint) };

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(99)))
#define CALL(call) REQUIRE((call) == CL_SUCCESS)

static const char *source =
    "#ifndef REMOVED\n#define REMOVED 5\n#endif\n"
    "kernel void mix_buffers(global uint *destination, global const uint *source, local uint *tile, uint salt)\n"
    "{\n"
    "    const size_t index = get_global_id(0) - get_global_offset(0), item = get_local_id(0);\n"
    "    tile[item] = source[index] * SCALE + salt;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    uint value = tile[get_local_size(0) - 1 - item] + BIAS + REMOVED + get_global_offset(0);\n"
    "#if ROTATE\n    value = rotate(value, 7u);\n#endif\n"
    "    destination[index] = 3 * destination[index] + value + __OPENCL_C_VERSION__;\n"
    "}\n";

// A bit set of event indices in one event_graph.
typedef uint64_t event_set;

typedef struct {
    cl_mem handle;
    event_set writers, readers;
} buffer_state;

typedef struct {
    cl_command_queue handle;
    bool is_out_of_order;
    event_set commands, barriers;
} queue_state;

typedef struct {
    buffer_state buffers[BUFFER_COUNT];
    queue_state queues[QUEUE_COUNT];
    size_t event_count;
    cl_event events[EVENT_COUNT];
    event_set ancestors[EVENT_COUNT]; // ancestors[i]: event i, and every event that a driver may order before event i
    event_set unset_user_events;
    cl_uint host_data[EVENT_COUNT][ELEMENT_COUNT];
} event_graph;

static uint64_t random_state;
static cl_device_id device;
static cl_context context;
static cl_kernel kernel;

static uint32_t generate_below(size_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random_state >> 33) % limit);
}

// Drivers accept different quoting, so build options are regenerated until the build succeeds.
static void build_kernel(void)
{
    static const char *const choices[][5] = {
        {"-DSCALE=3", "-D SCALE=5", "-DSCALE=\"7\"", "-DSCALE=\"(4 + 5)\"", "-D SCALE=\"1 + 2\""},
        {"-DBIAS=1", "-DBIAS=\"(4 + 4)\"", "-DBIAS=\"2\"", "-DBIAS='a'", "-DBIAS=sizeof(\"1\")"},
        {"", "-DROTATE", "-DROTATE=\"0\"", "-DROTATE=\"1\"", "-DROTATE=\"2 - 2\""},
        {"", "-DREMOVED=9", "-DREMOVED=9  -DREMOVED=9", "-I . -DUNUSED=\"a b\"", "-DREMOVED=\"-1\""},
        {"", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL3.0", "-Werror"},
        {"", "-w", "-cl-mad-enable", "-cl-fast-relaxed-math", "-cl-kernel-arg-info"},
    };
    for (int attempt = 0; !kernel; attempt++) {
        REQUIRE(attempt < 50);
        char options[256] = "";
        for (size_t i = 0; i < COUNT_OF(choices); i++)
            snprintf(options + strlen(options), sizeof options - strlen(options), "%s ",
                     choices[i][generate_below(COUNT_OF(choices[i]))]);
        cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        const cl_int code = clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
        printf("options %s: %d\n", options, code);
        kernel = code == CL_SUCCESS ? clCreateKernel(program, "mix_buffers", nullptr) : nullptr;
        CALL(clReleaseProgram(program));
    }
}

static event_set get_bit(size_t index)
{
    return (event_set)1 << index;
}

static void enqueue_kernel(cl_command_queue queue, cl_mem destination, cl_mem input, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    const size_t global_size = ELEMENT_COUNT, local_size = 16, offset = generate_below(3);
    CALL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &destination));
    CALL(clSetKernelArg(kernel, 1, sizeof(cl_mem), &input));
    CALL(clSetKernelArg(kernel, 2, local_size * sizeof(cl_uint), nullptr));
    CALL(clSetKernelArg(kernel, 3, sizeof(cl_uint), &(cl_uint){generate_below(1000)}));
    CALL(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global_size, &local_size, wait_count, wait_list, event));
}

static void enqueue_command(event_graph *graph)
{
    enum { KERNEL, COPY, FILL, WRITE, READ, MARKER, BARRIER };
    static const int kinds[] = {KERNEL, KERNEL, KERNEL, KERNEL, KERNEL, COPY, FILL, WRITE, READ, READ, MARKER, BARRIER};
    const int kind = kinds[generate_below(COUNT_OF(kinds))];
    const size_t index = graph->event_count++, written_index = generate_below(BUFFER_COUNT);
    queue_state *const queue = &graph->queues[generate_below(QUEUE_COUNT)];
    buffer_state *const written = &graph->buffers[written_index];
    buffer_state *const read = &graph->buffers[(written_index + 1 + generate_below(BUFFER_COUNT - 1)) % BUFFER_COUNT];
    const bool writes = kind <= WRITE, reads = kind <= COPY || kind == READ;

    // The wait list contains each conflicting command that the queue does not order, and sometimes a random event.
    const event_set implied = queue->is_out_of_order ? queue->barriers : queue->commands;
    event_set waits = ((writes ? written->writers | written->readers : 0) | (reads ? read->writers : 0)) & ~implied;
    if (index > 0 && generate_below(3) == 0)
        waits |= get_bit(generate_below(index));
    if (generate_below(3) == 0)
        waits |= graph->unset_user_events;
    // A driver may also order a marker after all commands of its queue, and serialize two reads of one buffer.
    const event_set parents = waits | implied | (kind >= MARKER ? queue->commands : 0) | (reads ? read->readers : 0);
    cl_event events[EVENT_COUNT], *const event = &graph->events[index];
    cl_uint count = 0;
    graph->ancestors[index] = get_bit(index);
    for (size_t i = 0; i < index; i++) {
        if (waits & get_bit(i))
            events[count++] = graph->events[i];
        if (parents & get_bit(i))
            graph->ancestors[index] |= graph->ancestors[i];
    }
    const cl_event *const list = count > 0 ? events : nullptr;
    cl_uint *const data = graph->host_data[index];
    for (size_t i = 0; i < ELEMENT_COUNT; i++)
        data[i] = generate_below(1000);

    if (kind == KERNEL)
        enqueue_kernel(queue->handle, written->handle, read->handle, count, list, event);
    else if (kind == COPY)
        CALL(clEnqueueCopyBuffer(queue->handle, read->handle, written->handle, 0, 0, BUFFER_BYTES, count, list, event));
    else if (kind == FILL)
        CALL(clEnqueueFillBuffer(queue->handle, written->handle, data, 4, 0, BUFFER_BYTES, count, list, event));
    else if (kind == WRITE)
        CALL(clEnqueueWriteBuffer(queue->handle, written->handle, CL_FALSE, 0, BUFFER_BYTES, data, count, list, event));
    else if (kind == READ)
        CALL(clEnqueueReadBuffer(queue->handle, read->handle, CL_FALSE, 0, BUFFER_BYTES, data, count, list, event));
    else if (kind == MARKER)
        CALL(clEnqueueMarkerWithWaitList(queue->handle, count, list, event));
    else
        CALL(clEnqueueBarrierWithWaitList(queue->handle, count, list, event));

    queue->commands |= get_bit(index);
    queue->barriers |= kind == BARRIER && count == 0 ? queue->commands : kind == BARRIER ? get_bit(index) : 0;
    written->writers |= writes ? get_bit(index) : 0;
    read->readers |= reads ? get_bit(index) : 0;
}

static void create_user_event(event_graph *graph)
{
    const size_t index = graph->event_count++;
    REQUIRE(graph->events[index] = clCreateUserEvent(context, nullptr));
    graph->ancestors[index] = get_bit(index);
    graph->unset_user_events |= get_bit(index);
}

// Completes the pending user events in `events`.
static void set_user_events(event_graph *graph, event_set events)
{
    for (size_t i = 0; i < graph->event_count; i++)
        if (events & graph->unset_user_events & get_bit(i))
            CALL(clSetUserEventStatus(graph->events[i], CL_COMPLETE));
    graph->unset_user_events &= ~events;
}

// Completes only the user events that event `index` depends on, then waits for that event.
static void wait_for_event(event_graph *graph, size_t index)
{
    set_user_events(graph, graph->ancestors[index]);
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        CALL(clFlush(graph->queues[i].handle));
    CALL(clWaitForEvents(1, &graph->events[index]));
}

static void print_elements(const cl_uint *data)
{
    for (size_t i = 0; i < ELEMENT_COUNT; i++)
        printf("%x%c", data[i], i + 1 < ELEMENT_COUNT ? ' ' : '\n');
}

static void run_graph(void)
{
    event_graph graph = {};
    cl_uint data[ELEMENT_COUNT];
    for (queue_state *queue = graph.queues; queue < graph.queues + QUEUE_COUNT; queue++) {
        queue->is_out_of_order = generate_below(2);
        const cl_command_queue_properties properties =
            (generate_below(2) ? CL_QUEUE_PROFILING_ENABLE : 0) |
            (queue->is_out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        REQUIRE(queue->handle = clCreateCommandQueue(context, device, properties, nullptr));
    }
    for (buffer_state *buffer = graph.buffers; buffer < graph.buffers + BUFFER_COUNT; buffer++) {
        for (size_t i = 0; i < ELEMENT_COUNT; i++)
            data[i] = generate_below(1000);
        REQUIRE(buffer->handle = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, nullptr));
    }
    // Without user events, the layer runs each launch synchronously in the enqueue call.
    const bool has_user_events = generate_below(4) > 0;
    while (graph.event_count < EVENT_COUNT) {
        const uint32_t choice = generate_below(8);
        if (choice == 0 && has_user_events)
            create_user_event(&graph);
        else if (choice == 1 && graph.event_count > 0)
            wait_for_event(&graph, graph.event_count - 1 - generate_below(size_min(graph.event_count, 4)));
        else
            enqueue_command(&graph);
    }
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        cl_command_type type = 0;
        wait_for_event(&graph, i);
        CALL(clGetEventInfo(graph.events[i], CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
        printf("event %zu has type %x\n", i, type);
        if (type == CL_COMMAND_READ_BUFFER)
            print_elements(graph.host_data[i]);
    }
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        CALL(clEnqueueReadBuffer(graph.queues[0].handle, graph.buffers[i].handle, CL_TRUE, 0, sizeof data, data, 0,
                                 nullptr, nullptr));
        print_elements(data);
        CALL(clReleaseMemObject(graph.buffers[i].handle));
    }
    for (size_t i = 0; i < EVENT_COUNT; i++)
        CALL(clReleaseEvent(graph.events[i]));
    // Intel's CPU runtime deadlocks if one of its workers drops the last reference to an out-of-order queue.
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        if (!graph.queues[i].is_out_of_order)
            CALL(clReleaseCommandQueue(graph.queues[i].handle));
}

// Uses the first platform; OCL_ICD_VENDORS selects the driver.
int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    random_state = strtoull(argv[1], nullptr, 10) * 0x9E3779B97F4A7C15U;
    cl_platform_id platform = nullptr;
    CALL(clGetPlatformIDs(1, &platform, nullptr));
    CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    REQUIRE(context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
    build_kernel();
    for (int i = 0; i < GRAPH_COUNT; i++)
        run_graph();
    puts("done");
}
