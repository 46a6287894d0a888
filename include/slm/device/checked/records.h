// The data structures that a checked kernel and the host library share, and the terms of checked mode:
//
//   site     one access, barrier or call in the user's source
//   epoch    the interval between two barriers of a work-group; only accesses of the same epoch can race
//   shadow   the recorded accesses to one byte, or one word, of SLM
//   slot     the shadows and other state of one work-group of a batch
//
// The layout of the shared buffer:
//
//   | slm__launch_state | site flags and counters | sites | diagnostics | events, for a profile | slot | slot | ...
//
// The tables of global_shadow.h and global_order.h follow the slots, or for fibers are separate mappings.
#ifndef SLM_DEVICE_CHECKED_RECORDS_H
#define SLM_DEVICE_CHECKED_RECORDS_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
typedef uint slm__u32;
typedef ulong slm__u64;
#else
#include <stdint.h>
typedef uint32_t slm__u32;
typedef uint64_t slm__u64;
#endif

// An access is packed into 64 bits, so that one atomic can publish it. These are the positions of its fields.
enum {
    SLM__LANE_SHIFT = 0,
    SLM__SITE_SHIFT = 9,
    SLM__WRITTEN_SHIFT = 23,
    SLM__KIND_SHIFT = 24,
    SLM__ITEM_SHIFT = 28,
    SLM__EPOCH_SHIFT = 41,
};
#define SLM__GET_FIELD(access, first, end) ((slm__u32)((access) >> (first)) & ((1U << ((end) - (first))) - 1))
#define SLM__GET_LANE(access) SLM__GET_FIELD(access, SLM__LANE_SHIFT, SLM__SITE_SHIFT)
#define SLM__GET_SITE(access) SLM__GET_FIELD(access, SLM__SITE_SHIFT, SLM__WRITTEN_SHIFT)
#define SLM__GET_KIND(access) SLM__GET_FIELD(access, SLM__KIND_SHIFT, SLM__ITEM_SHIFT)
#define SLM__GET_ITEM(access) SLM__GET_FIELD(access, SLM__ITEM_SHIFT, SLM__EPOCH_SHIFT)
#define SLM__GET_EPOCH(access) SLM__GET_FIELD(access, SLM__EPOCH_SHIFT, 64)

enum {
    SLM__LAST_LANE = 511,
    SLM__MAX_SITES = 1 << (SLM__WRITTEN_SHIFT - SLM__SITE_SHIFT),
    SLM__MAX_ITEMS = 1 << (SLM__EPOCH_SHIFT - SLM__ITEM_SHIFT),
    SLM__MAX_EPOCHS = 1 << (64 - SLM__EPOCH_SHIFT),
    SLM__MAX_ARGUMENTS = 32,
    SLM__MAX_PARAMETERS = 256,
};

// The call chain of a helper is also packed into 64 bits: the sites of the outermost three calls, from the low bits up,
// and above them a hash of deeper calls. The host numbers call sites from SLM__FIRST_CALL_SITE.
enum {
    SLM__SITE_BITS = SLM__WRITTEN_SHIFT - SLM__SITE_SHIFT,
    SLM__NAMED_CALLS = 3,
    SLM__FIRST_CALL_SITE = SLM__MAX_SITES - 1024
};
#define SLM__GET_CALL_SITE(calls, depth) SLM__GET_FIELD(calls, (depth) * SLM__SITE_BITS, ((depth) + 1) * SLM__SITE_BITS)

// A called site is a site, with the named calls of its call chain above it.
#define SLM__CALLED_SITE(site, calls) ((site) | (slm__u64)(calls) << SLM__SITE_BITS)
#define SLM__GET_CALLED_SITE(called_site) ((slm__u32)(called_site) % SLM__MAX_SITES)
#define SLM__GET_CALLS(called_site) ((called_site) >> SLM__SITE_BITS & ((1UL << SLM__NAMED_CALLS * SLM__SITE_BITS) - 1))

// Kinds of access. Bit 0 means "not atomic" and bit 1 "writes", so two kinds conflict if their OR has both bits.
enum {
    SLM__ATOMIC_READ = 0,
    SLM__READ = 1,
    SLM__ATOMIC_WRITE = 2,
    SLM__WRITE = 3,
    SLM__ASYNC_READ = 5,  // a read by an asynchronous copy, which may execute at any time before the wait
    SLM__ASYNC_WRITE = 7, // a write by an asynchronous copy
    // An assignment that is its work-item's only access to the byte in this epoch. The lane field holds the byte's
    // value.
    SLM__VALUE_WRITE = 11,
};

