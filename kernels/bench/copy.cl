// Optimised contiguous copies: the bandwidth baseline for reshuffles. `bytes` is a multiple of 16.
#include <slm/device.h>

#ifdef WITH_copy_lines
// For CPUs: each work-group has one work-item, which copies `partition_bytes` bytes in full cache lines.
kernel void copy_lines(global uchar *dst, global const uchar *src, ulong bytes, ulong partition_bytes, uint streaming)
{
    enum { STEP_BYTES = 256, LINE_BYTES = 64, PREFETCH_BYTES = 2048 };
    SLM_FOR_CHUNKS(range, bytes, partition_bytes) {
        const ulong end = range.first + range.count;
        ulong offset = range.first;
        for (; offset + STEP_BYTES <= end; offset += STEP_BYTES) {
            SLM_UNROLLED_FOR(line, STEP_BYTES / LINE_BYTES)
                simd_prefetch(src, offset + line * LINE_BYTES + PREFETCH_BYTES);
            uchar step[STEP_BYTES];
            simd_load_aligned(step, src + offset);
            if (streaming)
                simd_store_streaming(dst + offset, step);
            else
                simd_store_aligned(dst + offset, step);
        }
        for (; offset < end; offset++)
            dst[offset] = src[offset];
    }
    simd_streaming_fence();
}
#endif

#ifdef WITH_copy_coalesced
// For GPUs: each work-item copies 16 bytes.
kernel void copy_coalesced(global uint4 *dst, global const uint4 *src, ulong bytes)
{
    const size_t i = get_global_id(0);
    if (i < bytes / sizeof(uint4))
        dst[i] = src[i];
}
#endif

#ifdef WITH_do_nothing
kernel void do_nothing(void)
{
}
#endif
