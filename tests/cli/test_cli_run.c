// Tests `slm run`, and checked mode from the command line.
#include "support.h"
#include "tests/drivers/strict_driver.h"

#define RUN "slm run 'my kernel.cl' --groups 1 --group-size 4 "
#define ON_STRICT_DRIVER "LD_PRELOAD=\"$SLM_BUILD/tests/strict_driver.so\" "

static int create_input_files(void **state)
{
    const char source[] =
        "\xEF\xBB\xBF#include \"step.h\"\r\n"
        "kernel void add(global float *out, global const uchar *in, float x, local slm_storage *storage)\r\n"
        "{\r\n"
        "    const slm_t slm = slm_from_local(storage, 16);\r\n"
        "    const uint item = get_local_id(0);\r\n"
        "    slm_scalar_store(float, slm, 4 * (item + SHIFT), in[item] * STEP + x);\r\n"
        "    slm_barrier(slm);\r\n"
        "    out[item] = slm_scalar_load(float, slm, 12 - 4 * item);\r\n"
        "}\r\n"
        "kernel void poll_flag(volatile global int *p) { while (!*p); }\r\n"
        "kernel void crash(global int *p) { p[1L << 44] = 1; }\r\n"
        "kernel void increment(global char *p) { p[get_global_id(0)]++; }\r\n";
    if (enter_scratch_directory(state))
        return 1;
    write_text_file("my kernel.cl", source);
    write_file("in", "\1\2\3\4", 4);
    write_file("gold", (float[]){8.5F, 6.5F, 4.5F, 2.5F}, 16);
    assert_shell(0, "",
                 "printf '#include <slm/device.h>\\n#include <more.h>\\n' >step.h && mkdir \"it's here\" && echo "
                 "'#define STEP 2' >\"it's here/more.h\"");
    return 0;
}

#define ADD RUN "-I \"it's here\" --kernel add "

TEST(test_outputs_are_saved_and_compared)
{
    assert_shell(0,
                 "add: ", ADD "-D 'SHIFT=(1 - 1)' out:a:b:16 in:in float:0.5 local:16 --expect gold && cmp a:b gold");
    assert_shell(0, "nothing found",
                 ADD "-DSHIFT=0 out:-:16 in:- f32:0.5 local:16 --check <in >piped && cmp piped gold");
    assert_shell(1, "element 0, at byte 0: value 8.501",
                 ADD "-DSHIFT=0 out:o:16 in:in float:0.501 local:16 --expect gold");
    assert_shell(0, "\"seconds\"",
                 ADD "-DSHIFT=0 out:o:16 in:in float:0.501 local:16 --expect gold --tolerance 1e-3 --json");
    assert_shell(0, "bcde",
                 "printf abcd >text && " RUN "-I \"it's here\" -DSHIFT=0 --kernel increment inout:text && cat text");
}

TEST(test_each_repetition_restores_inputs)
{
    write_text_file("mutate.cl",
                    "kernel void mutate(global char *sum, global char *text, global char *scratch)\n"
                    "{ size_t i = get_global_id(0); sum[i] += ++scratch[i]; text[i]++; printf(\"@\"); }\n");
#define MUTATE "printf abcd >text && slm run mutate.cl --groups 1 --group-size 4 out:sum:4 inout:text in:in "
    const char *const output = assert_shell(0, "the median of 30 runs, spread ",
                                            "printf '\\2\\3\\4\\5' >sum.gold && printf bcde >text.gold && " MUTATE
                                            "--repeat 30 --expect sum.gold --expect text.gold && cmp text text.gold");
    assert_true(count_substrings(output, "@") / 4 >= 30);
    // The strict driver's device memory is separate from host memory.
    assert_shell(0, "", "export " ON_STRICT_DRIVER "&& " MUTATE "--repeat 3 --expect sum.gold --expect text.gold");
    assert_contains(assert_shell(0, "\"repeat\": 2,", MUTATE "--repeat 2 --json"), "\"spread\": ");
    assert_null(strstr(assert_shell(0, "\"seconds\"", MUTATE "--json"), "\"spread\""));
    static const char *const invalid_cases[] = {"0", "-1", "1.5", "many", "1000001"};
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++)
        assert_shell(2, "--repeat is", MUTATE "--repeat %s", invalid_cases[i]);
}

