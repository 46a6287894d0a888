// kernel_runner FILE KERNEL [BUILD_OPTIONS]
//
// An OpenCL program for the tests of `slm check`. It runs KERNEL(global int *out, global int *in) on 4 work-groups of
// 16 work-items, with out[i] = 0 and in[i] = i, and prints out[0..3]. The two buffers are adjacent in memory.
#include "plain_opencl.h"

enum { GLOBAL_SIZE = 64, LOCAL_SIZE = 16 };

static cl_program build_program(cl_context context, const char *path, const char *options)
{
    FILE *const file = fopen(path, "r");
    char *source = nullptr;
    REQUIRE(file && getdelim(&source, &(size_t){}, '\0', file) > 0);
    fclose(file);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, nullptr, nullptr);
    free(source);
    REQUIRE(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr) == CL_SUCCESS);
    return program;
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 3);
    cl_device_id device = find_device();
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_kernel kernel = clCreateKernel(build_program(context, argv[1], argc > 3 ? argv[3] : ""), argv[2], nullptr);
    cl_int values[2][GLOBAL_SIZE] = {};
    for (int i = 0; i < GLOBAL_SIZE; i++)
        values[1][i] = i;
    cl_mem parent = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, nullptr), buffers[2];
    for (cl_uint i = 0; i < 2; i++) {
        const cl_buffer_region region = {i * sizeof values[0], sizeof values[0]};
        buffers[i] = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
        REQUIRE(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]) == CL_SUCCESS);
    }
    const size_t global_size = GLOBAL_SIZE, local_size = LOCAL_SIZE;
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global_size, &local_size, 0, nullptr, nullptr) ==
            CL_SUCCESS);
    REQUIRE(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof values[0], values[0], 0, nullptr, nullptr) ==
            CL_SUCCESS);
    printf("out: %d %d %d %d\n", values[0][0], values[0][1], values[0][2], values[0][3]);
}
