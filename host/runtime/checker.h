// The interface through which the runtime calls checked mode. The implementation is in host/check/.
#pragma once

#include "runtime/kernel.h"

// Replaces kernel->cl, a kernel of the program `original`, with its instrumented version. `names` lists the kernels of
// `original`, separated by semicolons.
slm_status slm_build_checked_kernel(slm_kernel *kernel, const slm_kernel_params *params, cl_program original,
                                    const char *names);

// Runs an instrumented kernel, and blocks until it completes.
slm_status slm_launch_checked_kernel(const slm_kernel *kernel, const slm_launch_params *launch, const slm_grid *grid);

// The checks that `slm check --disable` names.
typedef enum {
    SLM_CHECK_GLOBAL_RACES = 1,
    SLM_CHECK_GLOBAL_UNINITIALIZED = 2,
    SLM_CHECK_ACCESS_FLAGS = 4,
} slm_optional_check;

// What a diagnostic has beyond its slm_fault, whose layout is part of the ABI.
typedef struct {
    size_t other_group[3]; // the work-group of slm_fault.other
    size_t call_count;
    struct slm_call_site {
        char file[244];
        size_t line;
    } calls[3]; // the outermost calls that led to slm_fault.side, starting in the kernel
} slm_fault_details;

// Which bytes of a buffer have been written. Several buffers may share `words`.
typedef struct {
    _Atomic uint32_t *words; // a bit for each byte
    size_t word_count;
    size_t first_bit;         // the bit of the buffer's first byte
    size_t initialized_bytes; // the size of a prefix of the buffer that is initialized, whatever its bits
} slm_initialization_map;

// Callbacks for the inputs and results of a checked launch that its parameters lack. Any callback may be NULL.
typedef struct {
    // Called for each distinct error, notice and suppressed race, with no limit on the diagnostic count.
    void (*receive_diagnostic)(void *data, const slm_fault *fault, const slm_fault_details *details,
                               bool is_suppressed);
    void (*receive_warning)(void *data, const char *message);
    void *data;
    // Returns false if all of `buffer` is initialized. The launch updates the map with its writes.
    bool (*find_initialization_map)(cl_mem buffer, slm_initialization_map *map);
} slm_check_listener;

// An entry of a suppression file. Either `variable` or `line` is empty. The listener still receives the errors that
// match; the checker only ensures that they displace no other error.
typedef struct {
    slm_fault_kind kind;
    const char *kernel; // a glob pattern
    const char *variable;
    const char *line; // the text of a source line, without whitespace
} slm_suppression;
enum { SLM_MAX_SUPPRESSIONS = 4096 };
#define SLM_WHITESPACE " \t\r\n\f\v"

// Returns whether the first line of `text`, without whitespace, equals `expected`.
bool slm_matches_line(const char *expected, const char *text);

// Decrements the reference count. Does nothing if `rewritten` is NULL.
void slm_rewritten_program_release(slm_rewritten_program *rewritten);

// A context's most recently rewritten programs. Initialize `lock`, and zero the other members.
enum { SLM_CACHED_REWRITES = 16 };
typedef struct {
    pthread_mutex_t lock;
    size_t insertion_count;
    slm_rewritten_program *entries[SLM_CACHED_REWRITES];
} slm_rewrite_cache;
void slm_rewrite_cache_clear(slm_rewrite_cache *cache);

// An anonymous memory mapping, or zeros.
typedef struct {
    void *start;
    size_t bytes;
} slm_mapping;
void slm_mapping_release(slm_mapping *mapping);

// A context's shadow memory. A checked launch holds `lock` throughout. Fiber launches reuse the allocation.
typedef struct {
    pthread_mutex_t lock;
    cl_mem buffer;
    void *mapped; // the host mapping that backs `buffer` in fiber mode
    size_t bytes, slots_offset;
    size_t slot_count, slot_bytes;                        // one slot per work-group of a batch, or per fiber worker
    bool has_site_flags;                                  // whether the last fiber launch may have set site flags
    slm_mapping global_tables, global_keys, global_pages; // the fibers' shadows of global memory
} slm_shadow;

// Frees the shadow memory. The next checked launch allocates new shadow memory.
void slm_shadow_release(slm_shadow *shadow);
