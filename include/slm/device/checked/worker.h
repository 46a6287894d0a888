// The worker of fibers.h, which starts the fibers, dequeues work-groups, and checks each round for divergence.
//
// Until the kernel reaches a barrier, the first fiber runs all work-items sequentially. A kernel without barriers
// therefore starts no other fiber, and switches context only once per work-group.
#ifndef SLM_DEVICE_CHECKED_WORKER_H
#define SLM_DEVICE_CHECKED_WORKER_H

#include "printf.h"
#include "word_shadow.h"

SLM_INLINE uintptr_t slm__get_stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer) : : "memory");
    return pointer;
}

SLM_INLINE global slm__stack_link *slm__get_item_stack(global slm__worker *worker, uint item)
{
    return slm__get_stack_top(worker->stacks + (uintptr_t)item * SLM__STACK_BYTES);
}

// The ticks and the shadows persist across launches.
SLM_INLINE global slm__worker *slm__init_worker(global slm__launch_state *launch, uintptr_t entry_frame)
{
    global slm__worker *const worker = (global slm__worker *)(launch->workers + get_group_id(0) * launch->worker_bytes);
    worker->launch = launch;
    worker->frames = worker->stacks =
        ((uintptr_t)worker + SLM__STACKS_OFFSET(launch->window_bytes)) & -(long)SLM__STACK_BLOCK_BYTES;
    worker->entry_frame = entry_frame;
    worker->items = slm__count_items(launch);
    SLM_UNROLLED_FOR(d, 3)
        worker->group_size[d] = launch->group_size[d];
    worker->next_group = worker->end_group = 0;
    worker->used_bytes = max(worker->used_bytes, launch->block_bytes);
    worker->is_aborted = false;
    worker->printf_log_bytes = 0;
    return worker;
}

SLM_INLINE void slm__unravel_index(uint index, global const uint *sizes, global uint *id)
{
    id[0] = index % sizes[0];
    id[1] = index / sizes[0] % sizes[1];
    id[2] = index / sizes[0] / sizes[1];
}

// Advances the three-dimensional index `id` within `sizes`.
SLM_INLINE void slm__increment_index(global const uint *sizes, global uint *id)
{
    if (__builtin_expect(++id[0] < sizes[0], true))
        return;
    id[0] = 0;
    if (++id[1] < sizes[1])
        return;
    id[1] = 0;
    id[2]++;
}

// Returns the top of a new fiber's frame. When the frame area is full, frames are allocated on the fibers' stacks.
SLM_INLINE uintptr_t slm__allocate_frame(global slm__worker *worker, uint item)
{
    global slm__stack_link *const stack = slm__get_item_stack(worker, item);
    if (item % SLM__STACKS_PER_BLOCK == 0)
        *stack = &worker->fibers[item];
    const bool has_capacity =
        worker->stacks - worker->frames < SLM__FRAME_STACKS * SLM__STACK_BYTES - SLM__STACK_BLOCK_BYTES;
    return worker->frame_top = has_capacity ? worker->frames : (uintptr_t)stack;
}

SLM_INLINE void slm__init_fiber(global slm__fiber *fiber, global slm__worker *worker, uint item)
{
    worker->fibers[item] = fiber;
    *fiber = (slm__fiber){.next = &worker->context,
                          .worker = worker,
                          .item = item,
                          .first_suppressed_site = worker->launch->first_suppressed_site};
    slm__unravel_index(item, worker->group_size, fiber->id);
}

// Resets the first fiber to work-item 0 after it has run other work-items.
SLM_INLINE void slm__rewind_fiber(global slm__fiber *first, uint items_left)
{
    first->item = first->id[0] = first->id[1] = first->id[2] = 0;
    first->items_left = items_left;
}

