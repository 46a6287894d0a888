// Hardware sub-groups. A target supplies one primitive, slm__shuffle_word(), and optionally faster special cases.
// target.h selects the variant, and subgroup.h defines the operations.
#ifndef SLM_DEVICE_SUBGROUP_NATIVE_H
#define SLM_DEVICE_SUBGROUP_NATIVE_H

#include "sync.h"

// Wider waves are split, so that a ballot fits a uint and most devices return the same results.
#define SLM__MAX_SUBGROUP_SIZE 32

// Returns the sub-group size: a power of two up to 32, uniform across a launch.
SLM_INLINE uint slm_subgroup_size(void)
{
#if SLM__QUERIES_SUBGROUP_SIZE
    // Each driver sub-group is split into equal parts, so the size must divide every driver sub-group's start index.
    const uint starts =
        SLM__MAX_SUBGROUP_SIZE | (get_num_sub_groups() > 1 ? get_max_sub_group_size() : 0) |
        (SLM__ROWS_START_SUBGROUPS && slm_item_count() > get_local_size(0) ? (uint)get_local_size(0) : 0);
    return starts & -starts;
#else
    return SLM__MAX_SUBGROUP_SIZE;
#endif
}

// Returns the work-item's index in its sub-group.
SLM_INLINE uint slm_subgroup_item(void)
{
    return slm_item() & (slm_subgroup_size() - 1);
}

#if SLM_NATIVE_SUBGROUPS
#if SLM__SUBGROUP_VARIANT == SLM__AMD_VARIANT
SLM_INLINE uint slm__get_wave_lane(void)
{
    return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
}
#endif

// Returns the `word` of work-item `from` of this sub-group, or an undefined value if that work-item does not exist.
SLM_INLINE uint slm__shuffle_word(uint word, uint from)
{
#if SLM__SUBGROUP_VARIANT == SLM__NVIDIA_VARIANT
    // The member mask may include threads that a partial warp lacks.
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(from));
    return word;
#elif SLM__SUBGROUP_VARIANT == SLM__AMD_VARIANT
    return __builtin_amdgcn_ds_bpermute(4 * ((slm__get_wave_lane() & SLM__MAX_SUBGROUP_SIZE) + from), word);
#elif SLM__SUBGROUP_VARIANT == SLM__INTEL_VARIANT
    return intel_sub_group_shuffle(word, get_sub_group_local_id() - slm_subgroup_item() + from);
#else
    return sub_group_shuffle(word, get_sub_group_local_id() - slm_subgroup_item() + from);
#endif
}

// Returns the `word` of the work-item `distance` below the caller; undefined for the first `distance` work-items.
SLM_INLINE uint slm__shuffle_word_up(uint word, uint distance)
{
#if SLM__SUBGROUP_VARIANT == SLM__NVIDIA_VARIANT
    uint below;
    __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;" : "=r"(below) : "r"(word), "r"(distance));
    return below;
#else
    const uint item = slm_subgroup_item();
    return slm__shuffle_word(word, item < distance ? item : item - distance);
#endif
}

// Shuffles x, of any type T, one word at a time. SHUFFLE is slm__shuffle_word or slm__shuffle_word_up.
#define SLM__SHUFFLE_WORDS(T, x, SHUFFLE, operand)                                                 \
    ({                                                                                             \
        union {                                                                                    \
            uint slm__words[(sizeof(T) + 3) / 4];                                                  \
            T slm__value;                                                                          \
        } slm__moved = {{0}};                                                                      \
        slm__moved.slm__value = x;                                                                 \
        SLM__FOR_LANES(slm__word, slm__moved.slm__words)                                           \
            slm__moved.slm__words[slm__word] = SHUFFLE(slm__moved.slm__words[slm__word], operand); \
        slm__moved.slm__value;                                                                     \
    })

#if SLM__HAS_FIXED_SUBGROUPS
SLM_INLINE uint slm__collect_ballot(bool condition)
{
#if SLM__SUBGROUP_VARIANT == SLM__NVIDIA_VARIANT
    uint votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(votes)
                     : "r"((uint)condition));
    return votes;
#else
    // Unlike the ballot built-ins, uicmp supports both wave sizes. 33 is LLVM's "not equal" predicate.
    return (uint)(__builtin_amdgcn_uicmp(condition, 0, 33) >> (slm__get_wave_lane() & SLM__MAX_SUBGROUP_SIZE));
#endif
}
#endif
#endif

#endif
