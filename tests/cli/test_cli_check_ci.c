// Tests the filters, suppression files and reports of `slm check`.
#include "support.h"

#define PROGRAM "\"$SLM_BUILD/tests/opencl_program\" "
#define CHECK(options) "slm check " options " -- " PROGRAM
#define RACY "reverse -DBARRIER="
#define STORE_LINE "tile[item * PITCH] = data[get_global_id(0)];"
#define QUERY(file, expression) \
    "/usr/bin/python3 -c 'import json; d = json.load(open(\"" file "\")); print(" expression ")'"

// `clear` has one site that overruns two variables. `first` and `second` race on a shared line.
static void write_shared_source(void)
{
    write_text_file("shared.cl", "#line 1 \"dir/a b.cl\"\n"
                                 "void clear(local int *array) { array[32 + get_local_id(0)] = 0; }\n"
                                 "void elect(local int *winner) {\n"
                                 "    *winner = get_local_id(0);\n"
                                 "}\n"
                                 "kernel void first(global int *data) {\n"
                                 "    local int a[32], b[32];\n"
                                 "    clear(a);\n"
                                 "    clear(b);\n"
                                 "    elect(a);\n"
                                 "}\n"
                                 "kernel void second(global int *data) {\n"
                                 "    local int a[32];\n"
                                 "    elect(a);\n"
                                 "    if (get_local_id(0) > 0)\n"
                                 "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                                 "    data[64 + get_global_id(0)] = 0;\n"
                                 "}\n");
}
#define SHARED "file <shared.cl"

TEST(test_filtered_launches_run_the_original_kernel)
{
    const char *output =
        assert_shell(0, "right", "SLM_REWRITER=/none " CHECK("--skip-kernel 'rev*' --junit r.xml") "reverse");
    assert_contains(output, "  reverse  reverse.cl         3  filtered\n");
    assert_contains(output, "0 of 1 kernel(s) checked; 3 launch(es) filtered");
    assert_shell(0, "1", "xmllint --xpath 'string(/testsuite[@time]/@skipped)' r.xml | grep -x 1");

    output = assert_shell(0, "right", CHECK("--launch-count 7 --kernel 'r?verse' --json r.json") "threads");
    assert_contains(output, "checked, 53 launch(es) filtered");
    assert_shell(0, "7 53",
                 QUERY("r.json", "d[\"kernels\"][0][\"checked_launches\"], d[\"kernels\"][0][\"filtered_launches\"]"));
}

TEST(test_empty_kernel_selection_fails)
{
    assert_contains(assert_shell(2, "--kernel selects no launched kernel", CHECK("--kernel revrse") "reverse"),
                    "--kernel revrse matches nothing");
}

TEST(test_filtered_kernel_shares_program_scope_variables)
{
    skip_without_driver("intel-cpu");
    assert_contains(
        assert_shell(0, "1 1 2 2 3 right", ON_INTEL CHECK("--kernel load") "global_variables -cl-std=CL2.0"),
        "1 of 2 kernel(s) checked; 4 launch(es) filtered");
}

TEST(test_error_names_its_launch)
{
    assert_shell(1, "  in launch 1: global size 64, local size 32, build options '-DBARRIER='\n",
                 CHECK("--json r.json") RACY);
    assert_shell(0, "{'number': 1, 'global_size': [64], 'local_size': [32], 'build_options': '-DBARRIER='}",
                 QUERY("r.json", "d[\"kernels\"][0][\"faults\"][0][\"launch\"]"));
}

