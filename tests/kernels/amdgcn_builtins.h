// Replaces AMD's device library. A call to an undefined function would force every kernel to use scratch memory.
#define AMD_BY_DIMENSION(name, d)                       \
    (size_t)((d) == 0   ? __builtin_amdgcn_##name##_x() \
             : (d) == 1 ? __builtin_amdgcn_##name##_y() \
                        : __builtin_amdgcn_##name##_z())
#define get_local_id(d) AMD_BY_DIMENSION(workitem_id, d)
#define get_group_id(d) AMD_BY_DIMENSION(workgroup_id, d)
#define get_local_size(d) AMD_BY_DIMENSION(workgroup_size, d)
#define get_global_size(d) AMD_BY_DIMENSION(grid_size, d)
#define get_num_groups(d) (get_global_size(d) / get_local_size(d))
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define write_mem_fence(flags) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup")
#define barrier(flags) \
    (write_mem_fence(flags), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define max(a, b) __builtin_elementwise_max(a, b)
#define abs(x) ((x) < 0 ? -(ulong)(x) : (ulong)(x))
#define clz(x) __builtin_clzg(x, (int)(8 * sizeof(x)))
#define mul_hi(a, b) (ulong)((unsigned __int128)(ulong)(a) * (ulong)(b) >> 64)
#define clamp(x, low, high) __builtin_elementwise_min(max(x, low), high)
#define atomic_min(cell, x) __atomic_fetch_min(cell, x, __ATOMIC_RELAXED)
#define atomic_max(cell, x) __atomic_fetch_max(cell, x, __ATOMIC_RELAXED)
#define atomic_xchg(cell, x) __atomic_exchange_n(cell, x, __ATOMIC_RELAXED)
#define atomic_cmpxchg(cell, expected, x) __sync_val_compare_and_swap(cell, expected, x)
#define vload_half(index, halves) __builtin_load_halff((halves) + (index))
#define vstore_half_rte(x, index, halves) __builtin_store_halff(x, (halves) + (index))
