// The host part of the checks of global memory. The device header's checked/global_shadow.h describes the shadows.
#pragma once

#include "check/check.h"
#include "runtime/event_chain.h"

// The global memory of one launch. Zero-initialize all but the first two members.
typedef struct {
    const slm_kernel *kernel;
    slm__launch_state *state;
    size_t shadowed_bytes; // the number of positions
    size_t expected_bytes; // the size of the pages if each buffer is read and written with its declared type
    size_t key_count;      // the length of the page table
    size_t table_bytes;    // the size of the tables that must be zero at the start of a launch
    slm_initialization_map maps[SLM__MAX_PARAMETERS];
} slm_global_shadow;

// Describes the kernel's buffers in shadow->state, which must already have their sizes and the grid.
slm_status slm_describe_buffers(slm_global_shadow *shadow, const slm_arg *args);

// For fibers. The first function maps the tables, and the second restores their zeros after the launch.
void slm_map_global_shadow(slm_global_shadow *shadow);
void slm_reset_global_shadow(const slm_global_shadow *shadow);

// For batches. Allocates the tables from byte `offset` of the launch's buffer, and returns that buffer's size. The
// other two functions enqueue the commands that must precede and follow the kernel.
size_t slm_append_global_shadow(slm_global_shadow *shadow, size_t offset);
slm_status slm_upload_global_shadow(const slm_global_shadow *shadow, slm_event_chain *chain);
slm_status slm_download_global_shadow(const slm_global_shadow *shadow, slm_event_chain *chain);
