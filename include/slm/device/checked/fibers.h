// Checked mode on PoCL's x86-64 device; batches.h is the alternative. At a divergent barrier, PoCL either runs all
// work-items through it or crashes, so counting barriers cannot detect the error. Checked mode therefore schedules the
// work-items itself.
//
// Each work-group that PoCL runs is a worker with a single work-item. A worker runs the user's work-groups
// sequentially, with each work-item as a fiber: a function on a separate stack. A barrier switches to the next fiber,
// and the last fiber switches to the worker; one such cycle is a round. This file implements the fibers, and worker.h
// the worker.
//
// Cache and TLB misses dominate a round unless its working set is compact. The kernel's frames are therefore packed,
// each with its fiber's record, and only the kernel's callees use the stacks:
//
//   ... | frame 2 | frame 1 | frame 0 |   stack 0   |   stack 1   | ...
#ifndef SLM_DEVICE_CHECKED_FIBERS_H
#define SLM_DEVICE_CHECKED_FIBERS_H

#include "report.h"

typedef struct {
    ulong rip, rsp, rbp, rbx;
} slm__context;

// A tick is an epoch and a work-item, packed into 32 bits. The lowest bits are free for word_shadow.h.
enum { SLM__TICK_ITEM_SHIFT = 3, SLM__TICK_EPOCH_SHIFT = 16, SLM__ONE_EPOCH = 1 << SLM__TICK_EPOCH_SHIFT };

// The point at which a work-item yielded in a round.
typedef struct {
    ulong calls; // the chain of calls that led to the barrier
    uint site;   // 0 at the kernel's end, or SLM__NO_ARRIVAL
    uint item;
} slm__arrival;
enum { SLM__NO_ARRIVAL = SLM__MAX_SITES };

typedef struct {
    slm__context context;
    slm__arrival leader;  // the first arrival of this round
    uint now, start_time; // the ticks of this epoch and of the work-group's start, which is a separate epoch
    ulong clock;          // work-item 0's clock at the start of this round
    uint group, group_id[3], group_size[3];
    ulong first_id[3]; // the global id of the work-group's first work-item
    global slm__launch_state *launch;
    global slm__context *ring; // the fiber that starts a round
    slm__arrival divergent;    // the first arrival of this round that differs from `leader`
    uintptr_t stacks, entry_frame;
    uintptr_t frames, frame_top; // the end of the packed frames, and the start of the newest frame
    ulong frame_bytes;           // the stack frame size of the user's kernel
    uint items, next_group, end_group;
    uint used_bytes;        // the maximum SLM size of any work-group, which bounds the shadows in use
    uint unfenced_barrier;  // the site of this epoch's last barrier that lacked the local fence, or 0
    uint unfenced_arrival;  // the site of the pending barrier if it lacks the local fence, or 0
    uint steps_after_error; // the number of loop iterations and skipped accesses since the work-group's first error
    uint printf_log_bytes;
    slm__global_barriers global_barriers;
    bool has_global_fence;      // whether the pending barrier orders global memory
    bool has_error, is_aborted; // the state of the current work-group
    slm__copy_log copy_logs[2];
    global struct slm__fiber *fibers[SLM__MAX_ITEMS];
} slm__worker;
_Static_assert(sizeof(slm__worker) <= SLM__STORAGE_OFFSET, "slm__worker must fit below SLM__STORAGE_OFFSET");

// One of the user's work-items. A barrier needs only the start of this record.
typedef struct slm__fiber {
    slm__context context;
    global slm__context *next;
    global slm__worker *worker;
    uint now, start_time, tick; // copies of the worker's ticks, and this work-item's tick
    ushort item, first_suppressed_site;
    ulong clock; // see global_order.h
    uint id[3];
    uint items_left; // the number of work-items that this fiber runs after the current work-item
    uint storage_used;
    uint errors, error_item; // the error count, and the start tick of the work-item that caused the errors
    uint event_count;        // the number of events that async.h has created; pending_events is their bit mask
    ulong pending_events;
    ulong calls;      // the call chain of the access to SLM that is being checked
    uint last_atomic; // the SLM__IDENTIFY_WORD() of the last atomic on global memory, or 0
    bool ended;
} slm__fiber;

