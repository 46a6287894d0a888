// Enqueues a plan between an application's OpenCL commands, using the application's buffer and out-of-order queue.
#include <slm/slm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_cl_status(cl_int code)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", code);
        exit(EXIT_FAILURE);
    }
}

static void check_slm_status(slm_status status)
{
    if (status != SLM_OK) {
        fprintf(stderr, "%s\n", slm_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    slm_device_info device;
    cl_command_queue_properties supported = 0;
    cl_int code = CL_SUCCESS;
    check_slm_status(slm_device_list(&device, 1, &(size_t){}));
    check_cl_status(clGetDeviceInfo(device.id, CL_DEVICE_QUEUE_PROPERTIES, sizeof supported, &supported, nullptr));
    cl_context cl = clCreateContext(nullptr, 1, &device.id, nullptr, nullptr, &code);
    check_cl_status(code);
    cl_command_queue queue =
        clCreateCommandQueue(cl, device.id, supported & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &code);
    check_cl_status(code);
    cl_mem buffer = clCreateBuffer(cl, CL_MEM_READ_WRITE, 12, nullptr, &code);
    check_cl_status(code);

    slm_context *context = nullptr;
    slm_plan *plan = nullptr;
    check_slm_status(slm_context_create(&(slm_context_params){.queue = queue}, &context));
    check_slm_status(
        slm_plan_transpose(context, &(slm_transpose_params){.elem_bytes = 1, .rows = 2, .cols = 3}, &plan));

    // Only the events order these commands. The plan reads the buffer's first half and writes its second half.
    cl_event written = nullptr, transposed = nullptr;
    char result[7] = "";
    check_cl_status(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 6, "abcdef", 0, nullptr, &written));
    const slm_enqueue_params call = {
        .dst_offset_bytes = 6, .wait_list = &written, .wait_count = 1, .event = &transposed};
    check_slm_status(slm_plan_enqueue(plan, buffer, buffer, &call));
    check_cl_status(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 6, 6, result, 1, &transposed, nullptr));

    clReleaseEvent(written);
    clReleaseEvent(transposed);
    slm_plan_destroy(plan);
    slm_context_destroy(context);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(cl);

    const bool is_correct = strcmp(result, "adbecf") == 0;
    printf("own_queue: %s\n", is_correct ? "right" : result);
    return !is_correct;
}