// Families of sites. The last four are raw OpenCL C.
enum {
    SLM__FAMILY_SCALAR,
    SLM__FAMILY_BLOCK,
    SLM__FAMILY_LANES,
    SLM__FAMILY_ATOMIC,
    SLM__FAMILY_COPY,
    SLM__FAMILY_GROUP,
    SLM__FAMILY_SUBGROUP,
    SLM__FAMILY_BARRIER,
    SLM__FAMILY_RAW,
    SLM__FAMILY_VLOAD,
    SLM__FAMILY_BUILTIN_ATOMIC,
    SLM__FAMILY_ASYNC_COPY,
};

// The description of a site, initialized by the first work-item that reaches the site.
typedef struct {
    slm__u32 line;
    slm__u32 family;
    char file[244]; // the last characters of the file's name
} slm__site;

// Kinds of diagnostic. The first nine are in the order of slm_fault_kind. SLM__TOO_WIDE and later kinds are limits of
// checked mode itself, and are reported at site 0.
enum {
    SLM__OUT_OF_BOUNDS,
    SLM__MISALIGNED,
    SLM__RACE,
    SLM__UNINITIALIZED,
    SLM__DIVERGENT_BARRIER,
    SLM__BAD_COPY,
    SLM__SAME_VALUE,
    SLM__ACCESS_FLAGS,
    SLM__UNINITIALIZED_BUFFER,
    SLM__SUPPRESSED_UNINITIALIZED, // an uninitialized read that is part of a suppressed race
    SLM__SUPPRESSED_RACE,          // `access` is at a suppressed site
    SLM__TOO_WIDE,
    SLM__TOO_LONG,
    SLM__INLINED,
    SLM__TOO_DEEP
};

// Flags in the `detail` of an SLM__OUT_OF_BOUNDS. For an image the low bits are the axis, and `offset` and
// `region_bytes` count pixels or layers.
enum {
    SLM__BOUNDS_OF_PRIVATE = 1 << 28,
    SLM__BOUNDS_OF_ROW = 1 << 29,
    SLM__BOUNDS_OF_IMAGE = 1 << 30,
    SLM__LAYER_AXIS = 3
};

// The `detail` of an SLM__BAD_COPY.
enum { SLM__NEVER_AWAITED, SLM__NO_SUCH_EVENT, SLM__UNEQUAL_COPIES, SLM__UNEQUAL_WAITS };

// A site's flags have a bit for each diagnostic kind that it has reported, and SLM__DESCRIBED once its slm__site is
// initialized. A site reports each kind once, and once more for each call chain that fits in a hash set of
// SLM__CALLED_ERRORS keys, so the diagnostics table cannot overflow.
enum {
    SLM__DESCRIBED = 1 << 16,
    SLM__CALLED_ERRORS = 2048,
    SLM__MAX_DIAGNOSTICS = (SLM__MAX_SITES + 1) * SLM__TOO_WIDE + SLM__CALLED_ERRORS
};

// The bits of slm_unseen that can be determined only at run time.
enum {
    SLM__UNCHECKED_ARGUMENTS = 2,
    SLM__UNCHECKED_POINTERS = 4,
    SLM__UNCHECKED_BARRIERS = 8,
    SLM__UNCHECKED_CALLS = 16,
    SLM__UNCHECKED_BUFFERS = 32,
    SLM__UNCHECKED_RACES = 64
};

// For a divergent barrier, `access` and `other` are values of slm__pack_progress().
typedef struct {
    slm__u64 access, other;
    slm__u64 calls, other_calls; // the call chains of the two accesses; `other_calls` only for a barrier
    slm__u64 offset, region_bytes;
    slm__u32 kind, group;
    slm__u32 other_group;     // only for a race on global memory
    slm__u32 name, in_buffer; // the name index of a rewritten kernel's variable or argument, and its buffer flag
    // The required alignment; for a race, the site of a barrier without the needed fence; the kind of copy error; or
    // the violated access flag.
    slm__u32 detail;
} slm__diagnostic;

// The name and size of a `local` argument.
typedef struct {
    char name[60];
    slm__u32 bytes;
} slm__argument;

// A traced access, for a profile.
typedef struct {
    slm__u64 access;
    slm__u32 group, offset, bytes, alignment; // `offset` is in bytes from the start of the work-group's SLM
    slm__u32 sequence_number, unused;         // sequence_number increases with each access of a work-item
} slm__event;

