// Runs a checked kernel, as fibers or in batches of work-groups, with shadow memory of bounded size.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/sizes.h"
#include "check/check.h"
#include "check/compile/instrumented_source.h"
#include "check/launch/global_shadow.h"
#include "check/report/suppressions.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"

static_assert(sizeof(slm__launch_state) <= SLM__SITE_FLAGS_OFFSET, "the launch state must not overlap the site flags");

enum { MAX_SHADOW_BYTES = 256 << 20, PAGE_BYTES = 4096 };
enum { TRACED_ITEMS = 2048, MAX_EVENTS = 1 << 22 };

typedef struct {
    const slm_kernel *kernel;
    const slm_launch_params *launch;
    const slm_grid *grid;
    slm_context *context;
    slm__launch_state state;
    slm_global_shadow global_shadow;
    slm_event_chain chain;
    cl_event kernel_event; // the event of the user's kernel, or of the last batch
} checked_launch;

static slm_status validate_grid(const checked_launch *job)
{
    const slm_grid *const grid = job->grid;
    const bool fits_packed_grid = grid->groups[1] < 1 << (SLM__GRID_BITS - SLM__GRID_Y_SHIFT) &&
                                  grid->groups[2] < 1 << (SLM__GRID_Y_SHIFT - SLM__GRID_Z_SHIFT);
    if (grid->group_items <= SLM__MAX_ITEMS && grid->group_count <= INT32_MAX &&
        (fits_packed_grid || job->kernel->check_mode == SLM_CHECK_IN_FIBERS))
        return SLM_OK;
    return slm_fail(SLM_ERR_LIMIT,
                    "kernel '%s' has %zu x %zu x %zu work-groups of %zu work-items; checked mode supports %d "
                    "work-items, and 2^31 - 1 work-groups, of which %d in y and %d in z",
                    job->kernel->name, grid->groups[0], grid->groups[1], grid->groups[2], grid->group_items,
                    SLM__MAX_ITEMS, (1 << (SLM__GRID_BITS - SLM__GRID_Y_SHIFT)) - 1,
                    (1 << (SLM__GRID_Y_SHIFT - SLM__GRID_Z_SHIFT)) - 1);
}

void slm_shadow_release(slm_shadow *shadow)
{
    slm_mem_release(shadow->buffer);
    if (shadow->mapped)
        munmap(shadow->mapped, shadow->bytes);
    slm_mapping_release(&shadow->global_tables);
    slm_mapping_release(&shadow->global_keys);
    slm_mapping_release(&shadow->global_pages);
    shadow->buffer = shadow->mapped = nullptr;
    shadow->slot_bytes = 0;
}

// Maps the shadow buffer, then `worker_bytes` per worker. The mapping is large, but only touched pages are committed.
// If mmap() fails for lack of address space, the worker count is halved.
static slm_status map_fiber_memory(checked_launch *job, size_t worker_bytes)
{
    slm_shadow *const shadow = &job->context->shadow;
    slm_shadow_release(shadow);
    for (shadow->slot_count = size_max(job->context->device.compute_units, 1); shadow->slot_count > 0;
         shadow->slot_count /= 2) {
        shadow->bytes = job->state.slots_offset + SLM__STACK_BYTES + shadow->slot_count * worker_bytes;
        void *const mapped =
            mmap(nullptr, shadow->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapped == MAP_FAILED)
            continue;
        madvise(mapped, shadow->bytes, MADV_NOHUGEPAGE);
        shadow->mapped = mapped;
        shadow->slot_bytes = worker_bytes;
        shadow->slots_offset = job->state.slots_offset;
        return slm_mem_create(job->context, CL_MEM_USE_HOST_PTR, job->state.slots_offset, mapped, &shadow->buffer);
    }
    return slm_fail_out_of_memory("checked mode's stacks");
}

