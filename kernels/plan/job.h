// Definitions shared by the host and the plan kernels. A job is a kernel's only non-buffer argument. Its fields have 64
// bits, so the host and the device use the same layout.
#ifndef SLM_JOB_H
#define SLM_JOB_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define IS_OPENCL_C 1
typedef ulong job_field;
typedef long job_offset;
#else
#include <stdint.h>
#define IS_OPENCL_C 0
typedef uint64_t job_field;
typedef int64_t job_offset;
#endif

enum {
    WORD_BYTES = 4,         // the width of an SLM bank
    VECTOR_BYTES = 16,      // a GPU's widest access, and a CPU's cheap shuffle width
    WIDE_VECTOR_BYTES = 32, // the vector size of pattern and indexed moves with the registers strategy
    SECTOR_BYTES = 32,      // the size of a GPU's minimum memory transaction
    GPU_LINE_BYTES = 128,   // the cache line size of a GPU
    LINE_BYTES = 64,        // the cache line size of a CPU
};

// The multiplier that hashes a table's pages to their owners in a scatter: 2^32 divided by the golden ratio.
#define GOLDEN_RATIO 0x9E3779B9U

// The type categories of a conversion.
#define KIND_SIGNED 1
#define KIND_UNSIGNED 2
#define KIND_FLOAT 3 // half, float or double
#define KIND_BFLOAT 4

// The pass of a pattern or indexed launch. If two elements may have the same destination and their stores may tear,
// PASS_CLAIM writes each element's ID to its destination's claim, and PASS_MOVE_CLAIMED moves only the claim holder.
enum { PASS_MOVE, PASS_CLAIM, PASS_MOVE_CLAIMED };

typedef struct {
    job_field dst_offset_bytes;
    job_field src_offset_bytes;
    job_field indices_offset_bytes;
    job_field mask_offset_bytes;
    job_field count;          // the number of pattern repetitions, or the number of indices
    job_field table_count;    // the number of elements in the indexed table
    job_field partition_size; // units of `count` per work-group iteration
    job_field non_temporal;
    job_field pass;
    job_field zero; // always 0, but opaque to the compiler
} move_job;

#endif