// Flags of an slm__buffer_state.
enum { SLM__SHADOWED = 1, SLM__READ_ONLY = 2, SLM__WRITE_ONLY = 4 };

// A pointer argument of a rewritten kernel. For a `local` argument, only `bytes` is set.
typedef struct {
    slm__u64 bytes;       // ~0 if the size is unknown
    slm__u64 offset;      // the byte offset of an SVM pointer in its allocation
    slm__u64 plain_bytes; // the size of the prefix in which a read needs only a bounds check
    slm__u64 position;    // the first byte's position in the shadows, if the buffer is SLM__SHADOWED
    // If `bitmap_offset` is not 0, a byte is initialized if it is below `initialized_bytes`, or if its bit is set.
    slm__u64 bitmap_offset, first_bit, initialized_bytes;
    slm__u64 flags;
} slm__buffer_state;

// Indices of slm__launch_state.buffers. Memory that needs only a bounds check has the first, empty entry.
enum { SLM__NO_BUFFER, SLM__PROGRAM_VARIABLES, SLM__FIRST_PARAMETER };

// The geometry of global_shadow.h. A chunk is the range of positions that one page of the largest granules covers.
enum {
    SLM__SLOTS = 3,
    SLM__ACCESS_KINDS = 4,
    SLM__GRANULE_SIZES = 5,
    SLM__MAX_GRANULE_BYTES = 1 << (SLM__GRANULE_SIZES - 1),
    SLM__PAGE_RECORDS = 1024,
    SLM__PAGE_STRIDE = SLM__PAGE_RECORDS + 8, // the extra cache line avoids set conflicts in strided accesses
    SLM__CHUNK_BYTES = SLM__PAGE_RECORDS * SLM__MAX_GRANULE_BYTES,
    SLM__RECORD_ITEM_SHIFT = 26
};

// A work-group's synchronization with other work-groups, for global_order.h. A channel is a hash of an atomic's
// address. Work-groups share an entry if their indices are equal modulo SLM__MAX_GROUP_ORDERS.
enum { SLM__CHANNELS = 32, SLM__MAX_GROUP_ORDERS = 1 << 20 };
typedef struct {
    slm__u64 release; // the latest clock before which the work-group has released its accesses
    slm__u32 released_channels, acquired_channels;
} slm__group_order;

typedef struct {
    slm__u64 slots_offset, slot_bytes;
    slm__u64 workers, worker_bytes;      // the address of worker 0's memory, and the stride between workers
    slm__u64 suppression_shadows_offset; // the byte offset from a work-group's byte shadows
    slm__u64 global_offset[3];
    // The byte offsets of the tables for global memory, from the start of this struct.
    slm__u64 chunk_masks_offset, page_table_offset, page_keys_offset, pages_offset, group_orders_offset,
        channels_offset;
    slm__u64 plane_keys[SLM__SLOTS][SLM__ACCESS_KINDS]
                       [SLM__GRANULE_SIZES]; // each plane's first index in the page table
    slm__u32 page_capacity;                  // 0 if no buffer has a shadow
    slm__u32 slot_count;
    slm__u32 epoch_shift, group_shift, max_global_epoch; // the variable fields of a record
    slm__u32 groups[3], group_size[3], dimensions;
    // Whether a work-group with errors runs to completion, unless a skipped access makes a loop infinite.
    slm__u32 continues_after_errors;
    slm__u32 first_suppressed_site; // races at this site and above are suppressed
    slm__u32 window_bytes;          // a power of two, at least the size of a work-group's SLM
    slm__u32 dynamic_bytes;         // the total size of the `local` arguments
    slm__u32 block_bytes;           // dynamic_bytes plus the size of a rewritten kernel's `local` variables
    slm__u32 traced_groups, event_capacity;
    slm__u32 argument_count;
    slm__u32 unchecked, has_atomics, has_releases, has_store_timeout;
    slm__argument arguments[SLM__MAX_ARGUMENTS];
    slm__buffer_state buffers[SLM__FIRST_PARAMETER + SLM__MAX_PARAMETERS];

    slm__u32 next_group, event_count, diagnostic_count, page_count;
    slm__u32 is_aborted;     // whether a loop reached the iteration limit after an error
    slm__u32 declared_bytes; // the total size of the `local` variables that slm_init declares
} slm__launch_state;