// The first statement of a function that must not be inlined. PoCL 7 drops `noinline`, but LLVM never inlines a
// function that takes the address of a label.
#if SLM__POCL_7
#define SLM__KEEP_FRAME \
    slm__label:;        \
    volatile uintptr_t slm__label_address = (uintptr_t)&&slm__label
#else
#define SLM__KEEP_FRAME
#endif

#define SLM__FRAME ((uintptr_t)__builtin_frame_address(0))

// Stacks are allocated in aligned blocks. The top of a block's first stack points to that fiber's entry in
// slm__worker.fibers, so an unused stack commits no memory.
enum { SLM__STACKS_PER_BLOCK = 32, SLM__STACK_BLOCK_BYTES = SLM__STACKS_PER_BLOCK * SLM__STACK_BYTES };
typedef global slm__fiber * global * slm__stack_link;

// Returns the top of the stack that contains `address`. Stacks are a power of two apart, so their tops are staggered to
// avoid cache and TLB set conflicts.
SLM_INLINE global slm__stack_link *slm__get_stack_top(uintptr_t address)
{
    return (global slm__stack_link *)((address | (SLM__STACK_BYTES - 1)) - 15 -
                                      address / SLM__STACK_BYTES * (4096 + 320) % (512 << 10));
}

// A function never changes fibers, so `const` lets the compiler evaluate slm__get_fiber() once per caller. With inline
// assembly in the body, LLVM 19 would evaluate every call.
SLM__NOINLINE __attribute__((__const__)) global slm__fiber *slm__get_fiber(void)
{
    SLM__KEEP_FRAME;
    const uintptr_t address = SLM__FRAME, in_block = address % SLM__STACK_BLOCK_BYTES;
    return (*slm__get_stack_top(address - in_block))[in_block / SLM__STACK_BYTES];
}

// The first statement of a function that may not be inlined. Hoists slm__get_fiber() above all loops and branches.
#define SLM__BEGIN_FUNCTION __builtin_assume(slm__get_fiber() != 0)

#ifdef __AVX512F__
#define SLM__WIDE_REGISTERS                                                                                     \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25", "xmm26", "xmm27", \
        "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#else
#define SLM__WIDE_REGISTERS
#endif
#define SLM__ALL_REGISTERS                                                                                           \
    SLM__WIDE_REGISTERS "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1",   \
        "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", \
        "xmm15", "cc", "memory"
#define SLM__SAVE_CONTEXT \
    "lea 1f(%%rip), %%rax; mov %%rax, (%0); mov %%rsp, 8(%0); mov %%rbp, 16(%0); mov %%rbx, 24(%0);"

SLM_INLINE void slm__switch_context(global slm__context *from, global slm__context *to)
{
    __asm__ volatile(SLM__SAVE_CONTEXT "mov 8(%1), %%rsp; mov 16(%1), %%rbp; mov 24(%1), %%rbx; jmp *(%1); 1:"
                     : "+D"(from), "+S"(to)
                     :
                     : SLM__ALL_REGISTERS);
}

// Like setjmp: returns false immediately, and true when a context switch resumes at this point.
SLM_INLINE bool slm__save_context(global slm__context *context)
{
    global slm__context *target = 0;
    __asm__ volatile(SLM__SAVE_CONTEXT "1:" : "+D"(context), "+S"(target) : : SLM__ALL_REGISTERS);
    return target != 0;
}

// Suspends `fiber` until it is scheduled in the next round.
SLM_INLINE void slm__yield_fiber(global slm__fiber *fiber)
{
    // Frames have a constant stride, so this prefetches the record and nearest variables of the sixth next fiber.
    const uintptr_t ahead = (uintptr_t)fiber + 6 * ((uintptr_t)fiber->next - (uintptr_t)fiber);
    SLM_UNROLLED_FOR(line, 4)
        __builtin_prefetch((const char *)(ahead + 64 * line));
    slm__switch_context(&fiber->context, fiber->next);
    const uint now = fiber->worker->now, start_time = fiber->worker->start_time;
    if (SLM__REWRITTEN)
        fiber->clock = fiber->worker->clock | (ulong)fiber->item << SLM__RECORD_ITEM_SHIFT;
    fiber->now = now;
    fiber->start_time = start_time;
    fiber->tick = now | fiber->item << SLM__TICK_ITEM_SHIFT;
}

