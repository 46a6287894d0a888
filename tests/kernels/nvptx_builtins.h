// The 64-bit atomics that NVIDIA's driver provides and libclc lacks.
#define atom_xchg(cell, x) __sync_swap(cell, x)
#define atom_cmpxchg(cell, expected, x) __sync_val_compare_and_swap(cell, expected, x)
#define atom_add(cell, x) __sync_fetch_and_add(cell, x)
