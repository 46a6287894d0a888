// Tests that block operations and permutations compile to x86 vector instructions. gpu_compilers.sh covers GPUs.
#include "support.h"

#define X86                                                                                                      \
    "clang -x cl -cl-std=CL1.2 -Xclang -finclude-default-header -Iinclude -O2 -S -o - tests/kernels/codegen.cl " \
    "--target=x86_64-linux-gnu -march=haswell "

TEST(test_block_access_uses_full_vector_registers)
{
    const char *const types[] = {"uchar", "slm_half", "float", "double"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_string_equal(assert_shell(0, "", X86 "-Daligned_blocks -DT=%s | grep -c 'vmov.*%%ymm'", types[i]),
                            "8\n");
}

TEST(test_non_temporal_stores_use_full_vector_registers)
{
    assert_shell(0, "%ymm", X86 "-Dstreaming | grep vmovnt");
    assert_shell(0, "sfence", X86 "-Dstreaming");
    assert_shell(1, "", X86 "-Dstreaming -DSLM_PORTABLE | grep -E 'movnt|sfence'");
}

TEST(test_constant_permutation_compiles_to_shuffle)
{
    assert_null(strstr(assert_shell(0, "vpshufb", X86 "-Dpermutation"), "vpinsr"));
}

TEST(test_group_count_bound_is_used_by_optimizer)
{
    assert_shell(0, "store i8 -38", X86 "-emit-llvm -Dbounded_index -DSLM_MAX_GROUPS_X=65535");
    assert_shell(0, "111", X86 "-emit-llvm -Dbounded_index");
}

TEST(test_unchecked_assembly_equals_handwritten)
{
    char *handwritten_assembly = strdup(assert_shell(0, "barrier", X86 "-Dby_hand"));
    assert_string_equal(assert_shell(0, "", X86 "-Dwith_header"), handwritten_assembly);
    free(handwritten_assembly);
}

// With -cl-no-stdinc, the preprocessed output can differ between targets only through slm's device header.
TEST(test_portable_code_is_target_independent)
{
    const char *const command = "clang -x cl -cl-no-stdinc -Iinclude -E -P tests/kernels/every_operation.cl "
                                "-Xclang -cl-ext=-all %s %s | cksum";
    const char *const targets[] = {"--target=x86_64-linux-gnu -march=haswell", "--target=spir64 -DSLM_INTEL_CPU=1",
                                   "--target=nvptx64-nvidia-nvcl", "--target=nvptx64-nvidia-nvcl -DSLM_NVIDIA_SM=90"};
    char *const portable = strdup(assert_shell(0, "", command, "--target=spir64", "-DSLM_PORTABLE"));
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        assert_string_not_equal(assert_shell(0, "", command, targets[i], ""), portable);
        assert_string_equal(assert_shell(0, "", command, targets[i], "-DSLM_PORTABLE"), portable);
    }
    free(portable);
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
