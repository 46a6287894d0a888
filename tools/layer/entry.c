// The entry points through which the ICD loader queries and initializes the layer. exports.map hides all other symbols.
#include "layer/layer.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/sizes.h"
#include "layer/ipc_client.h"
#include "layer/records.h"

#define EXPORTED __attribute__((visibility("default")))

// Newer ICD loaders require clInitLayerWithProperties() and clDeinitLayer(), which older headers do not declare.
EXPORTED cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret,
                                          const cl_properties *properties);
EXPORTED cl_int clDeinitLayer(void);

cl_icd_dispatch next_dispatch;

cl_int write_query_result(const void *result, size_t bytes, size_t capacity, void *value, size_t *result_bytes)
{
    if (value && capacity < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, result, bytes);
    if (result_bytes)
        *result_bytes = bytes;
    return CL_SUCCESS;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "slm check";
    if (param_name == CL_LAYER_API_VERSION)
        return write_query_result(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
    return param_name == CL_LAYER_NAME
               ? write_query_result(name, sizeof name, param_value_size, param_value, param_value_size_ret)
               : CL_INVALID_VALUE;
}

// Prevents the library at `address` from being unloaded, since `next_dispatch` outlives a dlclose() of the loader.
static void pin_library(const void *address)
{
    Dl_info library;
    if (dladdr(address, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                            const cl_icd_dispatch **layer_dispatch_ret)
{
    // The loader fills in the entries of `table` that remain NULL.
    static cl_icd_dispatch table;
    static bool started;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    const size_t bytes = size_min(num_entries * sizeof(void *), sizeof table);

    // A process may have two loaders, such as the system's and a Python wheel's. Each loader reaches every driver.
    pthread_mutex_lock(&lock);
    if (!started && ipc_start_client()) {
        started = true;
        memcpy(&next_dispatch, target_dispatch, bytes);
        pin_library((const void *)next_dispatch.clGetPlatformIDs);
        pthread_atfork(records_lock, records_unlock, records_unlock);
        intercept_program_calls(&table);
        intercept_kernel_calls(&table);
        intercept_buffer_calls(&table);
        intercept_buffer_writes(&table);
        intercept_svm_calls(&table);
        intercept_event_calls(&table);
        intercept_launch_calls(&table);
        intercept_extension_calls(&table);
        intercept_hashcat_calls(&table);
    }
    pthread_mutex_unlock(&lock);
    *num_entries_ret = (cl_uint)(bytes / sizeof(void *));
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret,
                                 [[maybe_unused]] const cl_properties *properties)
{
    return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

// No cleanup is needed: findings are sent immediately, and instrumented kernels are released with their programs.
cl_int clDeinitLayer(void)
{
    return CL_SUCCESS;
}
