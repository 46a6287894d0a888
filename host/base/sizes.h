// Integer arithmetic on size_t values: rounding, division and overflow checks.
#pragma once

#include <stdckdint.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB(n) ((size_t)(n) << 10)
#define MIB(n) ((size_t)(n) << 20)

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t size_ceil_div(size_t n, size_t divisor)
{
    return n / divisor + (n % divisor != 0);
}

static inline size_t size_round_up(size_t n, size_t multiple)
{
    return size_ceil_div(n, multiple) * multiple;
}

static inline size_t size_round_down(size_t n, size_t multiple)
{
    return n - n % multiple;
}

// Returns the largest power of two that divides `n`.
static inline size_t size_get_lowest_bit(size_t n)
{
    return n & (~n + 1);
}

// Returns the largest power of two that is at most `n`, or 1 if `n` is 0.
static inline size_t size_round_down_pow2(size_t n)
{
    return (size_t)1 << (63 - __builtin_clzll(n | 1));
}

static inline size_t size_round_up_pow2(size_t n)
{
    return size_round_down_pow2(2 * size_max(n, 1) - 1);
}

// Stores a * b in *product. Returns false on overflow.
static inline bool size_multiply(size_t a, size_t b, size_t *product)
{
    return !ckd_mul(product, a, b);
}