static slm_status reserve_fiber_memory(checked_launch *job)
{
    const slm_shadow *const shadow = &job->context->shadow;
    const size_t window_bytes = size_min(size_round_up_pow2(2 * job->context->device.slm_bytes), SLM__MAX_WINDOW_BYTES),
                 worker_bytes = SLM__STACKS_OFFSET(window_bytes) + job->grid->group_items * SLM__STACK_BYTES,
                 block_bytes = size_round_up(job->state.dynamic_bytes, 128) + job->kernel->checked_slm_bytes;
    if (block_bytes > window_bytes)
        return slm_fail(SLM_ERR_LIMIT, "kernel '%s' has %zu bytes of SLM; checked mode supports %zu", job->kernel->name,
                        block_bytes, window_bytes);
    if (!shadow->mapped || worker_bytes > shadow->slot_bytes || job->state.slots_offset != shadow->slots_offset)
        SLM_TRY(map_fiber_memory(job, worker_bytes));
    job->state.window_bytes = (uint32_t)window_bytes;
    job->state.suppression_shadows_offset = window_bytes * sizeof(slm__cell_shadow);
    job->state.block_bytes = (uint32_t)block_bytes;
    job->state.workers = size_round_up((uintptr_t)shadow->mapped + shadow->slots_offset, SLM__STACK_BYTES);
    job->state.worker_bytes = shadow->slot_bytes;
    slm_map_global_shadow(&job->global_shadow);
    return SLM_OK;
}

// The shadowed address window includes a margin for the padding that a driver inserts between SLM regions.
static slm_status reserve_batch_memory(checked_launch *job)
{
    slm_shadow *const shadow = &job->context->shadow;
    slm_shadow_release(shadow);
    const slm_kernel *const kernel = job->kernel;
    const size_t shadows_per_byte =
        kernel->rewritten && slm_find_rewritten_kernel(kernel->rewritten, kernel->name)->has_subgroup_barriers ? 2 : 1;
    const size_t window_bytes =
        shadows_per_byte * size_round_up_pow2((kernel->checked_slm_bytes + job->state.dynamic_bytes) * 5 / 4 + KIB(2));
    job->state.window_bytes = (uint32_t)window_bytes;
    shadow->slot_bytes = size_round_up(SLM__BATCH_SLOT_BYTES(window_bytes, job->grid->group_items), 128);
    job->state.suppression_shadows_offset = shadow->slot_bytes;
    if (job->state.first_suppressed_site < SLM__MAX_SITES)
        shadow->slot_bytes += window_bytes * sizeof(slm__suppression_shadow);
    job->state.slot_bytes = shadow->slot_bytes;
    const size_t max_bytes = size_min(MAX_SHADOW_BYTES, job->context->device.max_buffer_bytes / 2);
    shadow->slot_count = size_max(size_min(job->grid->group_count, max_bytes / shadow->slot_bytes), 1);
    return slm_mem_create(job->context, CL_MEM_READ_WRITE,
                          slm_append_global_shadow(&job->global_shadow,
                                                   job->state.slots_offset + shadow->slot_count * shadow->slot_bytes),
                          nullptr, &shadow->buffer);
}

static slm_status enqueue_kernel(checked_launch *job, cl_kernel cl, const slm_grid *grid, const size_t *offset)
{
    const slm_order order = {&job->chain.last, 1, &job->chain.next};
    SLM_TRY(slm_chain_append_event(&job->chain, slm_grid_enqueue(job->kernel, cl, grid, offset, &order)));
    if (cl != job->kernel->cl)
        return SLM_OK;
    SLM_TRY_CL(clRetainEvent(job->chain.last), "retain an event");
    if (job->kernel_event)
        clReleaseEvent(job->kernel_event);
    job->kernel_event = job->chain.last;
    return SLM_OK;
}