TEST(test_generated_suppressions_survive_edits)
{
    assert_shell(1, "1 fault(s)", CHECK("--generate-suppressions s.txt") RACY);
    assert_shell(0, "race reverse line ", "cat s.txt");
    assert_null(strstr(assert_shell(0, "1 allowed", CHECK("--suppressions s.txt") RACY), "warning"));

    write_text_file("s.txt", "\xEF\xBB\xBF# known\r\n\r\nrace rev* line tile[item*PITCH]=data[ get_global_id(0) ];\r\n"
                             "race other line " STORE_LINE "\r\n");
    const char *const output =
        assert_shell(0, "s.txt:4: the suppression matches nothing", CHECK("--suppressions s.txt") RACY);
    assert_int_equal(count_substrings(output, "warning"), 1);
}

TEST(test_suppressions_hide_no_other_error)
{
    write_shared_source();
    write_text_file("s.txt", "# known\noutside first variable a\nrace first line *winner = get_local_id(0);\n"
                             "barrier second line barrier(CLK_LOCAL_MEM_FENCE);");
    const char *const output =
        assert_shell(1, "3 fault(s) in 2 launch(es)",
                     CHECK("--suppressions s.txt --generate-suppressions next.txt --sarif r.sarif") SHARED);
    assert_contains(output, "of 'b'");
    assert_contains(output, "slm: fault in kernel 'second':\ndir/a b.cl:3: write-write race");
    assert_contains(output, "of the buffer 'data'");
    assert_null(strstr(output, "warning"));
    assert_shell(0, "(CLK_LOCAL_MEM_FENCE);\noutside first line void clear(",
                 "head -1 next.txt | grep -qx '# known' && cat next.txt");
    assert_shell(0, "0 fault(s) in 2 launch(es)", CHECK("--suppressions next.txt") SHARED);

    assert_shell(0,
                 "2.1.0 True [('barrier', 15, 1), ('outside', 1, 0), ('outside', 1, 1), ('outside', 16, 0), "
                 "('race', 3, 0), ('race', 3, 1)] dir/a%20b.cl",
                 "/usr/bin/python3 -c 'import json; log = json.load(open(\"r.sarif\")); run = log[\"runs\"][0]\n"
                 "locate = lambda result: result[\"locations\"][0][\"physicalLocation\"]\n"
                 "print(log[\"version\"], run[\"invocations\"][0][\"executionSuccessful\"], sorted((r[\"ruleId\"], "
                 "locate(r)[\"region\"][\"startLine\"], len(r[\"suppressions\"])) for r in run[\"results\"]), "
                 "locate(run[\"results\"][0])[\"artifactLocation\"][\"uri\"])'");
}

TEST(test_unreleased_buffers_are_a_notice)
{
    assert_null(strstr(assert_shell(0, "right", CHECK("") "forks"), "never released"));
    assert_shell(0, "slm: notice: 2 buffer(s), of 256 bytes in total, were never released",
                 CHECK("--json r.json") "unreleased");
    assert_shell(0, "{'count': 2, 'bytes': 256}", QUERY("r.json", "d[\"unreleased_buffers\"]"));
}

// A cache miss replaces the entry's file, which changes its inode.
TEST(test_rewritten_sources_are_cached)
{
#define CACHED                                                                                                \
    "env -u SLM_CACHE_DIR POCL_CACHE_DIR=\"${POCL_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/pocl/kcache}\" " \
    "XDG_CACHE_HOME=\"$PWD/a b\" "
#define ENTRIES "'a b'/slm/rewritten/*"
    assert_shell(1, "1 fault(s)", CACHED CHECK("") RACY);
    assert_string_equal(assert_shell(0, "", "stat -c %%i " ENTRIES " >inode; stat -c %%a 'a b'/slm/rewritten " ENTRIES),
                        "700\n600\n600\n600\n");
    assert_shell(1, "1 fault(s)", CACHED CHECK("") RACY);
    assert_shell(0, "", "stat -c %%i " ENTRIES " | cmp - inode");

    assert_shell(0, "",
                 "truncate -s -100 " ENTRIES " && cd 'a b'/slm/rewritten && truncate -s 256M 0123456789abcdef && "
                 "touch -d yesterday 0123456789abcdef");
    assert_shell(1, "1 fault(s)", CACHED CHECK("") RACY);
    assert_shell(0, "", "stat -c %%i " ENTRIES " | paste - inode | awk '$1 == $2 { exit 1 }'");

    assert_shell(0, "0 fault(s)", CACHED CHECK("") "reverse");
    assert_shell(0, "1 allowed", CACHED CHECK("--allow-race reverse.cl:7") RACY);
    assert_shell(0, "", "cp \"$SLM_BUILD/slm-rewrite\" .");
    for (int i = 0; i < 2; i++)
        assert_shell(0, "0 fault(s)",
                     "touch -d @%d slm-rewrite; SLM_REWRITER=$PWD/slm-rewrite " CACHED CHECK("") "reverse", i);
    assert_string_equal(assert_shell(0, "", "ls " ENTRIES " | wc -l"), "9\n");
}

