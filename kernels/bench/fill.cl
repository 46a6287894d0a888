// Sets out[k] to first + k * step. Each work-item writes `item_elems` consecutive elements: 1 on a GPU, and a large
// partition on a CPU.
kernel void fill_sequence(global ulong *out, ulong count, ulong item_elems, ulong first, ulong step)
{
    const ulong start = get_global_id(0) * item_elems;
    for (ulong k = start; k < min(start + item_elems, count); k++)
        out[k] = first + k * step;
}