// Links fiber 0 and the fibers from index `second` into the scheduling ring.
SLM__NOINLINE void slm__link_fibers(global slm__worker *worker, uint second)
{
    global slm__fiber *last = worker->fibers[0];
    worker->ring = &last->context;
    for (uint item = second; item < worker->items; item++) {
        global slm__fiber *const fiber = worker->fibers[item];
        last->next = &fiber->context;
        last = fiber;
    }
    last->next = &worker->context;
}

SLM__COLD void slm__unlink_ended_fibers(global slm__worker *worker)
{
    for (global slm__context *global *link = &worker->ring; *link != &worker->context;) {
        global slm__fiber *const fiber = (global slm__fiber *)*link;
        if (fiber->ended)
            *link = fiber->next;
        else
            link = &fiber->next;
    }
}

// Starts the next work-group, or returns false if none is left. Workers claim ranges of work-groups to reduce
// contention on launch->next_group.
SLM_INLINE bool slm__dequeue_group(global slm__worker *worker)
{
    global slm__launch_state *const launch = worker->launch;
    if (worker->next_group < worker->end_group) {
        slm__increment_index(launch->groups, worker->group_id);
    } else {
        const uint groups = launch->groups[0] * launch->groups[1] * launch->groups[2];
        const uint claim_count = clamp(groups / 64, 1U, 1 + 8192 / worker->items);
        worker->next_group = atomic_add(&launch->next_group, claim_count);
        if (worker->next_group >= groups)
            return false;
        worker->end_group = min(worker->next_group + claim_count, groups);
        slm__unravel_index(worker->next_group, launch->groups, worker->group_id);
    }
    SLM_UNROLLED_FOR(d, 3)
        worker->first_id[d] = launch->global_offset[d] + (ulong)worker->group_id[d] * worker->group_size[d];
    worker->group = worker->next_group++;
    worker->start_time = worker->now += SLM__ONE_EPOCH;
    worker->has_error = false;
    worker->steps_after_error = 0;
    worker->unfenced_arrival = worker->leader.site = 0;
    worker->global_barriers = (slm__global_barriers){};
    worker->has_global_fence = false;
    return true;
}

// Called when a work-group is aborted, so that no worker starts another work-group.
SLM_INLINE void slm__stop_launch(global slm__launch_state *launch)
{
    atomic_max(&launch->next_group, launch->groups[0] * launch->groups[1] * launch->groups[2]);
}

SLM_INLINE void slm__run_round(global slm__worker *worker)
{
    worker->unfenced_barrier = worker->unfenced_arrival;
    worker->unfenced_arrival = 0;
    if (!worker->unfenced_barrier) {
        if (worker->now >= -4U * SLM__ONE_EPOCH)
            slm__restart_epochs(worker);
        worker->now += SLM__ONE_EPOCH;
    }
    slm__pass_barrier(worker->launch, &worker->global_barriers, worker->leader.site, worker->has_global_fence);
    worker->has_global_fence = false;
    worker->clock = slm__pack_clock(worker->launch, worker->group, worker->global_barriers.epoch, 0);
    worker->leader.site = worker->divergent.site = SLM__NO_ARRIVAL;
    slm__switch_context(&worker->context, worker->ring);
}

// Runs work-groups on the first fiber. Returns true if a work-item reaches a barrier, which leaves its round
// unfinished.
SLM__NOINLINE bool slm__run_until_barrier(global slm__worker *worker)
{
    global slm__fiber *const first = worker->fibers[0];
    worker->ring = &first->context;
    while (slm__dequeue_group(worker)) {
        slm__rewind_fiber(first, worker->items - 1);
        slm__run_round(worker);
        if (worker->is_aborted) {
            slm__stop_launch(worker->launch);
            break;
        }
        if (worker->leader.site)
            return true;
    }
    return false;
}

SLM_INLINE ulong slm__pack_arrival(global const slm__arrival *arrival, uint round)
{
    return slm__pack_progress(arrival->item, round + (arrival->site != 0), arrival->site);
}

