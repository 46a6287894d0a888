#include "bench/bank_geometry.h"

#include <math.h>

// The threshold between an unchanged speed (factor 1) and a doubled speed (factor 2).
static const double doubling_threshold = M_SQRT2;
// Conflicts on 8 banks cause an 8x slowdown, of which the kernel's arithmetic may hide half. Noise on a loaded CPU
// stays below this threshold.
static const double min_slowdown = 3;

// Returns the index of the first slow stride whose successor is no slower, or BANK_SWEEP_POINTS if there is none.
// Larger strides are unreliable: a wide wave wraps around the SLM region, and a CPU has cache set conflicts.
static size_t find_plateau_start(const bank_point *sweep, double fastest)
{
    for (size_t i = 0; i + 1 < BANK_SWEEP_POINTS; i++)
        if (fastest / sweep[i].unpadded >= min_slowdown &&
            sweep[i].unpadded / sweep[i + 1].unpadded < doubling_threshold)
            return i;
    return BANK_SWEEP_POINTS;
}

static bool is_doubling(double factor)
{
    return factor >= doubling_threshold && factor < 2 * doubling_threshold;
}

// Returns the smallest shift in bytes that doubles the speed at strides of one and two bank rows, or 0 if there is
// none. Both strides hit a single bank, so their geometric mean is used to reduce noise.
static size_t find_bank_width(const bank_point *row)
{
    for (size_t i = 0; i < BANK_SHIFT_COUNT; i++)
        if (is_doubling(sqrt(row[0].shifted[i] / row[0].unpadded * row[1].shifted[i] / row[1].unpadded)))
            return (size_t)BANK_WORD_BYTES << i;
    return 0;
}

bank_geometry infer_bank_geometry(const bank_point sweep[BANK_SWEEP_POINTS])
{
    double fastest = 0, slowest = INFINITY;
    for (size_t i = 0; i < BANK_SWEEP_POINTS; i++) {
        fastest = fmax(fastest, sweep[i].unpadded);
        slowest = fmin(slowest, sweep[i].unpadded);
    }
    const size_t row = find_plateau_start(sweep, fastest);
    bank_geometry found = {.slowdown = fastest / slowest};
    if (found.slowdown < min_slowdown)
        found.reason = "no stride is much slower than another";
    else if (row == BANK_SWEEP_POINTS)
        found.reason = "the speed does not level off";
    else if (row < 2 || !is_doubling(sweep[row - 1].unpadded / sweep[row].unpadded) ||
             sweep[row - 2].unpadded / sweep[row].unpadded < 2 * doubling_threshold)
        found.reason = "the speed does not halve with each doubling of the stride";
    // A slowdown caused by cache lines or cache sets persists when the stride is padded by one word.
    else if (sweep[row].padded / sweep[row].unpadded < 2)
        found.reason = "padding does not help the slow strides";
    else if (find_bank_width(&sweep[row]) == 0)
        found.reason = "a shift to the next bank does not double the speed";
    else
        found = (bank_geometry){.banks = ((size_t)BANK_WORD_BYTES << row) / find_bank_width(&sweep[row]),
                                .bank_bytes = find_bank_width(&sweep[row]),
                                .slowdown = fastest / sweep[row].unpadded};
    return found;
}
