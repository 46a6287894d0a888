// An OpenCL program for the tests of `slm check`. For each way to write a buffer, it writes bytes 1024 to 1151 of a new
// buffer, and reads them with the kernel `read_written`. It then reads one byte too many with `read_past_end`.
#include "plain_opencl.h"

#define CALL(call) REQUIRE((call) == CL_SUCCESS)

enum { BUFFER_BYTES = 4096, FIRST = 1024, BYTES = 128 };

static const char source[] =
    "#line 1 \"writes.cl\"\n"
    "#define ID get_global_id(0)\n"
    "kernel void read_written(global uchar *in, global uchar *out) { out[ID] = in[ID]; }\n"
    "kernel void read_past_end(global uchar *in, global uchar *out) { out[ID] = in[ID + 1]; }\n"
    "kernel void write_bytes(global uchar *data) { data[ID] = 1; data[ID] += data[ID]; }\n"
    "kernel void write_unchecked(global uchar *data) { data[ID] = 1; }\n";

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_mem initialized;
static const char zeros[BUFFER_BYTES];
static const size_t zero_origin[3], rectangle_origin[3] = {0, 2, 1}, rectangle[3] = {32, 4, 1};
enum { ROW_PITCH = 32, SLICE_PITCH = FIRST - 2 * ROW_PITCH };

static void launch_kernel(const char *name, cl_mem buffer, cl_mem output, size_t first)
{
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    CALL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    if (output)
        CALL(clSetKernelArg(kernel, 1, sizeof(cl_mem), &output));
    CALL(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &(size_t){BYTES}, &(size_t){BYTES / 2}, 0, nullptr, nullptr));
    CALL(clReleaseKernel(kernel));
}

static void write_range(cl_mem buffer)
{
    CALL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, FIRST + 3, BYTES - 3, zeros, 0, nullptr, nullptr));
    CALL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, FIRST + 3, zeros, 0, nullptr, nullptr));
}

static void fill_range(cl_mem buffer)
{
    CALL(clEnqueueFillBuffer(queue, buffer, zeros, 4, FIRST, BYTES, 0, nullptr, nullptr));
}

static void copy_range(cl_mem buffer)
{
    CALL(clEnqueueCopyBuffer(queue, initialized, buffer, 0, FIRST, BYTES, 0, nullptr, nullptr));
}

static void write_rectangle(cl_mem buffer)
{
    CALL(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, rectangle_origin, zero_origin, rectangle, ROW_PITCH,
                                  SLICE_PITCH, 0, 0, zeros, 0, nullptr, nullptr));
}

static void copy_rectangle(cl_mem buffer)
{
    CALL(clEnqueueCopyBufferRect(queue, initialized, buffer, zero_origin, rectangle_origin, rectangle, 0, 0, ROW_PITCH,
                                 SLICE_PITCH, 0, nullptr, nullptr));
}

static void copy_image(cl_mem buffer)
{
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                 &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 4}, (void *)zeros, nullptr);
    CALL(
        clEnqueueCopyImageToBuffer(queue, image, buffer, zero_origin, (size_t[]){8, 4, 1}, FIRST, 0, nullptr, nullptr));
    CALL(clReleaseMemObject(image));
}

// A map for reading initializes nothing.
static void map_range(cl_mem buffer)
{
    for (size_t writes = 0; writes <= 1; writes++) {
        void *const mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, writes ? CL_MAP_WRITE : CL_MAP_READ, FIRST,
                                                writes ? BYTES : 2 * BYTES, 0, nullptr, nullptr, nullptr);
        CALL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
    }
}

static void write_in_kernel(cl_mem buffer)
{
    launch_kernel("write_bytes", buffer, nullptr, FIRST);
}

static void write_sub_buffer(cl_mem buffer)
{
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){FIRST, 512}, nullptr);
    launch_kernel("write_bytes", part, nullptr, 0);
    CALL(clReleaseMemObject(part));
}

static void write_unchecked(cl_mem buffer)
{
    launch_kernel("write_unchecked", buffer, nullptr, FIRST);
}

int main(void)
{
    void (*const methods[])(cl_mem) = {write_range, fill_range, copy_range,      write_rectangle,  copy_rectangle,
                                       copy_image,  map_range,  write_in_kernel, write_sub_buffer, write_unchecked};
    cl_device_id device = find_device();
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    program = clCreateProgramWithSource(context, 1, (const char *[]){source}, nullptr, nullptr);
    CALL(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    initialized = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, (void *)zeros, nullptr);
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        cl_mem buffer = clCreateBuffer(context, 0, BUFFER_BYTES, nullptr, nullptr);
        methods[i](buffer);
        launch_kernel("read_written", buffer, initialized, FIRST);
        launch_kernel("read_past_end", buffer, initialized, FIRST);
        CALL(clFinish(queue));
        CALL(clReleaseMemObject(buffer));
    }
    CALL(clReleaseMemObject(initialized));
}
