// The buffer layout that an operation's kernel and its scalar model share. The host includes this file too.
#ifndef SLM_VERIFY_BUFFER_OFFSETS_H
#define SLM_VERIFY_BUFFER_OFFSETS_H

enum {
    OP_ELEMS = 8192,          // elements per work-group in `in`, `out` and `aux`
    OP_CELLS = 640,           // leading elements of `in` and `out`, which model the memory under test
    OP_VECTORS = 1024,        // index of the work-items' consecutive vectors in `in` and `out`
    OP_OPERANDS = 4096,       // index of each work-item's second vector in `in`
    OP_THIRD_OPERANDS = 6144, // index of each work-item's third vector in `in`
    OP_MASKS = 4096,          // index of the work-items' masks in `aux`
};

// The variant that stores slm_subgroup_size() as a uint at the start of `out`, or 0 if the kernel was built for native
// sub-groups and the device lacks them.
enum { OP_QUERY_SUBGROUP_SIZE = 99 };

#endif
