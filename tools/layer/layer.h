// The OpenCL layer of `slm check`. The ICD loader passes it every call of an unmodified application.
//
// The application's objects remain driver objects; the layer only associates records with them. At a launch, the layer
// runs an instrumented kernel, which libslm builds in checked mode from the same source, on a private queue:
//
//   application queue   ... -> marker "ready" ----------------------------> marker "done" -> ...
//                                     |                                           ^
//   private queue                     +--> instrumented kernel --> user event ----+
//
// The application receives "done" as the launch's event. In the layer and its statically linked libslm, every cl*()
// call goes to the next layer or the driver; see forward.c.
#pragma once

#include <CL/cl_icd.h>
#include <slm/slm.h>

// The dispatch table of the next layer or the driver.
extern cl_icd_dispatch next_dispatch;

// Each function installs its module's hooks in the layer's dispatch table.
void intercept_program_calls(cl_icd_dispatch *table);
void intercept_kernel_calls(cl_icd_dispatch *table);
void intercept_buffer_calls(cl_icd_dispatch *table);
void intercept_buffer_writes(cl_icd_dispatch *table);
void intercept_svm_calls(cl_icd_dispatch *table);
void intercept_event_calls(cl_icd_dispatch *table);
void intercept_launch_calls(cl_icd_dispatch *table);
void intercept_extension_calls(cl_icd_dispatch *table);
void intercept_hashcat_calls(cl_icd_dispatch *table); // does nothing in other programs

// Answers a clGet*Info() call, whose last three arguments follow `bytes`, with the `bytes` bytes of `result`.
cl_int write_query_result(const void *result, size_t bytes, size_t capacity, void *value, size_t *result_bytes);
