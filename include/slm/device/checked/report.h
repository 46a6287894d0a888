// Reporting of sites and diagnostics from a checked kernel to the host.
#ifndef SLM_DEVICE_CHECKED_REPORT_H
#define SLM_DEVICE_CHECKED_REPORT_H

#include "../vector.h"
#include "records.h"

#ifndef SLM__REWRITTEN
#define SLM__REWRITTEN 0
#endif
// Whether the kernel may have suppressed sites.
#ifndef SLM__SUPPRESSES
#define SLM__SUPPRESSES 0
#endif

// Attributes of functions that are not inlined, which keeps build times short.
#define SLM__NOINLINE static __attribute__((__noinline__, __unused__))
#define SLM__COLD SLM__NOINLINE __attribute__((__cold__))

// An error can make a loop infinite. After its first error, a work-group therefore runs for a limited number of
// barriers, enough to find related errors, and a work-item for a limited number of errors.
enum { SLM__BARRIERS_AFTER_ERROR = 64, SLM__MAX_ITEM_ERRORS = 4096 };

// Uses integer arithmetic, since Oclgrind would report an index past the end of an array in slm__launch_state.
#define SLM__TABLE(T, launch, offset) ((global T *)((uintptr_t)(launch) + (offset)))

#define SLM__SUPPRESSION_SHADOW(launch, byte_shadows, cell)                                    \
    (SLM__TABLE(slm__suppression_shadow, byte_shadows, (launch)->suppression_shadows_offset) + \
     ((cell) - (byte_shadows)))

SLM__COLD void slm__describe_site(global slm__launch_state *launch, uint number, uint family, uint line,
                                  constant char *file, uint file_bytes)
{
    global slm__site *const site = SLM__TABLE(slm__site, launch, SLM__SITES_OFFSET) + number;
    const uint length = SLM__MIN(file_bytes, (uint)sizeof site->file);
    for (uint i = 0; i < length; i++)
        site->file[i] = file[file_bytes - length + i];
    site->family = family;
    site->line = line;
    atomic_or(SLM__TABLE(uint, launch, SLM__SITE_FLAGS_OFFSET) + number, SLM__DESCRIBED);
}

SLM_INLINE uint slm__register_site(global slm__launch_state *launch, uint site, uint family, uint line,
                                   constant char *file, uint file_bytes)
{
    if (!(SLM__TABLE(uint, launch, SLM__SITE_FLAGS_OFFSET)[site] & SLM__DESCRIBED))
        slm__describe_site(launch, site, family, line, file, file_bytes);
    return site;
}

// The site number of the source location where this macro expands; never 0.
#if SLM__REWRITTEN
// The rewriter replaces this call with the site number.
uint slm__get_current_site(uint family);
#define SLM__SITE(launch, family) slm__get_current_site(family)
#define SLM__CURRENT_CALLS slm__calls
#else
#define SLM__SITE(launch, family) SLM__NUMBERED_SITE(launch, family, SLM__NEXT_SITE)
#define SLM__CURRENT_CALLS 0
#endif
#define SLM__ACCESS_SITE(launch, family) SLM__CALLED_SITE(SLM__SITE(launch, family), SLM__CURRENT_CALLS)
#define SLM__NEXT_SITE SLM__COUNTED_SITE(__COUNTER__ + 1)
#define SLM__COUNTED_SITE(site) \
    (site + SLM__ASSERTED(site < SLM__FIRST_CALL_SITE, SLM__CANNOT_CHECK("so many calls of the header")))
#define SLM__NUMBERED_SITE(launch, family, site) \
    slm__register_site(launch, site, family, __LINE__, __FILE__, sizeof __FILE__)

// The host searches the build log for this prefix.
#define SLM__CANNOT_CHECK(what) "slm: checked mode cannot follow " what

SLM_INLINE void slm__mark_unchecked(global slm__launch_state *launch, uint what)
{
    if (!(launch->unchecked & what))
        atomic_or(&launch->unchecked, what);
}

#ifdef SLM__SUPPRESSED_VARIABLES
// The kind and name index of each diagnostic that the host will suppress.
constant uint slm__suppressed_variables[][2] = {SLM__SUPPRESSED_VARIABLES};

// Returns whether the host will suppress `diagnostic`, which must then not set its site's flag, since that site may
// also access other variables. Instead, entry i is reported once, and uses the top bit of site i's flags.
SLM_INLINE bool slm__add_suppressed_diagnostic(global slm__launch_state *launch, const slm__diagnostic *diagnostic)
{
    for (uint i = 0; i < sizeof slm__suppressed_variables / sizeof *slm__suppressed_variables; i++) {
        if (slm__suppressed_variables[i][0] != diagnostic->kind || slm__suppressed_variables[i][1] != diagnostic->name)
            continue;
        if (!(atomic_or(SLM__TABLE(uint, launch, SLM__SITE_FLAGS_OFFSET) + i, 1U << 31) >> 31))
            *(SLM__TABLE(slm__diagnostic, launch, SLM__DIAGNOSTICS_OFFSET) + atomic_inc(&launch->diagnostic_count)) =
                *diagnostic;
        return true;
    }
    return false;
}
#endif

