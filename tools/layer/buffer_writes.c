// Intercepts the host's commands that write a buffer. A range counts as initialized once such a command is enqueued,
// even if it copies uninitialized bytes.
#include "layer/buffers.h"
#include "layer/layer.h"

// Marks the range if `code`, the result of the command, is CL_SUCCESS. Returns `code`.
static cl_int mark_range(cl_int code, cl_mem buffer, size_t offset, size_t bytes)
{
    if (code == CL_SUCCESS)
        buffers_mark_initialized(buffer, offset, bytes);
    return code;
}

static cl_int mark_rectangle(cl_int code, cl_mem buffer, const size_t *origin, const size_t *region, size_t row_pitch,
                             size_t slice_pitch)
{
    if (code != CL_SUCCESS)
        return code;
    row_pitch = row_pitch ? row_pitch : region[0];
    slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
    for (size_t z = origin[2]; z < origin[2] + region[2]; z++)
        for (size_t y = origin[1]; y < origin[1] + region[1]; y++)
            buffers_mark_initialized(buffer, z * slice_pitch + y * row_pitch + origin[0], region[0]);
    return code;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                           const void *source, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return mark_range(
        next_dispatch.clEnqueueWriteBuffer(queue, buffer, blocks, offset, bytes, source, wait_count, wait_list, event),
        buffer, offset, bytes);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_bytes,
                          size_t offset, size_t bytes, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return mark_range(next_dispatch.clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes, offset, bytes,
                                                        wait_count, wait_list, event),
                      buffer, offset, bytes);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem source, cl_mem buffer, size_t source_offset, size_t offset,
                          size_t bytes, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return mark_range(next_dispatch.clEnqueueCopyBuffer(queue, source, buffer, source_offset, offset, bytes, wait_count,
                                                        wait_list, event),
                      buffer, offset, bytes);
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t *origin,
                              const size_t *source_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                              size_t source_row_pitch, size_t source_slice_pitch, const void *source,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return mark_rectangle(next_dispatch.clEnqueueWriteBufferRect(
                              queue, buffer, blocks, origin, source_origin, region, row_pitch, slice_pitch,
                              source_row_pitch, source_slice_pitch, source, wait_count, wait_list, event),
                          buffer, origin, region, row_pitch, slice_pitch);
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem source, cl_mem buffer, const size_t *source_origin,
                             const size_t *origin, const size_t *region, size_t source_row_pitch,
                             size_t source_slice_pitch, size_t row_pitch, size_t slice_pitch, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event)
{
    return mark_rectangle(next_dispatch.clEnqueueCopyBufferRect(queue, source, buffer, source_origin, origin, region,
                                                                source_row_pitch, source_slice_pitch, row_pitch,
                                                                slice_pitch, wait_count, wait_list, event),
                          buffer, origin, region, row_pitch, slice_pitch);
}

static cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                   const size_t *region, size_t offset, cl_uint wait_count, const cl_event *wait_list,
                                   cl_event *event)
{
    const cl_int code = next_dispatch.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset,
                                                                 wait_count, wait_list, event);
    if (code != CL_SUCCESS)
        return code;
    size_t pixel_bytes = 0;
    next_dispatch.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes, nullptr);
    return mark_range(code, buffer, offset, region[0] * region[1] * region[2] * pixel_bytes);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                        size_t bytes, cl_uint wait_count, const cl_event *wait_list, cl_event *event, cl_int *code)
{
    void *const mapped = next_dispatch.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, bytes, wait_count,
                                                          wait_list, event, code);
    if (mapped && flags != CL_MAP_READ)
        buffers_mark_initialized(buffer, offset, bytes);
    return mapped;
}

// Writes to an image are not tracked, so a buffer that backs one counts as initialized.
static cl_mem mark_image_buffer(cl_mem image, const cl_image_desc *description)
{
    if (image)
        buffers_mark_initialized(description->buffer, 0, SIZE_MAX);
    return image;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host_pointer, cl_int *code)
{
    return mark_image_buffer(next_dispatch.clCreateImage(context, flags, format, description, host_pointer, code),
                             description);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                           const cl_image_format *format, const cl_image_desc *description,
                                           void *host_pointer, cl_int *code)
{
    return mark_image_buffer(
        next_dispatch.clCreateImageWithProperties(context, properties, flags, format, description, host_pointer, code),
        description);
}

void intercept_buffer_writes(cl_icd_dispatch *table)
{
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueWriteBufferRect = write_rectangle;
    table->clEnqueueCopyBufferRect = copy_rectangle;
    table->clEnqueueCopyImageToBuffer = copy_image_to_buffer;
    table->clEnqueueMapBuffer = map_buffer;
    table->clCreateImage = create_image;
    table->clCreateImageWithProperties = create_image_with_properties;
}
