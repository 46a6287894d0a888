#include "layer/svm.h"

#include <search.h>
#include <stdlib.h>

#include "layer/extensions.h"
#include "layer/records.h"

typedef struct {
    uintptr_t base;
    size_t bytes; // the allocation size; 0 if there is no allocation
} allocation;

// A tsearch() tree of the SVM allocations, guarded by records_lock().
static void *allocations;

// Orders two allocations by address. Overlapping address ranges compare equal.
static int compare_ranges(const void *a, const void *b)
{
    const allocation *const x = a, *const y = b;
    return (x->base >= y->base + y->bytes) - (y->base >= x->base + x->bytes);
}

static allocation find_svm_allocation(const void *pointer)
{
    records_lock();
    allocation *const *const node = tfind(&(allocation){(uintptr_t)pointer, 1}, &allocations, compare_ranges);
    const allocation found = node ? **node : (allocation){};
    records_unlock();
    return found;
}

static allocation find_usm_allocation(cl_kernel kernel, const void *pointer)
{
    auto query = (clGetMemAllocInfoINTEL_fn)extensions_find_function(kernel, "clGetMemAllocInfoINTEL");
    cl_context context = nullptr;
    allocation found = {};
    if (!query || clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, nullptr) != CL_SUCCESS ||
        query(context, pointer, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof found.base, &found.base, nullptr) != CL_SUCCESS ||
        query(context, pointer, CL_MEM_ALLOC_SIZE_INTEL, sizeof found.bytes, &found.bytes, nullptr) != CL_SUCCESS)
        return (allocation){};
    return found;
}

static allocation find_allocation(cl_kernel kernel, const void *pointer)
{
    const allocation found = find_svm_allocation(pointer);
    return found.bytes > 0 ? found : find_usm_allocation(kernel, pointer);
}

slm_arg svm_make_argument(cl_kernel kernel, const void *pointer)
{
    if (!pointer)
        return slm_arg_buffer(nullptr);
    allocation found = find_allocation(kernel, pointer);
    if (found.bytes == 0)
        found = find_allocation(kernel, (const char *)pointer - 1);
    const size_t offset_bytes = found.bytes > 0 ? (uintptr_t)pointer - found.base : 0;
    slm_arg argument = slm_arg_svm(pointer, found.bytes - offset_bytes);
    argument.bits = offset_bytes;
    return argument;
}

// libslm sets every SVM and USM argument through this function; see forward.c.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    const bool is_usm = find_svm_allocation(pointer).bytes == 0 && find_usm_allocation(kernel, pointer).bytes > 0;
    pointer_setter *const set =
        is_usm ? (pointer_setter *)extensions_find_function(kernel, "clSetKernelArgMemPointerINTEL")
               : next_dispatch.clSetKernelArgSVMPointer;
    return set(kernel, index, pointer);
}

static void remove_allocation(const void *pointer)
{
    records_lock();
    allocation *const *const node = tfind(&(allocation){(uintptr_t)pointer, 1}, &allocations, compare_ranges);
    allocation *const found = node ? *node : nullptr;
    if (found)
        tdelete(found, &allocations, compare_ranges);
    records_unlock();
    free(found);
}

static void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment)
{
    void *const pointer = next_dispatch.clSVMAlloc(context, flags, bytes, alignment);
    allocation *const added = pointer ? malloc(sizeof *added) : nullptr;
    if (!added)
        return pointer;
    *added = (allocation){(uintptr_t)pointer, bytes};
    records_lock();
    // An overlapping entry of `allocations` is stale: its memory was freed with its context.
    allocation **node = nullptr;
    while ((node = tsearch(added, &allocations, compare_ranges)) && *node != added) {
        allocation *const stale = *node;
        tdelete(stale, &allocations, compare_ranges);
        free(stale);
    }
    records_unlock();
    if (!node)
        free(added);
    return pointer;
}

static void free_svm(cl_context context, void *pointer)
{
    remove_allocation(pointer);
    next_dispatch.clSVMFree(context, pointer);
}

static cl_int enqueue_svm_free(cl_command_queue queue, cl_uint count, void **pointers,
                               void(CL_CALLBACK *callback)(cl_command_queue, cl_uint, void **, void *), void *data,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    for (cl_uint i = 0; pointers && i < count; i++)
        remove_allocation(pointers[i]);
    return next_dispatch.clEnqueueSVMFree(queue, count, pointers, callback, data, wait_count, wait_list, event);
}

void intercept_svm_calls(cl_icd_dispatch *table)
{
    table->clSVMAlloc = allocate_svm;
    table->clSVMFree = free_svm;
    table->clEnqueueSVMFree = enqueue_svm_free;
}
