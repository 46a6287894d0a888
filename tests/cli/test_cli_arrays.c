// Compares the file subcommands with NumPy, by running each test function of numpy_files.py.
#include "support.h"

static void run_python_test(void **state)
{
    assert_shell(0, "", "find . -mindepth 1 -delete; %s/usr/bin/python3 \"$TOP/tests/cli/numpy_files.py\" %s",
                 SANITIZED ? "SLM_TEST_SANITIZED=1 " : "", (const char *)*state);
}

// clang-format off
#define PYTHON_TEST(name) {#name, run_python_test, nullptr, nullptr, #name}
// clang-format on

int main(void)
{
    const struct CMUnitTest tests[] = {
        PYTHON_TEST(test_dtypes_and_format_versions),
        PYTHON_TEST(test_descr_spellings_are_parsed),
        PYTHON_TEST(test_npz_archives_are_rejected),
        PYTHON_TEST(test_empty_arrays),
        PYTHON_TEST(test_slices_and_axes),
        PYTHON_TEST(test_reshape),
        PYTHON_TEST(test_big_endian_raw_data_with_length),
        PYTHON_TEST(test_dtype_conversion),
        PYTHON_TEST(test_wav_channels_are_deinterleaved),
        PYTHON_TEST(test_transpose_and_reshuffle),
        PYTHON_TEST(test_gather_and_scatter),
        PYTHON_TEST(test_scatter_min_max_with_count),
        PYTHON_TEST(test_indexed_axis),
        PYTHON_TEST(test_gather_read_methods),
        PYTHON_TEST(test_invalid_index_writes_nothing),
        PYTHON_TEST(test_text_indices),
        PYTHON_TEST(test_gather_from_large_table),
        PYTHON_TEST(test_npy_kernel_arguments),
        PYTHON_TEST(test_invalid_input_is_rejected),
        PYTHON_TEST(test_out_of_core_transpose),
        PYTHON_TEST(test_random_views),
    };
    const struct CMUnitTest thorough_tests[] = {
        PYTHON_TEST(test_random_indexed_moves),
        PYTHON_TEST(test_dense_indices_in_large_table),
    };
    REGISTER_TESTS(tests);
    if (is_thorough())
        REGISTER_TESTS(thorough_tests);
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
