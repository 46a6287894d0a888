// Tests that no user identifier collides with the device header. The candidates are the header's identifiers.
#include "support.h"

#define CLANG "clang -x cl -Xclang -finclude-default-header -fsyntax-only -w "
#define OPERATIONS "\"$TOP/tests/kernels/every_operation.cl\""
#define ON_POCL "--target=x86_64-linux-gnu -march=haswell -DPOCL_DEVICE_ADDRESS_BITS=64 "
#define ADVICE                                                                                                       \
    "collides with the header. For a function or a type, see scripts/hide_names.sh. In a macro that expands in the " \
    "code of users, start the name with slm__, spell an attribute __like_this__, and reach a field by a function"

// Writes two files. `names` lists each identifier of the header that Clang accepts in a user declaration. `macros.h`
// defines each name as a macro whose expansion is a compile error.
static int write_name_files(void **state)
{
    if (enter_scratch_directory(state) != 0)
        return 1;
    assert_shell(0, "",
                 "slm header >header.h && sed 's://.*::' header.h | grep -oE '\\w+' | sort -u | "
                 "grep -vE '^([0-9]|_[_A-Z]|(slm|simd|SLM|SIMD|POCL|cl)_|defined$)' >words");
    assert_shell(0, "",
                 "sed 's/.*/#ifdef &\\n#error\\n#endif\\nconstant int & = 0;/' words >words.cl && " CLANG
                 "-cl-std=CL2.0 -cl-no-stdinc --target=spir64 -ferror-limit=0 words.cl 2>&1 | "
                 "awk -F: '/^words.cl:.* error/ { print int(($2 + 3) / 4) \"d\" }' | sed -f - words >names");
    assert_shell(0, "", "sed 's|.*|#undef &\\n#define & _Pragma(\"GCC error \\\\\"`&` %s\\\\\"\")|' names >macros.h",
                 ADVICE);
    return 0;
}

TEST(test_name_list_contains_only_user_identifiers)
{
    assert_shell(0, "4", "grep -cxE 'n|count|width|list' names");
    assert_shell(1, "", "grep -xE 'if|uint|local|barrier|as_float|CLK_LOCAL_MEM_FENCE' names");
    assert_shell(1, "`width` collides", "echo 'constant int width = 1;' | " CLANG "-include macros.h -");
}

TEST(test_every_operation_is_covered)
{
    assert_string_equal(assert_shell(0, "",
                                     "grep -ohE '\\b(slm|simd|SLM|SIMD)_[a-zA-Z]\\w*\\(' \"$TOP/docs/device.md\" >calls"
                                     " && sed -nE 's/^#define ((slm|simd)_[a-z]\\w*\\().*/\\1/p' header.h >>calls && "
                                     "while read -r call; do grep -qF \"$call\" " OPERATIONS
                                     " || echo \"every_operation.cl lacks $call)\"; done <calls"),
                        "");
}

// Builds with -I, like a host program without libslm. The #include must preserve previously defined macros.
static void test_macros_defined_before_include(void **state)
{
    assert_shell(0, "",
                 "{ cat " OPERATIONS
                 "; sed 's/.*/#ifndef &\\n#error & is no longer defined\\n#endif/' names; } | " CLANG
                 "-I\"$SLM_BUILD/include\" -include macros.h %s -",
                 (const char *)*state);
}

TEST(test_macros_around_inlined_header)
{
    assert_shell(0, "", "{ cat macros.h header.h; grep -v '^#include' " OPERATIONS "; } | " CLANG ON_POCL "-");
    assert_shell(0, "", "{ cat header.h macros.h; grep -v '^#include' " OPERATIONS "; } | " CLANG ON_POCL "-");
}

TEST(test_declarations_before_include)
{
    const char *const declarations[] = {"typedef struct & { int my_field; } &;", "constant int & = 1;"};
    for (size_t i = 0; i < COUNT_OF(declarations); i++)
        assert_shell(0, "",
                     "{ sed 's/.*/%s/' names; cat " OPERATIONS "; } | " CLANG ON_POCL "-I\"$SLM_BUILD/include\" -",
                     declarations[i]);
}

static void assert_source_builds(const char *source, const char *const *defines, bool checked)
{
    slm_context *new_context = nullptr;
    slm_kernel *kernel = nullptr;
    assert_ok(slm_context_create(&(slm_context_params){.checked = checked}, &new_context));
    assert_ok(slm_kernel_create(
        new_context, &(slm_kernel_params){.source = source, .name = "my_kernel", .defines = defines, .options = "-w"},
        &kernel));
    slm_kernel_destroy(kernel);
    slm_context_destroy(new_context);
}

static void test_defines_in_libslm(void **state)
{
    assert_shell(0, "", "sed -n 's/^#define \\(\\w*\\) /\\1=/p' macros.h >defines && cp " OPERATIONS " source.cl");
    char *const text = read_file("defines", nullptr), *const source = read_file("source.cl", nullptr);
    const char **const defines = calloc(strlen(text), sizeof *defines);
    size_t count = 0;
    for (const char *line = strtok(text, "\n"); line; line = strtok(nullptr, "\n"))
        defines[count++] = line;
    assert_source_builds(source, defines, *state != nullptr);
    free(defines);
    free(source);
    free(text);
}

// Checked mode defines a macro with the name of each kernel.
TEST(test_kernel_names_in_checked_mode)
{
    skip_unless_thorough();
    assert_shell(0, "", "{ sed 's/.*/kernel void &(int my_x) {}/' names; cat " OPERATIONS "; } >source.cl");
    char *const source = read_file("source.cl", nullptr);
    assert_source_builds(source, nullptr, true);
    free(source);
}

#define WITH_FLAGS(name, flags) {"macros_for_" name, test_macros_defined_before_include, .initial_state = (flags)}

int main(void)
{
    const struct CMUnitTest variants[] = {
        WITH_FLAGS("pocl", ON_POCL "-DSLM_MAX_GROUPS_X=100"),
        WITH_FLAGS("intel_cpu", "--target=spir64 -cl-no-stdinc -DSLM_INTEL_CPU=1"),
        WITH_FLAGS("nvidia", "--target=nvptx64-nvidia-nvcl -Xclang -cl-ext=+cl_khr_fp16 -DSLM_NVIDIA_SM=80"),
        WITH_FLAGS(
            "nvidia_shuffles",
            "--target=nvptx64-nvidia-nvcl -Xclang -cl-ext=+cl_khr_fp16 -DSLM_NVIDIA_SM=80 -DSLM_USE_SUBGROUPS=1"),
        WITH_FLAGS("amd", "--target=amdgcn-amd-amdhsa -nogpulib -cl-std=CL2.0"),
        WITH_FLAGS("portable", ON_POCL "-DSLM_PORTABLE"),
        {"defines_in_libslm", test_defines_in_libslm},
        {"defines_in_checked_mode", test_defines_in_libslm, .initial_state = "checked"},
    };
    REGISTER_TESTS(variants);
    return run_registered_tests(write_name_files, leave_scratch_directory);
}