SLM_INLINE void slm__wait_at_barrier(global slm__launch_state *launch, uint site, ulong calls, cl_mem_fence_flags flags)
{
    global slm__fiber *const fiber = slm__get_fiber();
    global slm__worker *const worker = fiber->worker;
    if (__builtin_expect(worker->leader.site != site || worker->leader.calls != calls, false)) {
        global slm__arrival *const arrival =
            worker->leader.site == SLM__NO_ARRIVAL ? &worker->leader : &worker->divergent;
        if (arrival->site == SLM__NO_ARRIVAL)
            *arrival = (slm__arrival){calls, site, fiber->item};
    }
    if (!(flags & CLK_LOCAL_MEM_FENCE))
        worker->unfenced_arrival = site;
    if (flags & CLK_GLOBAL_MEM_FENCE)
        worker->has_global_fence = true;
    slm__yield_fiber(fiber);
}

SLM__COLD void slm__count_error(global slm__launch_state *launch)
{
    if (launch->continues_after_errors)
        return;
    global slm__fiber *const fiber = slm__get_fiber();
    const uint item = fiber->start_time | fiber->item;
    fiber->errors = fiber->error_item == item ? fiber->errors + 1 : 1;
    fiber->error_item = item;
    fiber->worker->has_error = true;
    if (fiber->errors == SLM__MAX_ITEM_ERRORS) {
        fiber->worker->is_aborted = true;
        slm__switch_context(&fiber->context, &fiber->worker->context);
    }
}

// Even one skipped access can make a loop infinite. A work-group reaches this step limit in about a second.
enum { SLM__MAX_STEPS_AFTER_ERROR = 1 << 26 };

SLM__COLD void slm__count_step_after_error(global slm__launch_state *launch)
{
    global slm__fiber *const fiber = slm__get_fiber();
    if (++fiber->worker->steps_after_error < SLM__MAX_STEPS_AFTER_ERROR)
        return;
    launch->is_aborted = fiber->worker->is_aborted = true;
    slm__switch_context(&fiber->context, &fiber->worker->context);
}

SLM__COLD void slm__count_skipped_access(global slm__launch_state *launch)
{
    slm__get_fiber()->worker->has_error = true;
    slm__count_step_after_error(launch);
    slm__count_error(launch);
}

// The rewriter adds this call to the condition of each potentially infinite loop.
SLM_INLINE bool slm__may_iterate(global slm__launch_state *launch, bool has_barrier)
{
    if (__builtin_expect(slm__get_fiber()->worker->has_error, false))
        slm__count_step_after_error(launch);
    return true;
}

// The address mask is a no-op, but lets the compiler remove the alignment check from most accesses.
SLM_INLINE uintptr_t slm__get_storage(global slm__worker *worker)
{
    return ((uintptr_t)worker + SLM__STORAGE_OFFSET) & -4096L;
}

// Returns the argument for a `local` parameter at `offset`, which is a multiple of 128.
SLM_INLINE local void *slm__get_storage_address(uint offset)
{
    return (local void *)(slm__get_storage(slm__get_fiber()->worker) + (offset & -128));
}

// Maps `address` into the shadowed window. Only a kernel that is not rewritten has SLM outside the worker's storage.
SLM_INLINE uintptr_t slm__map_to_window(global slm__launch_state *launch, uintptr_t address)
{
    const uintptr_t storage = slm__get_storage(slm__get_fiber()->worker);
    return SLM__REWRITTEN ? address : storage + ((address - storage) & (launch->window_bytes - 1));
}

SLM_INLINE ulong slm__convert_tick_to_stamp(uint tick)
{
    return (ulong)(tick >> SLM__TICK_ITEM_SHIFT) << SLM__ITEM_SHIFT;
}

// The rest of this file is the interface that checked mode calls. batches.h defines the same functions.
SLM_INLINE uint slm__get_item_index(void)
{
    return slm__get_fiber()->item;
}

SLM_INLINE uint slm__get_work_dim(void)
{
    return slm__get_fiber()->worker->launch->dimensions;
}

#define slm__get_shadow_base(launch) \
    ((global slm__cell_shadow *)((uintptr_t)slm__get_fiber()->worker + SLM__BYTE_SHADOWS_OFFSET))