// Runs a work-group's remaining rounds, and returns whether it completed; if not, its fibers are abandoned mid-kernel.
// In a work-group that continues after a divergent barrier, all barriers are treated as matching.
SLM_INLINE bool slm__finish_group(global slm__worker *worker)
{
    bool diverged = false;
    for (uint round = 0, after_error = 0;; round++) {
        if (worker->is_aborted)
            return false;
        if (worker->divergent.site != SLM__NO_ARRIVAL) {
            if (!diverged)
                slm__report_divergence(worker->launch, worker->group, slm__pack_arrival(&worker->leader, round),
                                       worker->leader.calls, slm__pack_arrival(&worker->divergent, round),
                                       worker->divergent.calls);
            if (!worker->launch->continues_after_errors)
                return false;
            diverged = true;
            slm__unlink_ended_fibers(worker);
        } else if (!worker->leader.site) {
            break;
        }
        after_error += worker->has_error && !worker->launch->continues_after_errors;
        if (after_error == SLM__BARRIERS_AFTER_ERROR)
            return false;
        slm__run_round(worker);
    }
    if (diverged) {
        slm__rewind_fiber(worker->fibers[0], 0);
        slm__link_fibers(worker, 1);
    }
    return true;
}

// Finishes the round that slm__run_until_barrier() interrupted, and then runs work-groups until none is left.
SLM__NOINLINE void slm__run_groups(global slm__worker *worker)
{
    global slm__fiber *const first = worker->fibers[0];
    first->items_left = 0;
    // All work-items below first->item have returned from the kernel.
    if (first->item > 0)
        worker->divergent = (slm__arrival){0, 0, 0};
    slm__link_fibers(worker, first->item + 1);
    slm__switch_context(&worker->context, first->next);
    while (slm__finish_group(worker)) {
        if (!slm__dequeue_group(worker))
            return;
        slm__run_round(worker);
    }
    slm__stop_launch(worker->launch);
}

// Helpers for SLM__ENTRY, which expands after the user's code, where a field's name may be a macro.

// Returns the distance from the stack pointer down to the stack for the fiber's calls. An oversized frame may have
// overflowed, so the fiber then yields to the worker immediately, before a call can write to the frame.
SLM_INLINE size_t slm__measure_frame(global slm__fiber *fiber)
{
    global slm__worker *const worker = fiber->worker;
    const uintptr_t end = slm__get_stack_pointer();
    worker->frame_bytes = worker->frame_top - end;
    if (worker->frame_bytes > SLM__MAX_FRAME_BYTES)
        slm__switch_context(&fiber->context, &worker->context);
    if (end >= worker->stacks)
        return 0;
    worker->frames = end;
    return end - (uintptr_t)slm__get_item_stack(worker, fiber->item);
}

// Lowers the stack pointer by `distance`, modulo 2^64. The function's variables keep their addresses.
#define SLM__MOVE_STACK(distance) __asm__ volatile("" ::"r"(__builtin_alloca(distance)) : "memory")

SLM_INLINE void slm__begin_item(global slm__launch_state *launch)
{
    if (SLM__REWRITTEN)
        slm__get_fiber()->last_atomic = 0;
    else
        slm__get_fiber()->storage_used = launch->dynamic_bytes;
}

// Yields until the worker assigns the next work-item to this fiber.
SLM_INLINE void slm__finish_item(void)
{
    global slm__fiber *const fiber = slm__get_fiber();
    if (fiber->items_left) {
        fiber->items_left--;
        fiber->item++;
        fiber->tick += 1 << SLM__TICK_ITEM_SHIFT;
        if (SLM__REWRITTEN)
            fiber->clock = (fiber->clock | ((1 << SLM__RECORD_ITEM_SHIFT) - 1)) + 1;
        slm__increment_index(fiber->worker->group_size, fiber->id);
        return;
    }
    fiber->ended = true;
    slm__wait_at_barrier(0, 0, 0, CLK_LOCAL_MEM_FENCE);
    fiber->ended = false;
}

