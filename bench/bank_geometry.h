// Infers the SLM bank geometry from a stride sweep, without accessing a device.
//
// Work-item k reads the word at k * stride. Each doubling of the stride halves the number of banks in use, and
// therefore the speed, until a stride of one bank row hits a single bank. Shifting the odd work-items then doubles the
// speed once the shift reaches the bank width. Example for 32 banks of 4 bytes:
//
//   stride in bytes      4    8   16   32   64  128  256  512
//   time                 1    2    4    8   16   32   32   32
//   shifted by 4 bytes   1    1    2    4    8   16   16   16
//   padded by 4 bytes    2    1    1    1    1    1    1    1
#pragma once

#include <stddef.h>

// Point i has a stride of BANK_WORD_BYTES << i. The last stride is twice the longest detectable bank row.
enum { BANK_WORD_BYTES = 4, BANK_SWEEP_POINTS = 9, BANK_SHIFT_COUNT = 2 };

// The gather speeds at one stride, all in the same unit.
typedef struct {
    double unpadded;
    double padded;                    // speed with the stride increased by one word
    double shifted[BANK_SHIFT_COUNT]; // speeds with odd work-items shifted by BANK_WORD_BYTES << i bytes
} bank_point;

typedef struct {
    size_t banks, bank_bytes; // both are 0 if no banks were detected
    double slowdown;          // fastest speed / speed at one bank row, or / slowest speed without banks
    const char *reason;       // the reason that no banks were detected
} bank_geometry;

bank_geometry infer_bank_geometry(const bank_point sweep[BANK_SWEEP_POINTS]);
