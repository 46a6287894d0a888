// Shared assertions and fixtures. Tests run in the repository root, with $SLM_BUILD set to the build directory.
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include <slm/slm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "verify/gold/random.h"

// Defines a test, which run_registered_tests() runs in source order. Optional arguments are its setup and teardown.
#define TEST(function, ...)                                                     \
    static void function(void **state);                                         \
    [[gnu::constructor(1000 + __LINE__)]] static void register_##function(void) \
    {                                                                           \
        register_test((struct CMUnitTest){#function, function, __VA_ARGS__});   \
    }                                                                           \
    static void function(void **state)

// Registers a parameterized test, or an existing test function with different fixtures.
void register_test(struct CMUnitTest test);
#define REGISTER_TESTS(tests)                                \
    for (size_t index = 0; index < COUNT_OF(tests); index++) \
    register_test((tests)[index])
// Registers one test in get_sample_interval().
#define REGISTER_SAMPLED_TESTS(tests)                                               \
    for (size_t index = 0; index < COUNT_OF(tests); index += get_sample_interval()) \
    register_test((tests)[index])

// Returns the number of failed tests.
int run_registered_tests(CMFixtureFunction group_setup, CMFixtureFunction group_teardown);

// Sanitizers replace the allocator and add memory overhead.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

#define assert_ok(call) assert_status(call, SLM_OK, "")
// Asserts that `call` returns `expected`, and that slm_last_error() contains `substring`.
#define assert_status(call, expected, substring) check_status(call, expected, substring, __FILE__, __LINE__)
#define assert_contains(text, substring) check_contains(text, substring, __FILE__, __LINE__)
// Asserts that a shell command exits with `expected`, and that its stdout or stderr contains `substring`.
#define assert_shell(expected, substring, ...) check_shell(expected, substring, __FILE__, __LINE__, __VA_ARGS__)
// Runs assert_shell() for each {argument, substring} row of `cases`. The argument replaces the %s in `format`.
#define assert_shell_cases(expected, cases, format)    \
    for (size_t row = 0; row < COUNT_OF(cases); row++) \
    assert_shell(expected, (cases)[row][1], format, (cases)[row][0])

void check_status(slm_status status, slm_status expected, const char *substring, const char *file, int line);
void check_contains(const char *text, const char *substring, const char *file, int line);
// Returns the command's output, which is valid until the next call.
const char *check_shell(int expected, const char *substring, const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

// Command prefixes. FAULTY loads the fault-injecting driver; INCORRECT_GATHER makes it shift lane 2 by one element.
#define FAULTY "LD_PRELOAD=$SLM_BUILD/tests/faulty_driver.so "
#define INCORRECT_GATHER \
    "FAULT_FIND='slm_gather(v, slm, offsets);' FAULT_REPLACE='offsets[2] += 4; slm_gather(v, slm, offsets);' "

// The directory in which `make test-drivers` installs drivers.
#define TOOLS "${SLM_TOOLS:-$HOME/.cache/slm}"
#define ON_POCL_7 "OCL_ICD_VENDORS=" TOOLS "/pocl-7.1/etc/OpenCL/vendors "
#define ON_INTEL \
    "PLATFORM=Intel OCL_ICD_VENDORS=" TOOLS "/intel-cpu/etc/OpenCL/vendors LD_LIBRARY_PATH=" TOOLS "/intel-cpu/lib "
// Skips the current test if TOOLS has no subdirectory `directory`, or if the build is sanitized.
void skip_without_driver(const char *directory);

// Leak detection is disabled because Open MPI leaks memory from modules that it unloads before exit.
#define MPIRUN                                                                                             \
    "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 " \
    "OMPI_MCA_rmaps_base_oversubscribe=1 mpirun "

// Skips the test and prints "Skipped, since `reason`." if `condition` is true.
void skip_if(bool condition, const char *reason);
void skip_unless_installed(const char *program);
// Skips the test if the device of `context` does not support checked mode.
void skip_without_checked_mode(void);

// Group fixtures. open_context() creates `context`. enter_scratch_directory() changes to a new temporary directory,
// sets $TOP to the previous directory, and prepends $SLM_BUILD to $PATH.
extern slm_context *context;
int open_context(void **state);
int close_context(void **state);
int enter_scratch_directory(void **state);
int leave_scratch_directory(void **state);
int open_context_and_scratch_directory(void **state);
int close_context_and_scratch_directory(void **state);

// Test fixtures. use_batches() disables fibers, so that PoCL is checked in batches, like a GPU.
int use_batches(void **state);
int use_fibers(void **state);
// clang-format off
#define IN_BATCHES(test) {#test "_in_batches", test, use_batches, use_fibers}
// clang-format on

// Makes every move with SLM_STRATEGY_AUTO on host memory native, on three threads. Consecutive values of `index`
// alternate between the instruction sets. open_context() and the fixture use_device() disable native moves.
void use_native_moves(size_t index);
int use_device(void **state);

// Runs this program's tests that match `filter` on Oclgrind, which simulates each work-item of a batch separately.
void assert_passes_on_oclgrind(const char *filter);

// Returns whether checked mode cannot detect divergent barriers, as with batches on PoCL.
bool has_unchecked_barriers(void);
// Returns whether the launch was checked with the maximum coverage that the device supports.
bool has_full_coverage(const slm_report *report);
extern const char *const fault_kind_names[];

// Returns the environment variable `name` as a number, or `default_value` if it is unset.
size_t get_env_size(const char *name, size_t default_value);

// The generator that generate_in_range() uses. It is seeded from SLM_TEST_SEED.
extern gold_random *test_random;
size_t generate_in_range(size_t minimum, size_t maximum);

// Kernel compilation is slow on PoCL, so a test that compiles a kernel for each case runs one case in
// get_sample_interval(). With SLM_TEST_THOROUGH=1, as in CI, the interval is 1.
bool is_thorough(void);
size_t get_sample_interval(void);
// Skips the test unless SLM_TEST_THOROUGH=1.
void skip_unless_thorough(void);

// Returns the zero-terminated contents of `path`, which the caller frees. `bytes` may be NULL.
char *read_file(const char *path, size_t *bytes);
void write_file(const char *path, const void *data, size_t bytes);
void write_text_file(const char *path, const char *text);
size_t count_substrings(const char *text, const char *substring);

cl_mem create_buffer(const void *data, size_t bytes);
void read_buffer(cl_mem buffer, void *data, size_t bytes);
#define RELEASE_BUFFERS(...)                                                              \
    for (size_t released = 0; released < COUNT_OF(((cl_mem[]){__VA_ARGS__})); released++) \
    clReleaseMemObject((cl_mem[]){__VA_ARGS__}[released])

// Each macro creates an object in `context`, and asserts success. CREATE_PLAN(copy, &params) calls slm_plan_copy().
// clang-format off
#define CREATE_OBJECT(type, function, ...) \
    ({ type *created = nullptr; assert_ok(function(context, __VA_ARGS__, &created)); created; })
// clang-format on
#define CREATE_PLAN(kind, ...) CREATE_OBJECT(slm_plan, slm_plan_##kind, __VA_ARGS__)
#define CREATE_INDEXED(...) CREATE_OBJECT(slm_indexed, slm_indexed_create, __VA_ARGS__)
#define CREATE_KERNEL(...) CREATE_OBJECT(slm_kernel, slm_kernel_create, __VA_ARGS__)

// Builds and launches a kernel. Its first argument is a buffer that is initialized from `data` and read back into
// `data`; `launch.args` holds the remaining arguments.
slm_status launch_on_buffer(const slm_kernel_params *params, slm_launch_params launch, void *data, size_t bytes);
// Calls launch_on_buffer() with a 1D grid and no other arguments, and asserts success.
void run_kernel(const slm_kernel_params *params, size_t groups, size_t group_size, void *data, size_t bytes);
