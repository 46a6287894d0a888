// The two baseline kernels for a reshuffle plan. The host defines T, LANES, STRIDE, SCATTER and GROUP_CHUNKS.
#include <slm/device.h>

// A line-by-line port of ESIMD's test: one work-group per chunk, and scalar accesses.
kernel void reshuffle_literal_port(global T *dst, global const T *src)
{
    local T chunk[LANES * STRIDE];
    const uint item = get_local_id(0);
    dst += get_global_id(0) * LANES;
    src += get_global_id(0) * LANES;
    for (uint j = 0; j < LANES; j++)
        chunk[SCATTER ? item + j * STRIDE : item * LANES + j] = src[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint j = 0; j < LANES; j++)
        dst[j] = chunk[SCATTER ? item * LANES + j : item + j * STRIDE];
}

// The idiomatic version with the device header: block accesses, gathers, and GROUP_CHUNKS chunks per work-group.
kernel void reshuffle_esimd_style(global T *dst, global const T *src, ulong chunks)
{
    T v[LANES];
    slm_init(slm, GROUP_CHUNKS * STRIDE * sizeof v);
    const uint item = get_local_id(0), chunk = item / STRIDE;
    const bool is_active = get_group_id(0) * GROUP_CHUNKS + chunk < chunks;
    const uint start = chunk * STRIDE * sizeof v + item % STRIDE * sizeof(T);
    uint offsets[LANES];
    simd_iota(offsets, 0, STRIDE * sizeof(T));

    if (is_active) {
        simd_load(v, src + get_global_id(0) * LANES);
        if (SCATTER)
            slm_scatter(slm_slice(slm, start, slm_bytes(slm) - start), offsets, v);
        else
            slm_block_store(slm, item * sizeof v, v);
    }
    slm_barrier(slm);
    if (is_active) {
        if (SCATTER)
            slm_block_load(v, slm, item * sizeof v);
        else
            slm_gather(v, slm_slice(slm, start, slm_bytes(slm) - start), offsets);
        simd_store(dst + get_global_id(0) * LANES, v);
    }
}
