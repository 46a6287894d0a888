// Tracks the source of each cl_program.
#pragma once

#include "layer/instrumented_kernels.h"
#include "layer/ipc_client.h"
#include "layer/program_sources.h"
#include "layer/records.h"

typedef struct program_build program_build;

typedef struct {
    object_record record;
    const program_source *source; // the source without build options; NULL unless created from source
    program_build *builds;        // a linked list of the program's builds, newest first
    const char *no_source_reason; // reported if get_program_source() returns NULL
    instrumented_kernel *instrumented_kernels;
} program_record;

// Retains and returns the record of `program`; NULL if `program` was created neither from source nor from a binary.
program_record *retain_program_record(cl_program program);

// Returns the source of the most recent build of `program` for `device`, or NULL.
const program_source *get_program_source(const program_record *program, cl_device_id device);

// Returns `device`, or for a sub-device that the program does not list, the ancestor whose executable it runs.
cl_device_id program_find_device(const program_record *program, cl_device_id device);

// Returns whether a launch that the filters exclude can run the original kernel. `program` may be NULL.
bool program_allows_original_kernel(const program_record *program);

// Sends FINDING_UNCHECKED for a launch, with the last error as the reason. `program` may be NULL.
void program_report_unchecked_launch(const program_record *program, const finding_header *header);