#define slm__get_self(launch) slm__get_fiber()
#define slm__get_copy_logs(launch) (slm__get_fiber()->worker->copy_logs)
#define slm__get_group_index() (slm__get_fiber()->worker->group)
#define slm__get_storage_start(launch) slm__get_storage(slm__get_fiber()->worker)
#define slm__get_start_stamp() slm__convert_tick_to_stamp(slm__get_fiber()->start_time)
#define slm__get_stamp(launch) slm__convert_tick_to_stamp(slm__get_fiber()->tick)
#define slm__get_unfenced_site(launch) (slm__get_fiber()->worker->unfenced_barrier)
#define slm__should_skip_all(launch) false
#define slm__load_shadow(shadow) (*(shadow))
#define slm__get_clock(launch) (slm__get_fiber()->clock)
#define slm__get_global_barriers(launch) (&slm__get_fiber()->worker->global_barriers)
#define slm__fence_next_barrier(launch) (slm__get_fiber()->worker->has_global_fence = true)

// Loads of memory that other workers write.
#define slm__load_shared(word) (*(volatile global ulong *)(word))
#define slm__load_flags(word) (*(volatile global uint *)(word))

// Returns a cleared page for global_shadow.h, or 0. The host finds the page table's used entries by their keys.
SLM_INLINE uint slm__allocate_page(global slm__launch_state *launch, ulong key)
{
    const uint page = atomic_inc(&launch->page_count) + 1;
    if (page >= launch->page_capacity)
        return 0;
    SLM__TABLE(ulong, launch, launch->page_keys_offset)[page] = key;
    // The volatile stores do not become a call of memset(), which PoCL does not link.
    volatile global ulong4 *const records =
        SLM__TABLE(ulong4, launch, launch->pages_offset) + (ulong)page * (SLM__PAGE_STRIDE / 4);
    for (uint i = 0; i < SLM__PAGE_RECORDS / 4; i++)
        records[i] = 0;
    return page;
}

// A kernel that has sub-group barriers never runs in fibers, but may share a program with one that does.
#define slm__join_subgroup(launch, item, items) ((void)0)
#define slm__arrive_in_subgroup(launch, site, flags) ((void)0)
#define slm__has_subgroup_barriers(launch) false
#define slm__has_fenced_subgroup(launch) false
#define slm__is_same_subgroup(launch, access) false
#define slm__add_subgroup_epoch(launch, access) (access)

SLM_INLINE ulong slm__cmpxchg_shadow(global ulong *shadow, ulong expected, ulong access)
{
    *shadow = access;
    return expected;
}

SLM_INLINE void slm__record_region(global slm__launch_state *launch, local uchar *base, uint bytes)
{
    // The host already has the SLM size of a rewritten kernel.
    if (SLM__REWRITTEN)
        return;
    global slm__worker *const worker = slm__get_fiber()->worker;
    const uint end = slm__map_to_window(launch, (uintptr_t)base) - slm__get_storage(worker) + bytes;
    if (end > worker->used_bytes)
        worker->used_bytes = min(end, launch->window_bytes);
}

#define SLM__DEFINE_BY_DIMENSION(name, values, fallback)       \
    SLM_INLINE size_t name(uint d)                             \
    {                                                          \
        return d < 3 ? slm__get_fiber()->values[d] : fallback; \
    }
SLM__DEFINE_BY_DIMENSION(slm__get_local_id, id, 0)
SLM__DEFINE_BY_DIMENSION(slm__get_local_size, worker->group_size, 1)
SLM__DEFINE_BY_DIMENSION(slm__get_group_id, worker->group_id, 0)
SLM__DEFINE_BY_DIMENSION(slm__get_first_id, worker->first_id, 0)
SLM__DEFINE_BY_DIMENSION(slm__get_num_groups, worker->launch->groups, 1)

// PoCL would share a `local` variable between all workers, since it does not launch the user's kernel directly.
SLM_INLINE local uchar *slm__allocate_storage(global slm__launch_state *launch, uint bytes)
{
    global slm__fiber *const fiber = slm__get_fiber();
    const uint first = (fiber->storage_used + SLM_ALIGNMENT - 1) & -SLM_ALIGNMENT;
    fiber->storage_used = first + bytes;
    const bool fits = fiber->storage_used <= launch->window_bytes;
    if (!fits)
        slm__report_limit(launch, SLM__TOO_WIDE, 0);
    return (local uchar *)(slm__get_storage(fiber->worker) + (fits ? first : 0));
}

#endif
