// Definitions that the host shares with the scatter reduction kernels, in addition to move_job.
#ifndef SLM_SCATTER_JOB_H
#define SLM_SCATTER_JOB_H

#include "../job.h"

enum {
    ATOMIC_BATCH = 4,                 // the number of scalars that a GPU work-item loads before updating the table
    MAX_REPLICAS_PER_GROUP = 4,       // the maximum number of table replicas per CPU work-group
    MERGE_PARTITION_BYTES = 64 << 10, // the number of table bytes that one work-group merges
    WRITE_BACK_BATCH = 64,            // the number of bytes that a work-item compares per chunk in write_back_table
};

// The layout of the table replicas that scatter_partitioned.cl describes.
typedef struct {
    job_field pitch_bytes;
    job_field replicas_per_group; // the replica count of a work-group: 1 or MAX_REPLICAS_PER_GROUP
    job_field count;
} replica_layout;

#endif
