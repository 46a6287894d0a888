#include "layer/extensions.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "layer/buffers.h"
#include "layer/filters.h"
#include "layer/kernels.h"
#include "layer/svm.h"

static const char *_Atomic unknown_setter;

void *extensions_find_function(cl_kernel kernel, const char *name)
{
    cl_context context = nullptr;
    cl_platform_id platform = nullptr;
    size_t bytes = 0;
    if (!kernel || clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, nullptr) != CL_SUCCESS ||
        next_dispatch.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, nullptr, &bytes) != CL_SUCCESS)
        return nullptr;
    cl_device_id *const devices = malloc(bytes);
    if (devices && next_dispatch.clGetContextInfo(context, CL_CONTEXT_DEVICES, bytes, devices, nullptr) == CL_SUCCESS)
        clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    free(devices);
    return platform ? next_dispatch.clGetExtensionFunctionAddressForPlatform(platform, name) : nullptr;
}

const char *extensions_get_unknown_setter(void)
{
    return unknown_setter;
}

static cl_int set_usm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    pointer_setter *const set = (pointer_setter *)extensions_find_function(kernel, "clSetKernelArgMemPointerINTEL");
    const cl_int code = set ? set(kernel, index, pointer) : CL_INVALID_KERNEL;
    if (code == CL_SUCCESS)
        record_argument(kernel, index, (recorded_argument){.state = ARGUMENT_SVM, .svm_pointer = pointer}, nullptr);
    return code;
}

static cl_int set_arm_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    static const char name[] = "clSetKernelArgSVMPointerARM";
    pointer_setter *const set = (pointer_setter *)extensions_find_function(kernel, name);
    const cl_int code = set ? set(kernel, index, pointer) : CL_INVALID_KERNEL;
    if (code == CL_SUCCESS)
        record_argument(kernel, index, (recorded_argument){.state = ARGUMENT_UNSUPPORTED, .setter_name = name},
                        nullptr);
    return code;
}

static cl_int set_device_address_argument(cl_kernel kernel, cl_uint index, cl_ulong address)
{
    static const char name[] = "clSetKernelArgDevicePointerEXT";
    auto set = (typeof(&set_device_address_argument))extensions_find_function(kernel, name);
    const cl_int code = set ? set(kernel, index, address) : CL_INVALID_KERNEL;
    if (code == CL_SUCCESS)
        record_argument(kernel, index, (recorded_argument){.state = ARGUMENT_UNSUPPORTED, .setter_name = name},
                        nullptr);
    return code;
}

// A kernel in a command buffer (cl_khr_command_buffer) bypasses the layer when it runs, so it is reported as unchecked.
// The signature avoids the extension's types, which differ between header versions.
static cl_int record_command_buffer_launch(void *buffer, cl_command_queue queue, const void *properties,
                                           cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                                           const size_t *global_size, const size_t *local_size, cl_uint wait_count,
                                           const cl_uint *wait_list, cl_uint *sync_point, void **handle)
{
    auto next = (typeof(&record_command_buffer_launch))extensions_find_function(kernel, "clCommandNDRangeKernelKHR");
    if (!next)
        return CL_INVALID_KERNEL;
    const cl_int code = next(buffer, queue, properties, kernel, dimensions, offset, global_size, local_size, wait_count,
                             wait_list, sync_point, handle);
    if (code == CL_SUCCESS) {
        kernel_record *const record = retain_kernel_record(kernel);
        const finding_header header = make_finding_header("", record ? record->name : "?");
        slm_set_error("it is recorded in a command buffer");
        send_finding(&header, FINDING_STARTED, nullptr, 0);
        const program_record *const program = record ? record->program : nullptr;
        if (!is_kernel_selected(header.kernel) && program_allows_original_kernel(program))
            send_finding(&header, FINDING_FILTERED, nullptr, 0);
        else
            program_report_unchecked_launch(program, &header);
        record_release_reference(record);
    }
    return code;
}

// Returns the layer's wrapper for `name`, or `function`, the driver's implementation, if no wrapper exists.
static void *wrap_function(const char *name, void *function)
{
    static const struct {
        const char *name;
        void *wrapper;
    } wrappers[] = {
        {"clCommandNDRangeKernelKHR", (void *)record_command_buffer_launch},
        {"clSetKernelArgMemPointerINTEL", (void *)set_usm_argument},
        {"clSetKernelArgSVMPointerARM", (void *)set_arm_svm_argument},
        {"clSetKernelArgDevicePointerEXT", (void *)set_device_address_argument},
    };
    if (!function)
        return nullptr;
    // The commands in a command buffer bypass the layer.
    if (strcmp(name, "clEnqueueCommandBufferKHR") == 0)
        buffers_stop_tracking_writes();
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (strcmp(name, wrappers[i].name) == 0)
            return wrappers[i].wrapper;
    if (strncmp(name, "clSetKernel", strlen("clSetKernel")) == 0 && !unknown_setter)
        unknown_setter = strdup(name);
    return function;
}

static void *find_function(cl_platform_id platform, const char *name)
{
    return wrap_function(name, next_dispatch.clGetExtensionFunctionAddressForPlatform(platform, name));
}

static void *find_function_on_any_platform(const char *name)
{
    return wrap_function(name, next_dispatch.clGetExtensionFunctionAddress(name));
}

void intercept_extension_calls(cl_icd_dispatch *table)
{
    table->clGetExtensionFunctionAddressForPlatform = find_function;
    table->clGetExtensionFunctionAddress = find_function_on_any_platform;
}
