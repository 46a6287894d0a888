// The SLM access mode of a core case. The host includes this file too.
#ifndef SLM_VERIFY_CORE_MODE_H
#define SLM_VERIFY_CORE_MODE_H

typedef enum {
    CORE_SCALAR,        // block accesses, and a scalar access for each lane
    CORE_VECTOR,        // block accesses, and an unmasked gather or scatter
    CORE_CONSTANT_MASK, // CORE_VECTOR with a constant mask that disables CORE_MASKED_LANE
    CORE_ARGUMENT_MASK, // CORE_VECTOR with the mask in a kernel argument
    CORE_NO_BLOCKS,     // scalar accesses instead of block accesses, and an unmasked gather or scatter
} core_mode;

enum { CORE_MASKED_LANE = 4, CORE_GUARD_BYTES = 64 };

#endif