// PoCL inlines any function that calls a work-item built-in which builtins.h does not redefine. The fiber then has no
// separate frame, and cannot run.
SLM_INLINE bool slm__is_inlined(global slm__worker *worker, uintptr_t frame)
{
    if (worker->entry_frame != frame)
        return false;
    slm__report_limit(worker->launch, SLM__INLINED, 0);
    worker->is_aborted = true;
    return true;
}

SLM_INLINE global slm__context *slm__get_worker_context(global slm__worker *worker)
{
    return &worker->context;
}

SLM_INLINE bool slm__check_fiber_start(global slm__worker *worker)
{
    if (!worker->is_aborted && worker->frame_bytes > SLM__MAX_FRAME_BYTES) {
        slm__report_limit(worker->launch, SLM__TOO_DEEP, worker->frame_bytes);
        return false;
    }
    return !worker->is_aborted;
}

// Defines the kernel that the host launches instead of `name`. Each list is parenthesized, and ends with a comma unless
// it is empty.
//
// The user's kernel is inlined into the fiber's function, so that its frame can be measured before it runs. The fiber's
// record is a local variable of that function, so addressing it needs no extra register. Frames are packed downwards,
// so a signal that arrives before the fiber is on its stack overwrites no other frame.
#define SLM__ENTRY(name, parameters, names, arguments)                                                            \
    SLM_OUT_OF_LINE __attribute__((__flatten__)) void slm__run_fiber_##name(                                      \
        SLM__UNWRAP parameters global slm__launch_state *slm__shadow, global slm__worker *slm__self, uint slm__i) \
    {                                                                                                             \
        SLM__KEEP_FRAME;                                                                                          \
        slm__fiber slm__record;                                                                                   \
        global slm__fiber *const slm__new = (global slm__fiber *)(uintptr_t)&slm__record;                         \
        slm__init_fiber(slm__new, slm__self, slm__i);                                                             \
        SLM__MOVE_STACK(slm__measure_frame(slm__new));                                                            \
        __builtin_assume(slm__get_fiber() == slm__new);                                                           \
        for (slm__yield_fiber(slm__new);; slm__finish_item()) {                                                   \
            slm__begin_item(slm__shadow);                                                                         \
            name(SLM__UNWRAP arguments slm__shadow);                                                              \
        }                                                                                                         \
    }                                                                                                             \
    SLM_OUT_OF_LINE void slm__start_##name(SLM__UNWRAP parameters global slm__launch_state *slm__shadow,          \
                                           global slm__worker *slm__self, uint slm__i)                            \
    {                                                                                                             \
        SLM__KEEP_FRAME;                                                                                          \
        if (slm__is_inlined(slm__self, SLM__FRAME) || slm__save_context(slm__get_worker_context(slm__self)))      \
            return;                                                                                               \
        SLM__MOVE_STACK(slm__get_stack_pointer() - slm__allocate_frame(slm__self, slm__i));                       \
        slm__run_fiber_##name(SLM__UNWRAP names slm__shadow, slm__self, slm__i);                                  \
        __asm__ volatile("ud2");                                                                                  \
    }                                                                                                             \
    kernel void slm__entry_##name(SLM__UNWRAP parameters global slm__launch_state *slm__shadow)                   \
    {                                                                                                             \
        global slm__worker *const slm__self = slm__init_worker(slm__shadow, SLM__FRAME);                          \
        bool slm__has_groups_left = true;                                                                         \
        for (uint slm__i = 0; slm__i < slm__count_items(slm__shadow) && slm__has_groups_left; slm__i++) {         \
            slm__start_##name(SLM__UNWRAP names slm__shadow, slm__self, slm__i);                                  \
            if (slm__i == 0)                                                                                      \
                slm__has_groups_left = slm__check_fiber_start(slm__self) && slm__run_until_barrier(slm__self);    \
        }                                                                                                         \
        if (slm__has_groups_left)                                                                                 \
            slm__run_groups(slm__self);                                                                           \
        SLM__REPLAY_PRINTF_LOG(name, slm__self);                                                                  \
    }

#endif