// Returns whether `diagnostic` is the first of its kind, site and call chain. Its site's flag represents the empty call
// chain, and all chains that do not fit in the hash set.
SLM_INLINE bool slm__claim_diagnostic(global slm__launch_state *launch, const slm__diagnostic *diagnostic)
{
    enum { max_probes = 32 };
    const uint site = SLM__GET_SITE(diagnostic->access), kind = diagnostic->kind;
    const ulong key = SLM__CALLED_SITE(site, diagnostic->calls) << 4 | kind;
    for (uint i = 0; diagnostic->calls && kind != SLM__DIVERGENT_BARRIER && i < max_probes; i++) {
        volatile global ulong *const entry = SLM__TABLE(ulong, launch, SLM__CALLED_ERRORS_OFFSET) +
                                             ((key * 0x9E3779B97F4A7C15UL >> 40) + i) % SLM__CALLED_ERRORS;
        const ulong existing = *entry ? *entry : atom_cmpxchg(entry, 0UL, key);
        if (!existing || existing == key)
            return !existing;
    }
    volatile global uint *const flags = SLM__TABLE(uint, launch, SLM__SITE_FLAGS_OFFSET) + site;
    return !(*flags >> kind & 1) && !(atomic_or(flags, 1U << kind) >> kind & 1);
}

// Appends `diagnostic` to the table, unless it repeats an earlier one.
SLM_INLINE void slm__add_diagnostic(global slm__launch_state *launch, const slm__diagnostic *diagnostic)
{
    // In batches, a kernel continues after its loops are aborted, which may cause spurious errors.
    if (!SLM__FIBERS && launch->is_aborted)
        return;
#ifdef SLM__SUPPRESSED_VARIABLES
    if (slm__add_suppressed_diagnostic(launch, diagnostic))
        return;
#endif
    if (slm__claim_diagnostic(launch, diagnostic))
        *(SLM__TABLE(slm__diagnostic, launch, SLM__DIAGNOSTICS_OFFSET) + atomic_inc(&launch->diagnostic_count)) =
            *diagnostic;
}

// A region's size and name, packed into one register.
#define SLM__BOUNDS(bytes, name) ((uint)(bytes) | (ulong)(name) << 32)

// Reports that the kernel exceeds a limit of checked mode. `bytes` is the size that SLM__TOO_DEEP reports.
SLM__COLD void slm__report_limit(global slm__launch_state *launch, uint kind, ulong bytes)
{
    const slm__diagnostic diagnostic = {.offset = bytes, .kind = kind};
    slm__add_diagnostic(launch, &diagnostic);
}

// A work-group's barriers, as they affect global memory.
typedef struct {
    uint epoch;            // the number of barriers that ordered global memory
    uint unfenced_barrier; // the site of this epoch's last barrier, or 0
} slm__global_barriers;

// Returns a work-item's clock at the start of a global epoch: a record of global_order.h with no other field.
SLM_INLINE ulong slm__pack_clock(global slm__launch_state *launch, uint group, uint epoch, uint item)
{
    return (ulong)group << launch->group_shift | (ulong)epoch << launch->epoch_shift |
           (ulong)item << SLM__RECORD_ITEM_SHIFT;
}

// A barrier orders global memory if it has CLK_GLOBAL_MEM_FENCE, or follows a fence that has.
SLM_INLINE void slm__pass_barrier(global slm__launch_state *launch, global slm__global_barriers *barriers, uint site,
                                  bool is_fenced)
{
    barriers->unfenced_barrier = is_fenced ? 0 : site;
    if (is_fenced && barriers->epoch < launch->max_global_epoch && ++barriers->epoch == launch->max_global_epoch)
        slm__mark_unchecked(launch, SLM__UNCHECKED_RACES);
}

// Returns the number of valid offsets for an access of `bytes` bytes within `limit` bytes. The result is loop
// invariant, so each access needs only one comparison.
SLM_INLINE ulong slm__count_valid_offsets(ulong limit, ulong bytes)
{
#if SLM__FIBERS
    return limit - SLM__MIN(limit, bytes - 1);
#else
    // LLVM turns the expression above into a saturating subtraction, which Oclgrind 21.10 does not support.
    return limit < bytes ? 0 : limit - bytes + 1;
#endif
}

#define SLM__WRITTEN (1UL << SLM__WRITTEN_SHIFT)

// Returns the access `start`, with its lane field advanced to the lane that contains `byte`. Lanes are 1 << lane_shift
// bytes apart; lane_shift is 31 for a single-lane access.
SLM_INLINE ulong slm__advance_lane(ulong start, uint lane_shift, ulong byte)
{
    return start + SLM__MIN(byte >> lane_shift, (ulong)(SLM__LAST_LANE - SLM__GET_LANE(start)));
}

SLM_INLINE uint slm__count_items(global slm__launch_state *launch)
{
    return launch->group_size[0] * launch->group_size[1] * launch->group_size[2];
}

SLM_INLINE ulong slm__pack_stamp(uint epoch, uint item)
{
    return (ulong)epoch << SLM__EPOCH_SHIFT | (ulong)item << SLM__ITEM_SHIFT;
}

// Packs a work-item's progress: it has reached `barriers` barriers, the last at `site`. Site 0 means that the work-item
// has returned from the kernel.
SLM_INLINE ulong slm__pack_progress(uint item, uint barriers, uint site)
{
    return slm__pack_stamp(barriers, item) | site << SLM__SITE_SHIFT;
}

// Reports a divergent barrier, from the slm__pack_progress() values and call chains of two work-items.
SLM__COLD void slm__report_divergence(global slm__launch_state *launch, uint group, ulong one, ulong calls, ulong other,
                                      ulong other_calls)
{
    const bool further = SLM__GET_EPOCH(one) >= SLM__GET_EPOCH(other);
    const slm__diagnostic diagnostic = {.access = further ? one : other,
                                        .other = further ? other : one,
                                        .calls = further ? calls : other_calls,
                                        .other_calls = further ? other_calls : calls,
                                        .kind = SLM__DIVERGENT_BARRIER,
                                        .group = group};
    slm__add_diagnostic(launch, &diagnostic);
}

#endif
