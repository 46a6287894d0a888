// Checks the gold algorithms and the scalar types against independently computed values.
#include <math.h>

#include "support.h"
#include "support/scalar.h"
#include "verify/gold/reshuffle.h"
#include "verify/gold/transpose.h"

static void assert_reshuffle_result(gold_shape shape, const uint8_t *expected)
{
    const uint8_t in[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    uint8_t out[12];
    gold_reshuffle(&shape, out, in, sizeof in / gold_get_chunk_bytes(&shape));
    assert_memory_equal(out, expected, sizeof out);
}

TEST(test_reshuffle_matches_known_values)
{
    assert_reshuffle_result((gold_shape){false, 1, 4, 3}, (uint8_t[]){0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11});
    assert_reshuffle_result((gold_shape){true, 1, 4, 3}, (uint8_t[]){0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11});
    assert_reshuffle_result((gold_shape){false, 1, 4, 3, 0x2, 99},
                            (uint8_t[]){0, 99, 6, 9, 1, 99, 7, 10, 2, 99, 8, 11});
    assert_reshuffle_result((gold_shape){true, 1, 4, 3, 0x2, 99}, (uint8_t[]){0, 4, 8, 99, 99, 99, 2, 6, 10, 3, 7, 11});
    assert_reshuffle_result((gold_shape){false, 1, 2, 3}, (uint8_t[]){0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11});
    assert_reshuffle_result((gold_shape){false, 2, 2, 3}, (uint8_t[]){0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11});
}

TEST(test_transpose_matches_known_values)
{
    char out[] = "................";
    const gold_matrices m = {.elem_bytes = 1, .batch = 2, .rows = 3, .cols = 2, .src_gap_bytes = 1, .dst_gap_bytes = 1};
    gold_transpose(&m, out, "ab-cd-ef-AB-CD-EF");
    assert_string_equal(out, "ace.bdf.ACE.BDF.");
    assert_int_equal(gold_get_src_bytes(&m), 17);
    assert_int_equal(gold_get_dst_bytes(&m), 15);
}

TEST(test_half_encoding)
{
    const scalar_type *half = scalar_find_type("Float16");
    const struct {
        double value;
        uint64_t bits;
    } cases[] = {{-1, 0xBC00},   {0.1, 0x2E66},    {65504, 0x7BFF}, {65519, 0x7BFF}, {65520, 0x7C00},  {2049, 0x6800},
                 {2051, 0x6802}, {2047.5, 0x6800}, {0x1p-24, 1},    {0x1p-25, 0},    {0x1p-14, 0x400}, {-0.0, 0x8000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(scalar_encode_float(half, cases[i].value), cases[i].bits);
    for (uint64_t bits = 0; bits <= 0xFFFF; bits++) {
        const double value = scalar_decode_float(half, bits);
        assert_int_equal(isnan(value) != 0, (bits & 0x7FFF) > 0x7C00);
        assert_true(isnan(value) || scalar_encode_float(half, value) == bits);
    }
}

TEST(test_scalar_formatting)
{
    assert_string_equal(scalar_format(scalar_find_type("i8"), 0xFF).text, "-1");
    assert_string_equal(scalar_format(scalar_find_type("uchar"), 0xFF).text, "255");
    assert_string_equal(scalar_format(scalar_find_type("float"), 0xBF800000).text, "-1 (0xbf800000)");
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