TEST(test_edited_header_is_not_read_from_cache)
{
#define RUN_WITH_HEADER "slm check -- \"$SLM_BUILD/tests/kernel_runner\" outer.cl k -I."
    write_text_file("outer.cl", "#include \"value.h\"\n"
                                "kernel void k(global int *out, global int *in) { out[get_global_id(0)] = VALUE; }\n");
    assert_shell(0, "out: 1 1 1 1", "echo '#define VALUE 1' >value.h && " RUN_WITH_HEADER);
    assert_shell(0, "out: 2 2 2 2", "echo '#define VALUE 2' >value.h && " RUN_WITH_HEADER);
}

TEST(test_driver_macros_are_cached_for_each_environment)
{
#define RUN_WITH_FLAGS "POCL_EXTRA_BUILD_FLAGS=%s slm check -- \"$SLM_BUILD/tests/kernel_runner\" flags.cl k"
    skip_unless_thorough();
    write_text_file("flags.cl", "kernel void k(global int *out, global int *in) {\n"
                                "#ifdef FROM_DRIVER\n"
                                "    out[get_global_id(0)] = 1;\n"
                                "#endif\n"
                                "}\n");
    assert_shell(0, "out: 0 0 0 0", RUN_WITH_FLAGS, "-DUNUSED");
    assert_shell(0, "out: 1 1 1 1", RUN_WITH_FLAGS, "-DFROM_DRIVER");
}

// The function `large` has more lines than there are sites. PoCL's cache has the names of the kernels that it built.
TEST(test_only_launched_code_is_instrumented)
{
    skip_unless_thorough();
    write_text_file("main.cl", "#include \"library.h\"\n"
                               "int load(global int *in);\n"
                               "void store(global int *out, int value) { out[get_global_id(0)] = value; }\n"
                               "#define DEFINE(name) kernel void name(global int *out, global int *in) "
                               "{ store(out, load(in) + sizeof unused(in)); }\n"
                               "DEFINE(first) DEFINE(second) DEFINE(third) DEFINE(fourth) DEFINE(fifth)\n"
                               "int load(global int *in) { return in[get_global_id(0) + 1]; }\n");
    assert_shell(0, "",
                 "{ echo 'int unused(global int *words) { return 0; } void large(global int *words) {'; "
                 "echo 'words[0] = 1; // slm: allow race'; seq -f 'words[%%g] = 1;' 17000; echo '}'; } >library.h");
    const char *const output =
        assert_shell(1, "checked, 1 fault(s)",
                     "POCL_CACHE_DIR=$PWD/pocl slm check -- \"$SLM_BUILD/tests/kernel_runner\" main.cl third -I.");
    assert_contains(output, "out: 5 6 7 8");
    assert_null(strstr(output, "matches nothing"));
    assert_string_equal(assert_shell(0, "",
                                     "find pocl -name program.bc | xargs cat | "
                                     "grep -aoE 'slm__entry_(first|second|third|fourth|fifth)' | sort -u"),
                        "slm__entry_third\n");
}

