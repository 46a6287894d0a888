// A gather or scatter between files. The table is treated as [slab][row][byte]: the row is the indexed axis, and the
// axes before and after it are each fused. The list, which is a gather's OUT or a scatter's IN, is
// [slab][position][byte].
#pragma once

#include "array_io/array_output.h"
#include "array_io/index_text.h"
#include "cli/file_options.h"

// INPUT_VALUES is a scatter's IN.
enum { INPUT_INDICES, INPUT_MASK, INPUT_VALUES, INPUT_TABLE, INPUT_COUNT };

typedef struct {
    file_options options;
    const char *names[INPUT_COUNT]; // file paths; NULL for an absent input
    array_type index_type;          // the value of --index-type, if specified
    array_shape shape;              // the value of --shape; of rank 0 if not specified
    int64_t axis;                   // the value of --axis
    slm_direction direction;
    slm_scatter_op op;
    bool negative_from_end;
    size_t row_count; // the value of --count, for a scatter without --into
} indexed_job;

typedef struct {
    const indexed_job *job;
    slm_context *context;
    // The table has a type and a shape even without a file. The indices and the mask are seekable and row-major.
    array_input inputs[INPUT_COUNT];
    index_text_outlier outlier;
    size_t axis;
    array_shape list_shape;
    // The sizes in the table's file order. Only a gather's table may be in Fortran order.
    size_t slab_count, row_count, row_bytes;
    size_t index_count;
    slm_type number_type; // the type that --op combines
    array_output output;
} indexed_run;

// Opens the inputs, and validates their types. `run->job` must be set.
slm_status indexed_open_inputs(indexed_run *run);
// Determines and validates all shapes, which consumes pipes whose length gives a size. `run->context` must be set.
slm_status indexed_resolve_shapes(indexed_run *run);

// Both functions write `run->output`, which is open. The table's rows and the result must not be empty.
slm_status indexed_gather(indexed_run *run);
slm_status indexed_scatter(indexed_run *run);

slm_status indexed_job_run(const indexed_job *job);
