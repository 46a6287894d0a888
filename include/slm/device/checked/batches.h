// Checked mode where the driver schedules the work-items; fibers.h is the alternative. The host launches the user's
// work-groups in batches, one work-group per slot, and clears the slots between batches. A slot holds the shadow of
// each byte of SLM, followed by a record for each work-item.
#ifndef SLM_DEVICE_CHECKED_BATCHES_H
#define SLM_DEVICE_CHECKED_BATCHES_H

#include "report.h"

// On a CPU, PoCL runs all work-items through a divergent barrier, so the work-item records show no divergence.
#if SLM_IS_POCL && !defined(__NVPTX__) && !defined(__SPIR__) && !defined(__SPIRV__)
enum { SLM__HIDES_DIVERGENCE = true };
#else
enum { SLM__HIDES_DIVERGENCE = false };
#endif

typedef struct {
    ulong progress, calls;
} slm__arrival;

typedef struct {
    ulong lowest, highest;    // the address range of the work-item's regions
    slm__arrival arrivals[2]; // the last two barriers, double-buffered for concurrent readers
    ulong history;            // a hash of all barriers that the work-item has reached
    ulong pending_events;     // async.h's bit mask of pending events; event_count is the number of created events
    ulong calls;              // the call chain of the access to SLM that is being checked
    ulong clock;              // the clock of global_order.h after the last fence
    slm__global_barriers global_barriers;
    uint last_atomic; // the SLM__IDENTIFY_WORD() of the last atomic on global memory, or 0
    uint event_count;
    uint barriers;
    uint epoch;            // the number of barriers with a local fence
    uint unfenced_barrier; // the site of this epoch's last barrier without a local fence, or 0
    uint declared_bytes;
    uint errors; // weighted errors plus loop iterations; see SLM__MAX_STEPS_AFTER_ERROR
    // Only in the record of work-item 0: SLM__MAX_EPOCHS minus the barrier count at the work-group's first error.
    uint first_error;
    // Likewise: the last even and odd barrier numbers that follow a global fence of any work-item.
    uint fenced_barriers[2];
    // The remaining fields are 0 unless the kernel has sub-group barriers.
    uint subgroup_start, subgroup_items;
    uint subgroup_barriers, last_subgroup_barrier; // the number of sub-group barriers reached, and the last site
    uint subgroup_epoch;                           // the number of sub-group barriers with a local fence
    uint subgroup_fence; // 1 + the global epoch of the last sub-group barrier that ordered global memory
} slm__item_record;
_Static_assert(sizeof(slm__item_record) <= SLM__ITEM_BYTES, "slm__item_record must fit in SLM__ITEM_BYTES");

#define SLM__BEGIN_FUNCTION (void)0

SLM_INLINE uint slm__get_item_index(void)
{
    return (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0));
}

// The host encodes the user's grid in the launch's global offset. For a small launch, PoCL assumes that an offset is
// below 65,536, so an asm statement hides the value from its optimiser. A volatile variable does not suffice on 7.1.
SLM_INLINE uint slm__get_launch_word(uint d)
{
    uint word = (uint)get_global_offset(d);
#if SLM_IS_POCL && !defined(__SPIR__) && !defined(__SPIRV__)
    __asm__("" : "+r"(word));
#endif
    return word;
}

SLM_INLINE uint slm__get_group_index(void)
{
    return (uint)(slm__get_launch_word(0) + get_group_id(0));
}

SLM_INLINE size_t slm__get_num_groups(uint d)
{
    const uint packed = slm__get_launch_word(2);
    return d == 0   ? slm__get_launch_word(1)
           : d == 1 ? packed >> SLM__GRID_Y_SHIFT
           : d == 2 ? SLM__GET_FIELD(packed, SLM__GRID_Z_SHIFT, SLM__GRID_Y_SHIFT)
                    : 1;
}

SLM_INLINE size_t slm__get_group_id(uint d)
{
    const uint before = d == 0 ? 1 : (uint)(slm__get_num_groups(0) * (d == 1 ? 1 : slm__get_num_groups(1)));
    return slm__get_group_index() / before % (uint)slm__get_num_groups(d);
}

SLM_INLINE uint slm__get_work_dim(void)
{
    return SLM__GET_FIELD(slm__get_launch_word(2), 0, SLM__GRID_Z_SHIFT);
}

SLM_INLINE global slm__cell_shadow *slm__get_shadow_base(global slm__launch_state *launch)
{
    return (global slm__cell_shadow *)((global uchar *)launch + launch->slots_offset +
                                       get_group_id(0) * launch->slot_bytes);
}

SLM_INLINE global slm__cell_shadow *slm__get_byte_shadow(global slm__launch_state *launch, uintptr_t address)
{
    return slm__get_shadow_base(launch) + ((uint)address & (launch->window_bytes - 1));
}

