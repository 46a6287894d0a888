// Padded and swizzled tile layouts that avoid SLM bank conflicts. Host and device code both include this file.
//
// A layout is an integer that encodes a mapping from a byte offset in the logical tile to an offset in SLM. The bytes
// of a unit stay contiguous. With rows of 4 units:
//
//   plain   a b c d      padded   a b c d .      swizzled   a b c d
//           e f g h               e f g h .                 f e h g
#ifndef SLM_LAYOUT_H
#define SLM_LAYOUT_H

#define SLM_PLAIN 0UL

// Inserts `unit_bytes` of padding after every `period_bytes`, which must be less than 16 MiB.
#define SLM_PADDED(period_bytes, unit_bytes)      \
    (SLM_LAYOUT_OF(period_bytes, unit_bytes, 0) + \
     SLM_LAYOUT_NEEDS((period_bytes) > 0, "slm: a layout's period is at least 1 byte"))

// XORs each unit's index with its period's index, modulo `units`. Requires no extra memory.
#define SLM_SWIZZLED(period_bytes, unit_bytes, units)                                           \
    (SLM_LAYOUT_OF(period_bytes, unit_bytes, units) +                                           \
     SLM_LAYOUT_NEEDS(((period_bytes) > 0) & ((period_bytes) % ((unit_bytes) * (units)) == 0) & \
                          !((unit_bytes) * (units) & ((unit_bytes) * (units) - 1)),             \
                      "slm: a swizzle's unit_bytes and units are powers of two, whose product divides its period"))

// The SLM size of a tile of `bytes` bytes; a constant expression if both arguments are.
#define SLM_LAYOUT_BYTES(layout, bytes)                                                         \
    (SLM_LAYOUT_UNITS(layout)                                                                   \
         ? (((bytes) - 1) | (SLM_LAYOUT_UNITS(layout) * SLM_LAYOUT_UNIT_BYTES(layout) - 1)) + 1 \
         : (bytes) + ((bytes) - 1) / SLM_LAYOUT_PERIOD_BYTES(layout) * SLM_LAYOUT_UNIT_BYTES(layout))

// The fields of a layout. SLM_LAYOUT_UNITS is 0 for a padded layout.
#define SLM_LAYOUT_PERIOD_BYTES(layout) ((unsigned)((layout) >> 32) + 1)
#define SLM_LAYOUT_UNIT_BYTES(layout) ((unsigned)((layout) >> 16 & 0xFFFF))
#define SLM_LAYOUT_UNITS(layout) ((unsigned)((layout) & 0xFFFF))

#define SLM_LAYOUT_OF(period_bytes, unit_bytes, units) \
    ((unsigned long)((period_bytes) - 1) << 32 | (unsigned long)(unit_bytes) << 16 | (unsigned long)(units))

#ifdef SLM_DEVICE_VECTOR_H
#define SLM_LAYOUT_NEEDS SLM__ASSERTED
#define SLM_LAYOUT_FUNCTION SLM_INLINE
#else
#define SLM_LAYOUT_NEEDS(condition, message) 0
#define SLM_LAYOUT_FUNCTION static inline
#endif

SLM_LAYOUT_FUNCTION unsigned slm_layout_offset(unsigned long layout, unsigned offset)
{
    const unsigned period = offset / SLM_LAYOUT_PERIOD_BYTES(layout), units = SLM_LAYOUT_UNITS(layout);
    return units ? offset ^ (period & (units - 1)) * SLM_LAYOUT_UNIT_BYTES(layout)
                 : offset + period * SLM_LAYOUT_UNIT_BYTES(layout);
}

#endif