static slm_status enqueue_batches(checked_launch *job)
{
    const slm_shadow *const shadow = &job->context->shadow;
    const slm_grid *const grid = job->grid;
    SLM_TRY_CL(clSetKernelArg(job->kernel->compare_barriers, 0, sizeof(cl_mem), &shadow->buffer), "set an argument");
    SLM_TRY(slm_chain_fill_zeros(&job->chain, job->context, shadow->buffer, 0, SLM__SITES_OFFSET));
    SLM_TRY(slm_chain_write(&job->chain, job->context, shadow->buffer, 0, &job->state, sizeof job->state));
    SLM_TRY(slm_upload_global_shadow(&job->global_shadow, &job->chain));
    for (size_t first = 0; first < grid->group_count; first += shadow->slot_count) {
        const size_t count = size_min(shadow->slot_count, grid->group_count - first);
        const size_t offset[3] = {first, grid->groups[0],
                                  grid->groups[1] << SLM__GRID_Y_SHIFT | grid->groups[2] << SLM__GRID_Z_SHIFT |
                                      grid->dimensions};
        const slm_grid batch = {.dimensions = 3,
                                .groups = {count, 1, 1},
                                .group_size = {grid->group_size[0], grid->group_size[1], grid->group_size[2]}};
        const slm_grid barrier_grid = {.dimensions = 3, .groups = {count, 1, 1}, .group_size = {1, 1, 1}};
        SLM_TRY(slm_chain_fill_zeros(&job->chain, job->context, shadow->buffer, job->state.slots_offset,
                                     count * shadow->slot_bytes));
        SLM_TRY(enqueue_kernel(job, job->kernel->cl, &batch, offset));
        SLM_TRY(enqueue_kernel(job, job->kernel->compare_barriers, &barrier_grid, offset));
    }
    SLM_TRY(slm_download_global_shadow(&job->global_shadow, &job->chain));
    return slm_chain_read(&job->chain, job->context, shadow->buffer, 0, &job->state, sizeof job->state);
}

// All fibers in the process share a kernel's raw `local` variables, so such a kernel runs one work-group at a time.
static bool needs_serial_execution(const slm_kernel *kernel)
{
    return kernel->check_mode == SLM_CHECK_IN_FIBERS && !kernel->rewritten && kernel->checked_slm_bytes > 0;
}

// The kernel runs in this process and accesses the mapping directly, so no transfer commands are needed.
static slm_status run_fibers(checked_launch *job)
{
    slm_shadow *const shadow = &job->context->shadow;
    if (shadow->has_site_flags)
        memset((char *)shadow->mapped + SLM__SITE_FLAGS_OFFSET, 0, SLM__SITES_OFFSET - SLM__SITE_FLAGS_OFFSET);
    memcpy(shadow->mapped, &job->state, sizeof job->state);
    const slm_grid workers = {
        .dimensions = 1,
        .groups = {needs_serial_execution(job->kernel) ? 1 : size_min(shadow->slot_count, job->grid->group_count)},
        .group_size = {1}};
    const slm_status status = slm_chain_finish(&job->chain, enqueue_kernel(job, job->kernel->cl, &workers, nullptr));
    memcpy(&job->state, shadow->mapped, sizeof job->state);
    slm_reset_global_shadow(&job->global_shadow);
    shadow->has_site_flags = job->state.diagnostic_count > 0 || !job->kernel->rewritten;
    return status;
}

static slm_status run_kernel(checked_launch *job)
{
    const slm_shadow *const shadow = &job->context->shadow;
    const bool fibers = job->kernel->check_mode == SLM_CHECK_IN_FIBERS;
    SLM_TRY(slm_set_checked_arguments(job->kernel, job->launch->args, &job->state));
    SLM_TRY(slm_describe_buffers(&job->global_shadow, job->launch->args));
    SLM_TRY(fibers ? reserve_fiber_memory(job) : reserve_batch_memory(job));
    const slm_arg hidden = slm_arg_buffer(shadow->buffer);
    SLM_TRY(slm_arg_set(job->kernel, job->kernel->signature.count, &hidden));
    if (job->launch->wait_count > 0)
        SLM_TRY(slm_wait(job->context, job->launch->wait_list, job->launch->wait_count));
    return fibers ? run_fibers(job) : slm_chain_finish(&job->chain, enqueue_batches(job));
}

// Returns a copy of `bytes` bytes at `offset` in the shadow buffer, which the caller frees.
static void *read_table(checked_launch *job, size_t offset, size_t bytes, slm_status *status)
{
    if (*status != SLM_OK || bytes == 0)
        return nullptr;
    void *const table = malloc(bytes);
    if (!table)
        *status = slm_fail_out_of_memory("a report");
    else if (job->context->shadow.mapped)
        memcpy(table, (const char *)job->context->shadow.mapped + offset, bytes);
    else
        *status = slm_chain_finish(
            &job->chain, slm_chain_read(&job->chain, job->context, job->context->shadow.buffer, offset, table, bytes));
    return table;
}

