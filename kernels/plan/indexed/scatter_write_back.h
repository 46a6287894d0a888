// The last step of a scatter reduction that ran on an aligned copy of the table. Stores only the bytes that differ
// between `updated` and `original`, so that another thread's updates to other rows are not lost.
MOVE_KERNEL write_back_table(PARAMETERS, global const uchar *updated, global const uchar *original)
{
    SLM_FOR_CHUNKS(chunk, job.table_count * ELEM_BYTES, WRITE_BACK_BATCH * GROUP_SIZE)
        for (ulong offset = chunk.first + get_local_id(0); offset < chunk.first + chunk.count; offset += GROUP_SIZE)
            if (updated[offset] != original[offset])
                dst[job.dst_offset_bytes + offset] = updated[offset];
}
