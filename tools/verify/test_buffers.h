// Input, output and reference arrays for one move under test, with guard bytes around the output.
#pragma once

#include "support/scalar.h"
#include "verify/cases.h"
#include "verify/gold/reshuffle.h"

typedef struct {
    // The caller sets `type`, `shape` and `chunks` for a reshuffle.
    const scalar_type *type;
    gold_shape shape;
    size_t chunks;
    // The caller sets `in_start` and `out_start` for every move.
    size_t in_start;  // byte offset of the input data, which extends to the end of `in`
    size_t out_start; // number of guard bytes before and after the output data
    // The caller sets `in_bytes` and `data_bytes` for every move except a reshuffle.
    size_t in_bytes;
    size_t data_bytes; // output size, excluding guard bytes

    unsigned char *in;   // the input array, initialized with random bits
    unsigned char *out;  // the output array, initialized with random bits
    unsigned char *gold; // the expected output, initialized as a copy of `out`
    cl_mem src;
    cl_mem dst;
} test_buffers;

// The caller must call test_buffers_finish(), even if an earlier test_buffers_*() call fails.
slm_status test_buffers_allocate(verify_env *env, test_buffers *buffers);
// Computes the expected output of a reshuffle from the current contents of `in`.
void test_buffers_compute_gold(test_buffers *buffers);
// Creates `src` from `in` and `dst` from `out`.
slm_status test_buffers_upload(verify_env *env, test_buffers *buffers);

// If `dst` exists, reads it into `out` and releases it.
slm_status test_buffers_download(verify_env *env, test_buffers *buffers);
slm_status test_buffers_run_plan(verify_env *env, test_buffers *buffers, slm_plan *plan, size_t count, bool on_buffers);

// Compares the output with `gold` if `status` is SLM_OK, reports any failure to env->details, and frees the buffers.
verify_outcome test_buffers_finish(verify_env *env, test_buffers *buffers, slm_status status);
