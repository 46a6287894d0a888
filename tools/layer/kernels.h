// Records the arguments of each cl_kernel. As in OpenCL, a kernel does not retain its buffers; a launch does.
#pragma once

#include "layer/exec_info.h"
#include "layer/programs.h"

typedef struct {
    enum { ARGUMENT_UNSET, ARGUMENT_SET, ARGUMENT_SVM, ARGUMENT_UNSUPPORTED } state;
    size_t bytes;
    void *value; // a copy of the argument value; NULL if the application passed NULL
    const void *svm_pointer;
    const char *setter_name; // a static string: the extension function that set an unsupported argument
} recorded_argument;

typedef struct {
    object_record record;
    program_record *program; // a retained reference to the kernel's program; may be NULL
    char *name;
    exec_info *settings;
    bool has_lost_settings; // an allocation failed while recording a setting
    size_t argument_count;
    recorded_argument arguments[];
} kernel_record;

// Retains and returns the record of `kernel`, or returns NULL if `kernel` has no record.
kernel_record *retain_kernel_record(cl_kernel kernel);

// Records an argument that the driver has accepted, with a copy of `value`. If allocation fails, the argument is
// recorded as unset, and the kernel runs unchecked.
void record_argument(cl_kernel handle, size_t index, recorded_argument argument, const void *value);