static slm_status read_records(checked_launch *job)
{
    const slm_rewritten_program *const rewritten = job->kernel->rewritten;
    const slm__launch_state *const state = &job->state;
    slm_status status = SLM_OK;
    slm__site *const device_sites =
        read_table(job, SLM__SITES_OFFSET, rewritten ? 0 : SLM__MAX_SITES * sizeof(slm__site), &status);
    slm__diagnostic *const diagnostics =
        read_table(job, SLM__DIAGNOSTICS_OFFSET, state->diagnostic_count * sizeof(slm__diagnostic), &status);
    slm__event *const events = read_table(
        job, SLM__EVENTS_OFFSET, size_min(state->event_count, state->event_capacity) * sizeof(slm__event), &status);
    uint32_t *const uninitialized_counts =
        read_table(job, SLM__UNINITIALIZED_COUNTS_OFFSET,
                   state->first_suppressed_site < SLM__MAX_SITES ? SLM__MAX_SITES * sizeof(uint32_t) : 0, &status);
    // Site 0 denotes the end of the kernel, and the device does not initialize device_sites[0].
    if (device_sites)
        device_sites[0] = (slm__site){};
    const slm__site *const sites = rewritten ? rewritten->sites : device_sites;
    const slm_launch_records records = {job->kernel, state, sites, diagnostics, uninitialized_counts};
    if (status == SLM_OK && diagnostics)
        status = slm_build_report(&records, job->launch->report);
    // With continues_after_errors, the profile is accumulated even if the launch reported errors.
    if (job->context->profile && (status == SLM_OK || (status == SLM_ERR_FAULT && state->continues_after_errors)))
        slm_accumulate_profile(&job->context->traits.target.banks, state, sites, events, job->context->profile);
    free(device_sites);
    free(diagnostics);
    free(events);
    free(uninitialized_counts);
    return status;
}

slm_status slm_launch_checked_kernel(const slm_kernel *kernel, const slm_launch_params *launch, const slm_grid *grid)
{
    static pthread_mutex_t local_variable_lock = PTHREAD_MUTEX_INITIALIZER;
    checked_launch job = {.kernel = kernel, .launch = launch, .grid = grid, .context = kernel->context};
    job.global_shadow.kernel = kernel;
    job.global_shadow.state = &job.state;
    SLM_TRY(validate_grid(&job));
    if (job.context->profile) {
        job.state.traced_groups = (uint32_t)size_min(grid->group_count, size_ceil_div(TRACED_ITEMS, grid->group_items));
        job.state.event_capacity =
            (uint32_t)size_min(MAX_EVENTS, job.context->device.max_buffer_bytes / 4 / sizeof(slm__event));
    }
    job.state.slots_offset =
        size_round_up(SLM__EVENTS_OFFSET + job.state.event_capacity * sizeof(slm__event), PAGE_BYTES);
    job.state.dimensions = grid->dimensions;
    job.state.continues_after_errors = job.context->continues_after_errors;
    job.state.first_suppressed_site = slm_get_first_suppressed_site(kernel);
    for (size_t d = 0; d < 3; d++) {
        job.state.global_offset[d] = grid->offset[d];
        job.state.groups[d] = (uint32_t)grid->groups[d];
        job.state.group_size[d] = (uint32_t)grid->group_size[d];
    }

    pthread_mutex_lock(&job.context->shadow.lock);
    if (needs_serial_execution(kernel))
        pthread_mutex_lock(&local_variable_lock);
    slm_status status = run_kernel(&job);
    if (needs_serial_execution(kernel))
        pthread_mutex_unlock(&local_variable_lock);
    if (status == SLM_OK && launch->report)
        slm_compute_coverage(kernel, &job.state, &launch->report->coverage);
    if (status == SLM_OK)
        slm_send_warnings(kernel, &job.state);
    if (status == SLM_OK && (job.state.diagnostic_count > 0 || job.context->profile))
        status = read_records(&job);
    if ((status != SLM_OK && status != SLM_ERR_FAULT) || kernel->check_mode == SLM_CHECK_IN_BATCHES)
        slm_shadow_release(&job.context->shadow);
    pthread_mutex_unlock(&job.context->shadow.lock);

    if (status == SLM_OK && launch->event)
        *launch->event = job.kernel_event;
    else if (job.kernel_event)
        clReleaseEvent(job.kernel_event);
    return status;
}