SLM_INLINE global slm__item_record *slm__get_record(global slm__launch_state *launch, uint item)
{
    return (global slm__item_record *)((global uchar *)(slm__get_shadow_base(launch) + launch->window_bytes) +
                                       item * SLM__ITEM_BYTES);
}

#define slm__get_self(launch) slm__get_record(launch, slm__get_item_index())
#define slm__get_copy_logs(launch) ((global slm__copy_log *)slm__get_record(launch, slm__count_items(launch)))

SLM_INLINE ulong slm__get_storage_start(global slm__launch_state *launch)
{
    return slm__get_self(launch)->lowest;
}

// Returns the stamp (a packed epoch and work-item) of the work-group's start. A shadow with a lower stamp is stale.
SLM_INLINE ulong slm__get_start_stamp(void)
{
    return slm__pack_stamp(1, 0);
}

SLM_INLINE ulong slm__get_stamp(global slm__launch_state *launch)
{
    return slm__pack_stamp(2 + slm__get_self(launch)->epoch, slm__get_item_index());
}

SLM_INLINE uint slm__get_unfenced_site(global slm__launch_state *launch)
{
    return slm__get_self(launch)->unfenced_barrier;
}

// Even one skipped access can make a loop infinite. After its work-group's first error, a work-item has a budget of
// steps: a loop iteration costs one, and an error SLM__STEPS_PER_ERROR. With launch->continues_after_errors, only
// skipped accesses count as errors.
enum {
    SLM__MAX_STEPS_AFTER_ERROR = 1 << 20,
    SLM__STEPS_PER_ERROR = SLM__MAX_STEPS_AFTER_ERROR / SLM__MAX_ITEM_ERRORS,
    SLM__MAX_BARRIERS_AFTER_SKIPPED_ACCESS = 1 << 16
};

SLM_INLINE void slm__count_skipped_access(global slm__launch_state *launch)
{
    global slm__item_record *const self = slm__get_self(launch);
    if (self->errors == 0)
        atomic_max(&slm__get_record(launch, 0)->first_error,
                   SLM__MAX_EPOCHS - min(self->barriers, SLM__MAX_EPOCHS - 1U));
    self->errors = min(self->errors + (launch->continues_after_errors ? 1 : SLM__STEPS_PER_ERROR),
                       (uint)SLM__MAX_STEPS_AFTER_ERROR);
}

SLM_INLINE void slm__count_error(global slm__launch_state *launch)
{
    if (!launch->continues_after_errors)
        slm__count_skipped_access(launch);
}

// The result becomes true at the same barrier for all work-items of a work-group, whatever their progress at the first
// error.
SLM_INLINE bool slm__is_past_barrier_limit(global slm__launch_state *launch)
{
    const uint first_error = slm__get_record(launch, 0)->first_error;
    const uint limit =
        launch->continues_after_errors ? SLM__MAX_BARRIERS_AFTER_SKIPPED_ACCESS : SLM__BARRIERS_AFTER_ERROR;
    return first_error && slm__get_self(launch)->barriers >= SLM__MAX_EPOCHS - first_error + limit;
}

// Returns whether this work-item has exceeded its error limit and skips all further accesses. OpenCL cannot abort a
// kernel, but skipped loads return zeros, which terminate most loops that an error has made infinite.
SLM_INLINE bool slm__should_skip_all(global slm__launch_state *launch)
{
    return !launch->continues_after_errors &&
           (slm__is_past_barrier_limit(launch) || slm__get_self(launch)->errors >= SLM__MAX_STEPS_AFTER_ERROR);
}

// After one loop is aborted, other work-groups with errors abort without reaching their limit. All work-items of a
// work-group must exit a loop with a barrier in the same iteration.
SLM__COLD bool slm__may_iterate_after_error(global slm__launch_state *launch, bool has_barrier)
{
    global slm__item_record *const self = slm__get_self(launch);
    const bool aborts = has_barrier ? slm__is_past_barrier_limit(launch)
                                    : launch->is_aborted || ++self->errors >= SLM__MAX_STEPS_AFTER_ERROR;
    if (aborts)
        atomic_or(&launch->is_aborted, true);
    return !aborts;
}

// The rewriter adds this call to the condition of each potentially infinite loop. PoCL restructures the control flow
// around barriers, so on PoCL a loop with a barrier gets no second exit.
SLM_INLINE bool slm__may_iterate(global slm__launch_state *launch, bool has_barrier)
{
    return (has_barrier && SLM__HIDES_DIVERGENCE) || __builtin_expect(!slm__get_record(launch, 0)->first_error, true) ||
           slm__may_iterate_after_error(launch, has_barrier);
}

