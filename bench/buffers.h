// Host arrays and device buffers for benchmarks, and workloads that validate their output.
#pragma once

#include "bench/bench.h"

typedef struct {
    bench_t *bench;
    size_t capacity;
    unsigned char *input;    // random source bytes, with malloc's default alignment
    unsigned char *output;   // host destination, with malloc's default alignment
    unsigned char *expected; // the reference output, written by the suite
    cl_mem src;              // device copy of `input`
    cl_mem dst;
    // If `wraps` is true, `src` and `dst` alias `input` and `output` from the byte offsets `src_start` and `dst_start`.
    bool wraps;
    size_t src_start, dst_start;
} bench_buffers;

// The caller must destroy `buffers`, even on failure.
slm_status bench_buffers_create(bench_t *bench, size_t bytes, bench_buffers *buffers);
// Like bench_buffers_create(), but src and dst alias the host arrays at page-aligned offsets, so candidates on host
// memory and on buffers can alternate without evicting each other's data. Requires traits.runs_host_code.
slm_status bench_buffers_create_wrapped(bench_t *bench, size_t bytes, bench_buffers *buffers);
void bench_buffers_destroy(bench_buffers *buffers);
// Ends the recorder's current table if `status` is SLM_OK, destroys `buffers`, and returns `status`.
slm_status bench_finish_table(bench_buffers *buffers, slm_status status);

slm_status bench_buffers_upload(const bench_buffers *buffers, cl_mem buffer, const void *memory, size_t bytes);
slm_status bench_buffers_download(const bench_buffers *buffers, cl_mem buffer, void *memory, size_t bytes);

// The byte value that fills the output before a validated run.
enum { BENCH_POISON = 0xA5 };

// An operation to time. The first `bytes` bytes of buffers->dst (after `enqueue`) or buffers->output (after `run`) must
// equal `expected`.
typedef struct bench_workload {
    const char *name;
    bench_buffers *buffers;
    const unsigned char *expected;
    size_t bytes;
    slm_status (*enqueue)(const struct bench_workload *workload, cl_event *event);
    slm_status (*run)(const struct bench_workload *workload);
    const void *user_data; // context for the `enqueue` and `run` callbacks
    slm_plan *plan;
    size_t count; // number of chunks that the plan processes
    slm_kernel *kernel;
    slm_launch_params launch;
} bench_workload;

// Returns a workload whose callbacks execute its `plan` member, which the caller sets.
bench_workload make_plan_workload(bench_buffers *buffers, const char *name, const unsigned char *expected, size_t bytes,
                                  size_t count);
// Returns a workload that launches its `kernel` member, which the caller sets.
bench_workload make_kernel_workload(bench_buffers *buffers, const char *name, const void *expected, size_t bytes,
                                    slm_launch_params launch);
cl_command_queue workload_get_queue(const bench_workload *workload);

// Implementations of bench_workload.enqueue.
slm_status workload_enqueue_plan(const bench_workload *workload, cl_event *event);
slm_status workload_enqueue_kernel(const bench_workload *workload, cl_event *event);
slm_status workload_enqueue_copy(const bench_workload *workload, cl_event *event);

// Implementations of bench_candidate.run for a bench_workload. In order, the three functions time `enqueue` with the
// device clock, `enqueue` and clFinish with the host clock, and `run` with the host clock.
slm_status workload_time_on_device(void *workload, bool check, double *seconds);
slm_status workload_time_on_host(void *workload, bool check, double *seconds);
slm_status workload_time_on_memory(void *workload, bool check, double *seconds);

// Returns GB/s for a copy of `bytes` bytes, counting both reads and writes.
double compute_copy_gbps(size_t bytes, double seconds);
