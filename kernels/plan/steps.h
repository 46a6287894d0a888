// The main loop of the pattern and indexed kernels: vectorized steps of STEP units, with a scalar prologue and
// epilogue. On a CPU, a work-group is one work-item.
//
// The kernel declares call_t, with the fields `dst` and `job`, and:
//   STEP                                0 if there are no steps
//   DST_STRIDE_BYTES                    the output bytes per unit of job.count; 0 if the output is not contiguous
//   move_scalar_range(call, first, end) the work-group moves units [first, end)
//   move_step(call, first)              the work-item moves STEP units
//   get_step_limit(call)                the maximum end of the last step

SLM_INLINE void move_partition(const call_t *call, slm_round partition)
{
    ulong first = partition.first + partition.count, end = first;
#if STEP
    // Steps start at the first aligned output address, if any output address is aligned.
    uint head = 0;
    SLM_ROLLED
    while (head < WIDE_VECTOR_BYTES && ((uintptr_t)call->dst + (partition.first + head) * DST_STRIDE_BYTES) %
                                           WIDE_VECTOR_BYTES * (DST_STRIDE_BYTES != 0))
        head++;
    first = MIN(partition.first + head % WIDE_VECTOR_BYTES, end);
    const ulong steps = SATURATING_SUB(MIN(end, get_step_limit(call)), first) / STEP;
    SLM_ROLLED
    for (ulong step = get_local_id(0); step < steps; step += GROUP_SIZE)
        move_step(call, first + step * STEP);
    end = first + steps * STEP;
#endif
    SLM_ROLLED
    for (int is_epilogue = 0; is_epilogue < (STEP ? 2 : 1); is_epilogue++)
        move_scalar_range(call, is_epilogue ? end : partition.first,
                          is_epilogue ? partition.first + partition.count : first);
}

SLM_INLINE void move_all_partitions(const call_t *call)
{
    SLM_FOR_CHUNKS(partition, call->job.count, call->job.partition_size)
        move_partition(call, partition);
    if (call->job.non_temporal)
        simd_streaming_fence();
}
