// The layout of a work-group's vectors in SLM, for operations that scatter lanes to computed indices. Each work-item
// has a row, and indices are in blocked order. With 3 work-items of 2 lanes:
//   item 0: 0 1 .      item 1: 2 3 .      item 2: 4 5 .
#ifndef SLM_DEVICE_ROWS_H
#define SLM_DEVICE_ROWS_H

#include "group.h"

// The row pitch is an odd number of 4-byte words, or of elements if those are larger, which avoids bank conflicts.
#define SLM__ROW_UNIT(elem_bytes) SLM__MAX(elem_bytes, 4)
#define SLM__ROW_BYTES(elem_bytes, lanes) \
    (SLM_GROUP_ON_ONE_CORE                \
         ? (lanes) * (elem_bytes)         \
         : ((((lanes) * (elem_bytes) - 1) / SLM__ROW_UNIT(elem_bytes) + 1) | 1) * SLM__ROW_UNIT(elem_bytes))
#define SLM__GET_ROW_BYTES(v) ((uint)SLM__ROW_BYTES(sizeof((v)[0]), SLM__LANES(v)))

// The size of all rows, rounded up to the alignment of any scalar.
#define SLM__ROWS_BYTES(elem_bytes, lanes, items) (((items) * SLM__ROW_BYTES(elem_bytes, lanes) + 7) / 8 * 8)

// The byte offset of element `index` in rows of vectors like v.
#define SLM__ELEMENT_OFFSET(v, index) \
    ((index) * (uint)sizeof((v)[0]) + (index) / SLM__LANES(v) * (SLM__GET_ROW_BYTES(v) - (uint)sizeof(v)))

// Moves v from or to this work-item's row; row 0 is at `offset`. VARIANT and `detail` are as for SLM__MOVE_BLOCK.
#define SLM__MOVE_ROW(VARIANT, MOVE, v, scratch, offset, detail) \
    SLM__MOVE_REGION_BLOCK(VARIANT, MOVE, v, scratch, (offset) + slm_item() * SLM__GET_ROW_BYTES(v), detail)

#endif
