// Definitions that the host shares with indexed_view.cl.
#ifndef SLM_VIEW_JOB_H
#define SLM_VIEW_JOB_H

#include "../job.h"

// Byte offsets in each array of a move, or their strides along one axis.
typedef struct {
    job_offset table, list, index, position;
} view_offsets;

// The kernel's `axes` argument lists at least MIN_VIEW_RANK axes, fastest first. The units of axis 0 share an index.
enum { MIN_VIEW_RANK = 3 };
typedef struct {
    job_field size;
    job_field is_slice; // the index is constant along this axis, and the table's offset is not
    view_offsets strides;
} view_axis;

typedef struct {
    view_offsets origins;
    job_field mask_offset_bytes;
    job_field table_count;
    job_offset row_stride;
    job_field rank;
    job_field unit_bytes;
    job_field is_aligned;        // with an op: all scalars are aligned, and in the device's byte order
    job_field swaps_table_bytes; // with an op
    // The tiles strategy:
    job_field pass;
    job_field count;      // the number of units, or in PASS_CLAIM the number of keys
    job_field slot_count; // the size of the hash table of claims, a power of two
    // The registers strategy:
    job_field split_axis, split_extent; // each work-group moves `split_extent` steps of `split_axis`
    job_field owner_count;              // the number of work-groups that share those steps
} view_job;

#endif