// Returns the previous value of *shadow. The fence orders the exchange before later reads of the shadow, so that of two
// racing work-items, at least one observes the other.
SLM_INLINE ulong slm__cmpxchg_shadow(global ulong *shadow, ulong expected, ulong access)
{
    const ulong seen = atom_cmpxchg(shadow, expected, access);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    return seen;
}

SLM_INLINE ulong slm__load_shadow(global ulong *shadow)
{
    return atom_add(shadow, 0UL);
}

#define slm__load_shared slm__load_shadow

SLM_INLINE uint slm__load_flags(global uint *word)
{
    return atomic_add(word, 0U);
}

// Returns a cleared page for global_shadow.h, or 0. Thousands of work-items may request one key at once, so the pages
// are a hash table, in which all of them find the same page.
SLM_INLINE uint slm__allocate_page(global slm__launch_state *launch, ulong key)
{
    const uint count = launch->page_capacity - 1, first = key * 0x9E3779B97F4A7C15UL >> 33;
    for (uint i = 0; i < count; i++) {
        const uint page = 1 + (first + i) % count;
        const ulong existing = atom_cmpxchg(SLM__TABLE(ulong, launch, launch->page_keys_offset) + page, 0UL, key);
        if (!existing || existing == key)
            return page;
    }
    return 0;
}

#define slm__get_global_barriers(launch) (&slm__get_self(launch)->global_barriers)

SLM_INLINE ulong slm__get_clock(global slm__launch_state *launch)
{
    return max(slm__get_self(launch)->clock,
               slm__pack_clock(launch, slm__get_group_index(), slm__get_global_barriers(launch)->epoch,
                               slm__get_item_index()));
}

SLM_INLINE void slm__fence_next_barrier(global slm__launch_state *launch)
{
    const uint next = slm__get_self(launch)->barriers + 1;
    atomic_max(&slm__get_record(launch, 0)->fenced_barriers[next % 2], next);
}

SLM__NOINLINE void slm__record_arrival(global slm__launch_state *launch, uint site, ulong calls, uint flags)
{
    global slm__item_record *const self = slm__get_self(launch);
    if (++self->barriers == SLM__MAX_EPOCHS - 3)
        slm__report_limit(launch, SLM__TOO_LONG, 0);
    self->arrivals[self->barriers % 2].progress = slm__pack_progress(slm__get_item_index(), self->barriers, site);
    self->arrivals[self->barriers % 2].calls = calls;
    const ulong odd_multiplier = 0x9E3779B97F4A7C15UL;
    self->history = ((self->history + site) * odd_multiplier + calls) * odd_multiplier;
    self->epoch += (flags & CLK_LOCAL_MEM_FENCE) != 0;
    self->unfenced_barrier = flags & CLK_LOCAL_MEM_FENCE ? 0 : site;
}

// Reports the exact barrier at which this work-item diverges from work-item 0. If work-item 0 has reached fewer
// barriers, slm__compare_barriers reports the divergence after the batch.
SLM__NOINLINE void slm__leave_barrier(global slm__launch_state *launch, uint site, uint flags)
{
    global slm__item_record *const record = slm__get_self(launch);
    slm__pass_barrier(launch, &record->global_barriers, site,
                      flags & CLK_GLOBAL_MEM_FENCE ||
                          slm__get_record(launch, 0)->fenced_barriers[record->barriers % 2] == record->barriers);
    global const slm__arrival *const self = &record->arrivals[record->barriers % 2],
                                     *const first = &slm__get_record(launch, 0)->arrivals[record->barriers % 2];
    if (SLM__GET_EPOCH(first->progress) == record->barriers &&
        (SLM__GET_SITE(first->progress) != SLM__GET_SITE(self->progress) || first->calls != self->calls))
        slm__report_divergence(launch, slm__get_group_index(), first->progress, first->calls, self->progress,
                               self->calls);
}

SLM_INLINE void slm__wait_at_barrier(global slm__launch_state *launch, uint site, ulong calls, cl_mem_fence_flags flags)
{
    slm__record_arrival(launch, site, calls, flags);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    slm__leave_barrier(launch, site, flags);
}

// Called at the start of a kernel with sub-group barriers, with the driver's sub-group local id and size.
SLM_INLINE void slm__join_subgroup(global slm__launch_state *launch, uint item, uint items)
{
    slm__get_self(launch)->subgroup_start = slm__get_item_index() - item;
    slm__get_self(launch)->subgroup_items = items;
}