#define WRITE_PROGRAM " --skip-kernel write_unchecked --json r.json -- \"$SLM_BUILD/tests/buffer_write_program\""
#define LIST_NOTICES \
    QUERY("r.json", "[(k[\"name\"], n[\"offset\"], n[\"launches\"]) for k in d[\"kernels\"] for n in k[\"notices\"]]")

// Nine of the program's ten methods leave byte 1152 uninitialized; an unchecked kernel may have written it.
TEST(test_uninitialized_global_read_is_a_notice)
{
    assert_shell(0, "writes.cl:3: notice: uninitialized read: load by group 1, work-item 63, at offset 1152",
                 "slm check" WRITE_PROGRAM);
    assert_shell(0, "[('read_past_end', 1152, 9)]", LIST_NOTICES);
    assert_shell(0, "not looked for: uninitialized global memory",
                 "slm check --disable global_uninitialized" WRITE_PROGRAM);
    assert_shell(0, "[]", LIST_NOTICES);
}

TEST(test_global_races_have_groups_and_call_chains)
{
    write_text_file("calls.cl", "#line 1 \"calls.cl\"\n"
                                "void store(global int *word) { *word = get_global_id(0); }\n"
                                "void forward(global int *word) { store(word); }\n"
                                "kernel void k(global int *out, global int *in) {\n"
                                "    if (get_local_id(0) == 0 && get_group_id(0) < 2) store(out);\n"
                                "    if (get_local_id(0) < 2) forward(out + 1 + get_group_id(0));\n"
                                "}\n");
#define CHECK_CALLS(options) "slm check " options " -- \"$SLM_BUILD/tests/kernel_runner\" calls.cl k"
    assert_contains(assert_shell(1, "2 fault(s)", CHECK_CALLS("--json r.json --generate-suppressions s.txt")),
                    "; in a function called from calls.cl:2, called from calls.cl:5");
    assert_shell(0, "[([4], True), ([5, 2], False)]",
                 QUERY("r.json",
                       "sorted(([c[\"line\"] for c in f[\"calls\"]], f[\"group\"] != f[\"other\"][\"group\"]) "
                       "for f in d[\"kernels\"][0][\"faults\"])"));
    assert_shell(0, "allowed", CHECK_CALLS("--suppressions s.txt"));
    assert_shell(0, "not looked for: data races on global memory, ",
                 CHECK_CALLS("--disable access_flags,global_races"));
}

TEST(test_invalid_input_is_rejected_before_exec)
{
    const char *const invalid_options[][2] = {
        {"--launch-count 0", "from 1 to"},
        {"--kernel ''", "invalid kernel pattern"},
        {"--sarif r --json ./r", "the same file"},
        {"--suppressions r --sarif r", "the same file"},
        {"--disable global_races,bounds", "unknown check 'bounds'"},
        {"--suppressions missing", "missing"},
        {"--generate-suppressions no/directory", "no/directory"},
    };
    assert_shell_cases(2, invalid_options, "slm check %s -- touch ran");
    const char *const invalid_files[][2] = {
        {"printf '\\nraces k variable v'", "s.txt:2: unknown kind 'races'; expected one of outside, "},
        {"echo race k", "s.txt:1: expected 'KIND KERNEL line TEXT'"},
        {"echo race k line", "s.txt:1: expected"},
        {"echo race k variable a b", "s.txt:1: expected"},
        {"printf 'r\\0a\\0'", "UTF-8"},
        {"yes race k variable v | head -5000", "exceed 4096 entries"},
    };
    assert_shell_cases(2, invalid_files, "%s >s.txt; slm check --suppressions s.txt -- touch ran");
    assert_shell(1, "", "test -e ran");
}

int main(void)
{
    // The layer may be built with sanitizers, and the program exits without releasing its OpenCL objects.
    setenv("LSAN_OPTIONS", "detect_leaks=0", true);
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