TEST(test_repeat_resets_program_scope_variables)
{
    skip_without_driver("pocl-7.1");
    const char source[] = "global int counter = 5;\n"
                          "kernel void count(global int *out) { out[counter - 5] = counter; counter++; }\n";
    write_file("counter.cl", source, strlen(source));
    write_file("counter.gold", (int[]){5}, sizeof(int));
    assert_shell(0, "the median of 2 runs",
                 ON_POCL_7 "slm run counter.cl --groups 1 --group-size 1 out:o:4 --repeat 2 --expect counter.gold");
}

TEST(test_repeat_does_not_change_check_or_profile)
{
    skip_unless_thorough();
#define PROFILED ADD "-DSHIFT=0 out:o:16 in:in float:0.5 local:16 --expect gold --profile sm_90 "
    assert_shell(0, "nothing found",
                 PROFILED ">once && " PROFILED "--repeat 3 >thrice && cat thrice && sed -i 1d once thrice && "
                          "test -s once && cmp once thrice");
    assert_shell(1, "my kernel.cl:6: out of bounds",
                 ADD "-DSHIFT=1 out:o:16 in:in float:0 local:16 --check --repeat 3");
}

TEST(test_diagnostic_has_all_fields)
{
    assert_shell(1,
                 "my kernel.cl:6: out of bounds: scalar store by group 0, work-item 3, lane 0, at offset 16 of "
                 "'storage' (16 bytes)",
                 ADD "-DSHIFT=1 out:never:16 in:in float:0 local:16 --check");
    assert_shell(1, "\"kind\": \"outside\"", ADD "-DSHIFT=0 out:never:16 in:in float:0 local:8 --check --json");
    assert_shell(1, "", "test -e never");
}

#define RUN_RAW "slm run plain.cl --groups 1 --group-size 4 out:o:16 --check --kernel "

TEST(test_raw_opencl_c_is_checked)
{
    write_text_file("plain.cl",
                    "kernel void overflow_tile(global int *out) { local int tile[3]; tile[get_local_id(0)] = 1; }\n"
                    "kernel void store_same_value(global int *out) { local int flag; flag = 1; "
                    "barrier(CLK_LOCAL_MEM_FENCE); out[0] = flag; }\n"
                    "kernel void read_past_end(global int *out) { out[get_global_id(0)] = out[4]; }\n"
                    "kernel void overrun_private(global int *out) { int a[3] = {1}; (void)a[get_local_id(0)]; }\n");
    assert_contains(assert_shell(1, "plain.cl:1: out of bounds", RUN_RAW "overflow_tile"), "'tile'");
    assert_shell(1, "\"variable\": \"tile\"", RUN_RAW "overflow_tile --json");
    assert_shell(1, "\"memory\": \"buffer\"", RUN_RAW "read_past_end --json");
    assert_shell(1, "\"memory\": \"private\"", RUN_RAW "overrun_private --json");
    assert_shell(0, "slm: plain.cl:2: notice: ", RUN_RAW "store_same_value");
    assert_contains(assert_shell(0, "\"kind\": \"same_value\"", RUN_RAW "store_same_value --json"), "\"faults\": []");
    // Without the rewriter, the result names the checks that were skipped.
    assert_shell(2, "install clang", "SLM_REWRITER=/none " RUN_RAW "store_same_value");
    assert_shell(2, "not checked: the bounds of buffers", "SLM_REWRITER=/none " RUN_RAW "read_past_end");
}

