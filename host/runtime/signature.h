// A kernel's parameters and launch requirements, as reported by the driver.
#pragma once

#include <slm/slm.h>

typedef enum {
    SLM_PARAMETER_BUFFER,
    SLM_PARAMETER_LOCAL,
    SLM_PARAMETER_IMAGE, // an image or a pipe
    SLM_PARAMETER_SAMPLER,
    SLM_PARAMETER_INTEGER,
    SLM_PARAMETER_FLOAT,
    SLM_PARAMETER_VECTOR,
    SLM_PARAMETER_STRUCT, // a struct or a union
    SLM_PARAMETER_UNKNOWN_VALUE,
} slm_parameter_kind;

typedef struct {
    char *name, *type_name; // type_name has no qualifiers, and ends with `*` for a pointer
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    slm_type type; // the value type or pointee type; SLM_UNTYPED unless it is a known scalar or vector type
    size_t lanes;  // the vector's storage size in elements; 1 for a scalar
    slm_parameter_kind kind;
    size_t value_bytes; // 0 unless the parameter is passed by value and its size is known
} slm_parameter;

typedef struct {
    size_t count;
    slm_parameter *parameters;
    size_t static_slm_bytes;
    size_t required_group_size[3]; // the reqd_work_group_size attribute, or zeros if the kernel has none
} slm_signature;

// Queries the signature, and resolves typedefs in `source`. The caller frees *signature, even on failure.
slm_status slm_signature_read(cl_kernel kernel, cl_device_id device, const char *source, slm_signature *signature);
void slm_signature_free(slm_signature *signature);

slm_parameter_kind slm_classify_scalar_type(slm_type type);

// Returns "global", "constant", "local" or "private".
const char *slm_get_address_space_name(const slm_parameter *parameter);
