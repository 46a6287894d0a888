// Device buffers that store their element type and count.
#ifndef SLM_HOST_BUFFER_H
#define SLM_HOST_BUFFER_H

#include "context.h"

SLM_BEGIN_API

// OpenCL C's scalar types, and two additional types for conversions.
typedef enum {
    SLM_UNTYPED,
    SLM_CHAR,
    SLM_UCHAR,
    SLM_SHORT,
    SLM_USHORT,
    SLM_INT,
    SLM_UINT,
    SLM_LONG,
    SLM_ULONG,
    SLM_HALF,
    SLM_FLOAT,
    SLM_DOUBLE,
    SLM_BFLOAT16, // the upper 16 bits of a float
    SLM_BOOL,     // one byte; nonzero converts to 1; valid only as the source type of a conversion
} slm_type;

const char *slm_type_name(slm_type type);
size_t slm_type_bytes(slm_type type); // returns 0 for SLM_UNTYPED

typedef struct slm_buffer slm_buffer;

// Allocates `count` elements on the device, initialized from `data`, or to zero if `data` is NULL.
slm_status slm_buffer_create(slm_context *context, slm_type type, size_t count, const void *data, slm_buffer **out);
void slm_buffer_destroy(slm_buffer *buffer);
cl_mem slm_buffer_cl(const slm_buffer *buffer); // returns a cl_mem that `buffer` owns

// The event dependencies of a transfer. If `event` is NULL, the call blocks until the transfer completes. Otherwise the
// call returns immediately, and the host memory must stay valid until the event completes.
typedef struct {
    const cl_event *wait_list;
    size_t wait_count;
    cl_event *event; // receives an event that the caller releases
} slm_order;

// Each call transfers the entire buffer, and fails if the type or count differs from the buffer's. `order` may be NULL.
slm_status slm_buffer_write(slm_buffer *buffer, slm_type type, const void *data, size_t count, const slm_order *order);
slm_status slm_buffer_read(const slm_buffer *buffer, slm_type type, void *data, size_t count, const slm_order *order);
slm_status slm_buffer_fill(slm_buffer *buffer, slm_type type, const void *value, const slm_order *order);
slm_status slm_buffer_copy(slm_buffer *dst, const slm_buffer *src, const slm_order *order);

// Blocks until `events` are complete. If `count` is 0, blocks until all commands in the context's queue are complete.
slm_status slm_wait(slm_context *context, const cl_event *events, size_t count);

SLM_END_API

#endif