// Called before each sub-group barrier.
SLM__NOINLINE void slm__arrive_in_subgroup(global slm__launch_state *launch, uint site, uint flags)
{
    global slm__item_record *const self = slm__get_self(launch);
    if (++self->subgroup_barriers + self->barriers >= SLM__MAX_EPOCHS - 3)
        slm__report_limit(launch, SLM__TOO_LONG, 0);
    self->last_subgroup_barrier = site;
    self->subgroup_epoch += (flags & CLK_LOCAL_MEM_FENCE) != 0;
    const uint next = self->barriers + 1;
    if (flags & CLK_GLOBAL_MEM_FENCE || slm__load_flags(&slm__get_record(launch, 0)->fenced_barriers[next % 2]) == next)
        self->subgroup_fence = 1 + self->global_barriers.epoch;
}

// Returns whether a sub-group barrier has ordered global memory in this global epoch.
SLM_INLINE bool slm__has_fenced_subgroup(global slm__launch_state *launch)
{
    return slm__get_self(launch)->subgroup_fence == 1 + slm__get_global_barriers(launch)->epoch;
}

SLM_INLINE bool slm__has_subgroup_barriers(global slm__launch_state *launch)
{
    return SLM__REWRITTEN && slm__get_self(launch)->subgroup_items > 0;
}

SLM_INLINE bool slm__is_same_subgroup(global slm__launch_state *launch, ulong access)
{
    return SLM__GET_ITEM(access) - slm__get_self(launch)->subgroup_start < slm__get_self(launch)->subgroup_items;
}

// Returns `access` with its epoch advanced by the number of fenced sub-group barriers.
SLM_INLINE ulong slm__add_subgroup_epoch(global slm__launch_state *launch, ulong access)
{
    return access + slm__pack_stamp(slm__get_self(launch)->subgroup_epoch, 0);
}

// Adds `bytes` to the total size that slm_init has declared. If the driver reports more static local memory than this
// total, the kernel also has raw `local` variables.
SLM_INLINE void slm__count_declared_bytes(global slm__launch_state *launch, uint bytes)
{
    const uint total = slm__get_self(launch)->declared_bytes += bytes;
    if (total > launch->declared_bytes)
        atomic_max(&launch->declared_bytes, total);
}

// Shadows are indexed by an address's low bits, so all regions must lie within launch->window_bytes of each other.
SLM_INLINE void slm__record_region(global slm__launch_state *launch, local uchar *base, uint bytes)
{
    global slm__item_record *const self = slm__get_self(launch);
    self->lowest = self->highest ? min(self->lowest, (ulong)(uintptr_t)base) : (uintptr_t)base;
    self->highest = max(self->highest, (ulong)(uintptr_t)base + bytes);
    if (self->highest - self->lowest > launch->window_bytes)
        slm__report_limit(launch, SLM__TOO_WIDE, 0);
}

// Returns the progress of `item`: its last barrier, or the kernel's end if the other work-item reached more barriers.
SLM_INLINE ulong slm__get_last_progress(global const slm__item_record *record, uint item, uint other_barrier_count)
{
    const uint site = SLM__GET_SITE(record->arrivals[record->barriers % 2].progress);
    return slm__pack_progress(item, record->barriers, record->barriers < other_barrier_count ? 0 : site);
}

// Reports a work-item whose sub-group barrier count or last site differs from its sub-group's first work-item's.
SLM_INLINE void slm__compare_subgroup_barriers(global slm__launch_state *launch, uint item)
{
    global const slm__item_record *const self = slm__get_record(launch, item), *const first = slm__get_record(
                                                                                   launch, self->subgroup_start);
    if (self->subgroup_barriers != first->subgroup_barriers ||
        self->last_subgroup_barrier != first->last_subgroup_barrier)
        slm__report_divergence(
            launch, slm__get_group_index(),
            slm__pack_progress(self->subgroup_start, first->subgroup_barriers, first->last_subgroup_barrier), 0,
            slm__pack_progress(item, self->subgroup_barriers, self->last_subgroup_barrier), 0);
}

// Runs after each batch, and reports work-groups whose work-items did not pass the same barriers. The launch has one
// work-item per work-group of the batch.
kernel void slm__compare_barriers(global slm__launch_state *launch)
{
    if (SLM__HIDES_DIVERGENCE)
        slm__mark_unchecked(launch, SLM__UNCHECKED_BARRIERS);
    global const slm__item_record *const first = slm__get_record(launch, 0);
    for (uint item = 1; item < slm__count_items(launch); item++) {
        global const slm__item_record *const other = slm__get_record(launch, item);
        slm__compare_subgroup_barriers(launch, item);
        if (other->barriers != first->barriers || other->history != first->history) {
            slm__report_divergence(launch, slm__get_group_index(), slm__get_last_progress(first, 0, other->barriers),
                                   first->arrivals[first->barriers % 2].calls,
                                   slm__get_last_progress(other, item, first->barriers),
                                   other->arrivals[other->barriers % 2].calls);
            return;
        }
    }
}

#endif