TEST(test_invalid_arguments_are_rejected)
{
    const char *const invalid_cases[][2] = {
        {"out:o:16 in:in int:1 local:16", "'float x' takes a scalar of type float (4 bytes), but a scalar of type int"},
        {"out:o:16 in:in float:1", "takes 4 arguments, but 3"},
        {"out:o:16 in:in float:1 local:1G", "bytes of SLM"},
        {"out:o:16 in:missing float:1 local:16", "cannot read 'missing'"},
        {"out:no/directory:16 in:in float:1 local:16", "no/directory"},
        {"out:o in:in float:1 local:16", "is none of"},
        {"out:o:16 in:in uchar:256 local:16", "not a value of type uchar"},
        {"out:o:16 in:/dev/null float:1 local:16", "is empty"},
        {"out:o:16 out:o:16", "two arguments"},
        {"out:new:4 out:./new:4", "'new' and './new' are the same file"},
        {"out:new:4 out:to-new:4", "two arguments"},
        {"inout:in out:hard:4", "two arguments"},
        {"out:/dev/fd/3:4 out:hard:4 3>>in", "two arguments"},
        {"out:-:4 out:/dev/fd/1:4", "two arguments"},
        {"out:/dev/fd/1:4 --json", "only one of --json and an output buffer"},
        {"out:hard:4 --json >>in", "both an output and standard output"},
        {"in:npy", "cannot read the .npy file 'npy'"},
        {"inout:- <npy", "cannot read the .npy file"},
        {"out:o:12 --expect npy", "cannot read the .npy file"},
        {"in:huge", "'huge' has 1099511627776 bytes; a buffer on this device supports at most"},
        {"out:o:1024G", "supports at most"},
        {"out:o:16 --expect huge", "its output supports at most 16"},
        {"struct:/dev/zero", "is too long"},
        {"int2:1,2,3", "int2 requires 2 comma-separated values"},
        {"uchar2:1,256", "not a value of type uchar"},
        {"out:o:12 --expect gold", "'gold' has 16 bytes"},
        {"--groups 0", "--groups is '0'"},
        {"--groups 1,2,3,4", "X,Y,Z"},
        {"--groups 9 --max-groups 8", "built for at most 8"},
        {"-DSTEP=?", "does not compile"},
        {"-I nowhere", "cannot include from 'nowhere'"},
    };
    write_file("npy", "\x93NUMPY\1\0\2\0{\n", 12);
    assert_shell(0, "", "ln in hard && ln -s new to-new && truncate -s 1T huge");
    assert_shell(2, "a kernel's source supports at most", "slm run huge --groups 1 --group-size 1");
    assert_shell(0, "\x94OVNPY", ADD "-DSHIFT=0 --kernel increment --raw inout:- <npy | head -c 6");
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++)
        assert_shell(2, invalid_cases[i][1], ADD "-DSHIFT=%s %s", strstr(invalid_cases[i][0], "STEP") ? "?" : "0",
                     invalid_cases[i][0]);
}

TEST(test_crash_or_hang_leaves_files_unchanged)
{
    write_file("existing", "old", 3);
    assert_shell(3, "crashed while running the kernel", ADD "-DSHIFT=0 --kernel crash out:existing:4");
    assert_shell(3, "timed out after 0.5 s", ADD "-DSHIFT=0 --kernel poll_flag --timeout 0.5 out:existing:4");
    assert_shell(0, "old", "cat existing && ! ls .slm-* 2>/dev/null");
}

TEST(test_killed_run_removes_temporary_directory)
{
    // cat exits when the last descendant process of the command has closed the pipe.
    assert_shell(0, "",
                 "mkdir tmp; { TMPDIR=tmp " ADD "-DSHIFT=0 --kernel poll_flag out:never:4 & "
                 "until test -e tmp/*/slm/device.h; do sleep 0.01; done; kill -KILL $!; } 2>&1 | cat; rmdir tmp");
}

#define BOUNDS "slm run bounds.cl --group-size 128 "

TEST(test_out_of_bounds_buffer_access_is_reported)
{
    skip_unless_thorough();
    write_text_file(
        "bounds.cl",
        "kernel void fill(global uint8 *out) { out[get_global_id(0)] = 0xdeadbeef; }\n"
        "kernel void store_byte(global char *out, global char *in, long at) { out[at] = 0; }\n"
        "kernel void copy(global char *out, global char *in) { out[get_global_id(0)] = in[get_global_id(0)]; }\n"
        "kernel void add(global float *out) { out[get_global_id(0)] += 1; }\n");
    const char *const error_cases[][2] = {
        {"fill --groups 16 out:never:4000", "has 4000 bytes, and kernel 'fill' wrote outside it, between offsets 4000 "
                                            "and 65535"},
        {"fill --groups 16 out:never:4000 --check", "bounds.cl:1: out of bounds"},
        {"fill --groups 16 out:never:4000 --json", "\"error\": \"out of bounds"},
        {"store_byte --groups 1 out:never:5 in:in long:5", "offsets 5 and 5"},
        {"store_byte --groups 1 out:never:5 in:in long:-1", "offsets -1 and -1"},
        {"store_byte --groups 1 in:in out:never:5 long:4", "argument 1 ('in')"},
        {"copy --groups 1 out:never:4 in:in", "offsets 4 and 127"},
        {"add --groups 1 out:never:508", "out of bounds"},
        // The following out-of-bounds accesses extend beyond the guard regions.
        {"fill --groups 1000000 out:never:4000", "the run ended in a crash"},
        {"store_byte --groups 1 out:never:5 in:in long:4000000000", "read or wrote at offset 4000000000"},
    };
    assert_shell_cases(1, error_cases, BOUNDS "--kernel %s");
    // The strict driver has separate device memory, and its buffer size limit truncates the guard regions.
    assert_shell(1, "between offsets 4000 and 65535",
                 ON_STRICT_DRIVER BOUNDS "--kernel fill --groups 16 out:never:4000");
    assert_shell(1, "offsets -1 and -1",
                 ON_STRICT_DRIVER BOUNDS "--kernel store_byte --groups 1 out:never:%d in:in long:-1",
                 STRICT_BUFFER_BYTES - 10001);
    assert_shell(0, "may not be detected", ON_STRICT_DRIVER BOUNDS "--kernel fill --groups 1 out:/dev/null:%d",
                 STRICT_BUFFER_BYTES);
    assert_shell(1, "", "test -e never");
    assert_shell(0, "", BOUNDS "--kernel fill --groups 16 out:full:64K");
    assert_shell(0, "", BOUNDS "--kernel store_byte --groups 1 out:/dev/null:5 out:/dev/null:5 long:4");
}

