// Tests the parser of Spatter's pattern syntax, and the gold validator for a pattern's output.
#include "bench/spatter/pattern.h"
#include "support.h"
#include "verify/gold/pattern.h"
#include "verify/gold/random.h"

static void assert_parsed_pattern(const char *text, bool compress, const char *indices, size_t delta)
{
    spatter_pattern pattern = {.delta = 99};
    assert_ok(spatter_pattern_parse(text, &pattern));
    if (compress)
        assert_ok(spatter_pattern_compress(&pattern));
    char actual[256] = "";
    for (size_t j = 0; j < pattern.length; j++)
        snprintf(actual + strlen(actual), sizeof actual - strlen(actual), "%s%zu", j ? " " : "", pattern.indices[j]);
    assert_string_equal(actual, indices);
    assert_int_equal(pattern.delta, delta);
    free(pattern.indices);
}

TEST(test_valid_patterns_are_parsed)
{
    assert_parsed_pattern(" 4, 4 ,010", false, "4 4 10", 99);
    assert_parsed_pattern("UNIFORM:4:3", false, "0 3 6 9", 99);
    assert_parsed_pattern("uniform:4:3:nr", false, "0 3 6 9", 12);
    assert_parsed_pattern("UNIFORM:2:1:5", false, "0 1", 5);
    assert_parsed_pattern("MS1:8:2,3:20", false, "0 1 21 41 42 43 44 45", 99);
    assert_parsed_pattern("MS1:5:0,3:7,2", false, "6 7 8 10 11", 99);
    // Spatter ignores all gaps from the first position that is out of order, repeated or out of range.
    assert_parsed_pattern("MS1:8:3,2,5:20", false, "0 1 2 22 23 24 25 26", 99);
    assert_parsed_pattern("MS1:6:2,2,4:10,20,30", false, "0 1 11 12 13 14", 99);
    assert_parsed_pattern("MS1:4:9,1:5", false, "0 1 2 3", 99);
    assert_parsed_pattern("LAPLACIAN:2:1:100", false, "0 99 100 101 200", 1);
    assert_parsed_pattern("LAPLACIAN:2:2:100", false, "0 100 198 199 200 201 202 300 400", 1);
    assert_parsed_pattern("LAPLACIAN:3:1:100", false, "0 9900 9999 10000 10001 10100 20000", 1);
    assert_parsed_pattern("5121,3,5122,1024", true, "1 515 2 1024", 99);
}

TEST(test_invalid_patterns_are_rejected)
{
    static const char *const rows[][2] = {
        {"", "character 1 of '': expected an index"},
        {"1,,2", "character 3"},
        {"1,-2", "character 3"},
        {"1.5", "an integer"},
        {"1 2", "expected the end"},
        {"1 2,3", "expected ','"},
        {"99999999999999999999", "an integer"},
        {"RANDOM:4", "UNIFORM, MS1"},
        {"UNIFORM:8", "':' and the stride"},
        {"UNIFORM:0:1", "the length"},
        {"UNIFORM:99999999999:1", "the length"},
        {"UNIFORM:8:9007199254740992", "exceeds the maximum index"},
        {"UNIFORM:8:1:NR:2", "character 15"},
        {"MS1:8:1,2:3,4,5", "3 gaps for 2"},
        {"MS1:8:0:0", "index -1"},
        {"MS1:8:1,2:9007199254740992", "exceeds the maximum index"},
        {"LAPLACIAN:40:1:100", "exceeds the maximum index"},
        {"LAPLACIAN:9999:9999:1", "it must have 1 to"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        spatter_pattern pattern = {};
        assert_status(spatter_pattern_parse(rows[i][0], &pattern), SLM_ERR_ARGUMENT, rows[i][1]);
        free(pattern.indices);
    }
}

// Checks every value at every destination index against a table of all (dst, src) index pairs.
TEST(test_validator_accepts_exactly_the_possible_values)
{
    enum { ELEMENT_COUNT = 64 };
    gold_random random = 1;
    for (int trial = 0; trial < 300; trial++) {
        size_t offsets[2][4];
        gold_operand operands[2];
        for (int s = 0; s < 2; s++) {
            for (int j = 0; j < 4; j++)
                offsets[s][j] = gold_generate_in_range(&random, 0, 12);
            operands[s] = (gold_operand){offsets[s], gold_generate_in_range(&random, 0, 5),
                                         gold_generate_in_range(&random, 1, 12)};
        }
        const gold_pattern p = {gold_generate_in_range(&random, 1, 4), gold_generate_in_range(&random, 1, 10),
                                operands[0], operands[1]};
        bool is_copied[ELEMENT_COUNT][ELEMENT_COUNT] = {}, written[ELEMENT_COUNT] = {};
        uint64_t last[ELEMENT_COUNT];
        memset(last, 0xFF, sizeof last);
        for (size_t i = 0; i < p.count; i++) {
            for (size_t j = 0; j < p.length; j++) {
                const size_t dst_index = offsets[0][j] + p.dst.delta * (i % p.dst.wrap);
                last[dst_index] = offsets[1][j] + p.src.delta * (i % p.src.wrap);
                is_copied[dst_index][last[dst_index]] = written[dst_index] = true;
            }
        }
        gold_validator *const validator = gold_validator_create(&p);
        assert_int_equal(gold_validator_count_correct(validator, 3, last + 3, ELEMENT_COUNT - 3), ELEMENT_COUNT - 3);
        for (size_t index = 0; index < ELEMENT_COUNT; index++)
            for (int64_t value = -1; value < ELEMENT_COUNT; value++)
                assert_int_equal(gold_validator_count_correct(validator, index, &(uint64_t){value}, 1),
                                 value < 0 ? !written[index] : is_copied[index][value]);
        const size_t mismatch_index = gold_generate_in_range(&random, 3, ELEMENT_COUNT - 2);
        last[mismatch_index] = last[ELEMENT_COUNT - 1] = ELEMENT_COUNT;
        assert_int_equal(gold_validator_count_correct(validator, 3, last + 3, ELEMENT_COUNT - 3), mismatch_index - 3);
        gold_validator_destroy(validator);
    }
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
