// The runs method, for GPUs: copies runs that are contiguous in both operands, such as cropped rows or large elements.
//
//   source        . a b c d e f g h i . .
//   destination   | . . . a | b c d e | f g h i | . . . . |     a segment is one aligned vector, and may be empty
//
// Every run has the same segment count, which covers any alignment. Each work-item copies RUN_SEGMENTS_IN_FLIGHT
// segments, in destination order. The host defines GROUP_SIZE.
#include <slm/device.h>

#include "vectors.h"

enum { GROUP_SEGMENTS = RUN_SEGMENTS_IN_FLIGHT * GROUP_SIZE };

MOVE_KERNEL runs(global uchar *dst, global const uchar *src, runs_job job, global const job_axis *axes)
{
    slm_init(slm, GROUP_SIZE * VECTOR_BYTES);
    dst += job.loops.dst_offset_bytes;
    src += job.loops.src_offset_bytes;
    const ulong start = get_group_id(0) * (ulong)GROUP_SEGMENTS;
    const ulong first_run = start / job.segment_count, first_segment = REMAINDER(start, job.segment_count);
    const uint count = MIN(job.loops.task_count - start, GROUP_SEGMENTS);

    // One work-item per run computes that run's offsets, so the divisions are not repeated.
    ulong run_offsets[2];
    if (slm_item() * job.segment_count < first_segment + count) {
        compute_table_offsets(&job.loops, axes, first_run + slm_item(), &run_offsets[0], &run_offsets[1]);
        slm_block_store_aligned(slm, slm_item() * VECTOR_BYTES, run_offsets);
    }
    slm_barrier(slm);

    // Clamping the segment count to GROUP_SEGMENTS keeps these divisions at 32 bits.
    const uint segment_count = MIN(job.segment_count, GROUP_SEGMENTS),
               skipped_segments = SATURATING_SUB((ulong)segment_count, job.segment_count - first_segment);
    fetch_t fetches[RUN_SEGMENTS_IN_FLIGHT];
    long dst_offsets[RUN_SEGMENTS_IN_FLIGHT];
    int firsts[RUN_SEGMENTS_IN_FLIGHT], ends[RUN_SEGMENTS_IN_FLIGHT];
    SLM_UNROLLED_FOR(i, RUN_SEGMENTS_IN_FLIGHT) {
        const uint index = i * GROUP_SIZE + slm_item(),
                   run = index < count ? (skipped_segments + index) / segment_count : 0;
        slm_block_load_aligned(run_offsets, slm, run * VECTOR_BYTES);
        const long byte_offset =
            (first_segment + index - run * job.segment_count) * VECTOR_BYTES - get_misalignment(dst, run_offsets[1]);
        const uint misalignment = get_misalignment(src, run_offsets[0] + byte_offset);
        dst_offsets[i] = run_offsets[1] + byte_offset;
        firsts[i] = MAX(-byte_offset, 0);
        ends[i] = index < count ? MIN((long)job.run_bytes - byte_offset, VECTOR_BYTES) : 0;
        fetches[i].is_needed = firsts[i] < ends[i];
        fetches[i].word_offset = misalignment % WORD_BYTES;
        fetches[i].offset = run_offsets[0] + byte_offset - fetches[i].word_offset;
        start_fetch(&fetches[i], src, job.loops.src_bytes, misalignment < WORD_BYTES);
    }
    fetch_edges(fetches, src, job.loops.src_bytes);
    SLM_UNROLLED_FOR(i, RUN_SEGMENTS_IN_FLIGHT) {
        if (fetches[i].is_needed) {
            uint vector[VECTOR_WORDS];
            finish_fetch(&fetches[i], vector);
            store_vector(dst + dst_offsets[i], vector, firsts[i], ends[i]);
        }
    }
}