#define VALUES "slm run values.cl --groups 1 --group-size 1 out:o:8 --kernel "

TEST(test_vector_struct_and_image_arguments)
{
    skip_unless_thorough();
    write_text_file(
        "values.cl",
        "#define ALIAS(type, name) typedef type name\n"
        "ALIAS(float, real);\n"
        "typedef struct { long sizes[4], steps[4], first; } shape;\n"
        "struct pair { int a, b; };\n"
        "kernel void by_struct(global long *out, shape s) { *out = s.first; }\n"
        "kernel void by_pair(global long *out, struct pair p) { *out = p.b; }\n"
        "kernel void by_alias(global long *out, real x) { *out = x; }\n"
        "kernel void by_vector(global long *out, int2 size) { *out = size.x * size.y; }\n"
        "kernel void by_lanes(global long *out, float3 f, int8 v, char c) { *out = f.z * v.s7 + c; }\n"
        "#ifdef __IMAGE_SUPPORT__\n"
        "kernel void by_image(global long *out, read_only image2d_t picture) { *out = get_image_width(picture); }\n"
        "kernel void by_sampler(global long *out, sampler_t sampler) {}\n"
        "#endif\n");
    write_file("shape", (int64_t[9]){[8] = 77}, 72);
    const char *const valid_cases[][2] = {
        {"by_struct struct:shape", " 77\n"},
        {"by_struct struct:shape --check", " 77\n"},
        {"by_alias float:5", " 5\n"},
        {"by_vector int2:3,4", " 12\n"},
        {"by_lanes Float3:0,0,1.5 int8:1,2,3,4,5,6,7,-8 int8:2", " -10\n"},
    };
    assert_shell_cases(0, valid_cases, VALUES "%s && od -An -td8 o");
    const char *const invalid_cases[][2] = {
        {"by_struct long:7", "'shape s' takes a struct of 72 bytes, but a scalar of type long (8 bytes) was given"},
        {"by_struct struct:in", "takes a struct of 72 bytes, but a value of 4 bytes"},
        {"by_pair long:7", "takes a struct of 8 bytes"},
        {"by_alias int:5", "takes a floating value of 4 bytes, but a scalar of type int"},
        {"by_vector long:7", "'int2 size' takes a vector of type int (8 bytes), but a scalar of type long (8 bytes)"},
        {"by_vector float2:3,4", "but a vector of type float"},
        {"by_image in:in", "'image2d_t picture' takes an image, but a buffer was given"},
        {"by_sampler long:7", "takes a sampler"},
    };
    assert_shell_cases(2, invalid_cases, VALUES "%s");
}

TEST(test_builtin_kernels_pass_checked_mode)
{
    skip_unless_thorough();
    assert_shell(0, " 0 failed", "slm verify --check --filter /int/");
    assert_shell(0, " 0 failed", "slm verify --full --check --filter /table-50/");
    assert_shell(
        0, "transpose: right",
        "cd \"$TOP/examples\" && for each in *.c; do SLM_CHECK=1 \"$SLM_BUILD/examples/${each%%.c}\" || exit; done");
}

TEST(test_verify_detects_injected_race)
{
    assert_shell(1, "race",
                 FAULTY "FAULT_FIND='slm_barrier(slm);' FAULT_REPLACE=' ' slm "
                        "verify --check --filter core/gather/int/8x3/vector");
}

int main(void)
{
    return run_registered_tests(create_input_files, leave_scratch_directory);
}