enum {
    SLM__SITE_FLAGS_OFFSET = 5 * 4096,
    // A counter per site: the number of uninitialized bytes read that are not part of a suppressed race.
    SLM__UNINITIALIZED_COUNTS_OFFSET = SLM__SITE_FLAGS_OFFSET + SLM__MAX_SITES * sizeof(slm__u32),
    SLM__CALLED_ERRORS_OFFSET = SLM__UNINITIALIZED_COUNTS_OFFSET + SLM__MAX_SITES * sizeof(slm__u32),
    SLM__SITES_OFFSET = SLM__CALLED_ERRORS_OFFSET + SLM__CALLED_ERRORS * sizeof(slm__u64),
    SLM__DIAGNOSTICS_OFFSET = SLM__SITES_OFFSET + SLM__MAX_SITES * sizeof(slm__site),
    SLM__EVENTS_OFFSET = SLM__DIAGNOSTICS_OFFSET + SLM__MAX_DIAGNOSTICS * sizeof(slm__diagnostic),
};

// The shadow of a byte. Two accesses of this epoch, and rarely an atomic read, suffice to detect any race with the next
// access.
typedef struct {
    slm__u64 first, second;
    // The byte's last async_work_group_copy; or else its last uninitialized read, or the extra atomic read.
    slm__u64 async_access;
} slm__cell_shadow;

// A byte's second shadow, in a kernel that has suppressed sites. See suppression.h.
typedef struct {
    slm__cell_shadow accesses;
    slm__u64 uninitialized_read; // the byte's first uninitialized read in an epoch
} slm__suppression_shadow;

// The gap before each variable and `local` argument, in a program that looks pointers up by address. Without a gap, the
// end of an array would be the start of the next array. 128 bytes preserve alignments and banks.
enum { SLM__OBJECT_GAP_BYTES = 128 };

// A work-item's async_work_group_copy calls since its last wait, and the current wait. Each entry is a hash of the
// arguments, with the site in its low bits. The last entry of `copies` also hashes all later calls.
enum { SLM__LOGGED_COPIES = 7 };
typedef struct {
    slm__u64 copies[SLM__LOGGED_COPIES], wait;
} slm__copy_log;

// A slot holds the byte shadows, a record for each work-item, and the last two copy logs of work-item 0.
enum { SLM__ITEM_BYTES = 152 };
#define SLM__BATCH_SLOT_BYTES(window_bytes, items) \
    ((window_bytes) * sizeof(slm__cell_shadow) + (items) * SLM__ITEM_BYTES + 2 * sizeof(slm__copy_log))

// A worker's memory is reserved address space, of which only the touched pages are committed:
//
//   | slm__worker | SLM | four planes of word shadows | printf log | byte shadows | frames | stack | stack | ...
//
// SLM and the planes have a constant stride, so one base address reaches all five. The stride's odd number of cache
// lines avoids set conflicts.
enum { SLM__MAX_WINDOW_BYTES = 32 << 20, SLM__PLANE_BYTES = SLM__MAX_WINDOW_BYTES + 13 * 64 };
enum {
    SLM__STORAGE_OFFSET = 17 * 4096,
    SLM__PRINTF_LOG_OFFSET = SLM__STORAGE_OFFSET + 5 * SLM__PLANE_BYTES,
    SLM__PRINTF_LOG_BYTES = 128 << 20,
    SLM__BYTE_SHADOWS_OFFSET = SLM__PRINTF_LOG_OFFSET + SLM__PRINTF_LOG_BYTES
};

// A fiber's stack is as large as the stack of a PoCL worker thread, and the kernel's frame may be nearly as large. The
// frame area spans SLM__FRAME_STACKS stacks, so that even an oversized first frame can be measured.
enum { SLM__STACK_BYTES = 8 << 20, SLM__MAX_FRAME_BYTES = 7 << 20, SLM__FRAME_STACKS = 128 };
#define SLM__STACKS_OFFSET(window_bytes)                                                                           \
    (((SLM__BYTE_SHADOWS_OFFSET + (window_bytes) * (sizeof(slm__cell_shadow) + sizeof(slm__suppression_shadow))) / \
          SLM__STACK_BYTES +                                                                                       \
      1 + SLM__FRAME_STACKS) *                                                                                     \
     SLM__STACK_BYTES)

// A batch encodes the user's grid in its global offset, which every helper can read. The three dimensions hold the
// first work-group's index, the work-group count in x, and the rest of the grid, packed at these bit positions.
enum { SLM__GRID_Z_SHIFT = 2, SLM__GRID_Y_SHIFT = 16, SLM__GRID_BITS = 31 };

#endif
