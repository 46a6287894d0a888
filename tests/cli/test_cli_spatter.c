// Tests `slm spatter` and its output formats.
#include <jansson.h>

#include "support.h"

#define SPATTER "slm spatter -r 2 "
#define SVG_TEXT "xmllint --nonet --xpath 'string(/)' "

static void save_suite(void)
{
    write_text_file(
        "five.json",
        "[{\"pattern\": [3, 0, 3, 9], \"delta\": 1, \"count\": 1e3, \"unknown\": {}},\r\n"
        " {\"Kernel\": \"Scatter\", \"pattern\": \"MS1:8:2,3:20\", \"delta\": 0, \"wrap\": 3},\r\n"
        " {\"kernel\": \"GS\", \"pattern-gather\": \"UNIFORM:5:2:NR\", \"pattern-scatter\": \"LAPLACIAN:2:1:9\"},\r\n"
        " {\"kernel\": \"multigather\", \"pattern\": \"UNIFORM:8:3\", \"pattern-gather\": [7, 1], \"wrap\": 9999},\r\n"
        " {\"kernel\": \"multiscatter\", \"pattern\": \"UNIFORM:8:3\", \"pattern-scatter\": \"UNIFORM:9:1\", "
        "\"pattern-size\": 3}]");
}

TEST(test_byte_counts_match_spatter)
{
    skip_unless_thorough();
    save_suite();
    const char *const option_sets[] = {"", "--strategy tiles --slm", "--slm", "--strategy tiles"};
    for (size_t i = 0; i < (is_thorough() ? COUNT_OF(option_sets) : 2); i++)
        assert_shell(0, "config bytes 0 32000 1 131072 2 163840 3 32768 4 49152 ",
                     SPATTER "-v0 -l 2048 -f five.json %s >table && awk '{ printf \"%%s %%s \", $1, $2 }' table",
                     option_sets[i]);
    assert_shell(0, "config         bytes          time(s)        bw(MB/s)       \n0              120000 ",
                 SPATTER "-pUNIFORM:5000:1 -l3 -kScatter");
    assert_shell(0, "--backend has no meaning here", SPATTER "-b openmp -t 4 -s 7 --dense-buffers -p 1,2");
    assert_shell(0, "--pattern-gather", "slm spatter -h");
}

// The JSON file is large enough to select the direct array parser, which is never used for piped input.
TEST(test_long_patterns_are_parsed)
{
    assert_shell(
        0, "",
        "list=$(seq 0 19999 | awk '{ print $1 * 7919 %% 20000 }' | paste -sd, | sed 's/00,/00,\\n\\t/g'); "
        "for kernel in gather scatter gs multigather multiscatter; do echo \"{'kernel': '$kernel', 'count': 3, "
        "'name': 'pattern [1]', 'pattern': [$list], 'pattern-gather': [$list], 'pattern-scatter': [ $list ]},\"; "
        "done | tr \\' '\"' | sed '1s/^/[/; $s/,$/]/' >long.json");
#define FILTER_JSON " --json | grep -E '\"(name|bytes|verified|indices_hash)\"' | tail -n 20"
    assert_shell(0, "\"bytes\": 960000", SPATTER "-f - <long.json" FILTER_JSON " | tee piped");
    assert_shell(0, "pattern [1]",
                 SPATTER "-pFILE=long.json --strategy tiles" FILTER_JSON " | cmp - piped && cat piped");
    assert_shell(2, "config 0, key 'pattern': invalid JSON",
                 "sed '2s/,/,,/' long.json >bad.json; " SPATTER "-f bad.json");
    assert_shell(2, "element 1: -7919 is not", "sed '1s/7919/-&/' long.json >bad.json; " SPATTER "-f bad.json");
}

TEST(test_atomic_writes_apply_only_to_sparse_destinations)
{
    skip_unless_installed("oclgrind");
#define EXCHANGES(flags)                                                                              \
    "env -u SLM_DEVICE oclgrind --inst-counts slm spatter -r 1 -l 100 -p 0,1,1 " flags " >counts && " \
    "awk '/for kernel .pattern/ { runs++ } /atom.*xchg/ { calls += $1 } END { print calls / runs \" calls\" }' counts"
    assert_string_equal(assert_shell(0, "", EXCHANGES("-k scatter --atomic-writes 1")), "300 calls\n");
    assert_string_equal(assert_shell(0, "", EXCHANGES("-k gather --atomic-writes")), "0 calls\n");
}

TEST(test_boundary_and_compress_reduce_index_range)
{
    assert_shell(2, "too large", SPATTER "--slm -p 0,400000000");
    assert_shell(0, "16384", SPATTER "--slm -p 0,400000000 -e 7");
    assert_shell(0, "16384", SPATTER "--slm -p 0,400000000 -c");
}

TEST(test_oversized_config_does_not_abort_suite)
{
    write_text_file("large.json",
                    "[{\"pattern\": [0], \"delta\": 1000000, \"count\": 1000000000}, {\"pattern\": [0, 1]}]");
    assert_contains(assert_shell(2, "config 0 is too large", SPATTER "-f large.json"), "\n1              16384");
}

TEST(test_results_are_checked)
{
    assert_shell(1, "which the pattern never stores there",
                 "FAULT_FIND='OPAQUE_OFFSET(SRC, j)' FAULT_REPLACE=0 " FAULTY SPATTER "-p 0,5");
    assert_shell(1, "was not written",
                 "FAULT_FIND='MIN(first + job.partition_size, job.count)' FAULT_REPLACE='first + 1' " FAULTY SPATTER
                 "-k scatter -p 0,5");
}

// Oclgrind counts instructions after optimization, which could eliminate all but the last few of the 1000 iterations.
TEST(test_loads_and_stores_are_not_eliminated)
{
    skip_unless_installed("oclgrind");
    static const char *const rows[][3] = {{"-k gather -p 0,1,1,2 -d 1", "load global", "store local"},
                                          {"-k gather -p 0,1,1,2 -d 4", "load global", "store local"},
                                          {"-k scatter -p 1,0,2,1 -d 1", "load global", "store global"},
                                          {"-k scatter -p 0,1,1,2 -d 0", "load global", "store global"},
                                          {"-k scatter -p 0,1,1,2 -d 0 --slm", "load local", "store local"}};
    for (size_t i = 0; i < 4 * COUNT_OF(rows); i++) {
        const char *byte_count_text = assert_shell(
            0, "",
            "env -u SLM_DEVICE oclgrind --inst-counts slm spatter -r 1 -l 1000 %s --strategy %s >counts && "
            "awk '/for kernel/ { ours = /pattern/; runs += ours } ours && /%s/ { gsub(/[(,]/, \"\"); bytes += $5 } END "
            "{ print bytes / runs }' counts",
            rows[i / 4][0], i / 2 % 2 ? "tiles" : "registers", rows[i / 4][1 + i % 2]);
        // A byte count above 32000 comes from the work-groups' initial loads and final stores.
        assert_in_range(atol(byte_count_text), 32000, 50000);
    }
}

TEST(test_invalid_input_reports_location)
{
    static const char *const rows[][2] = {
        {"[{\"pattern\": [0]},\n {\"pattern\": [0, 1,]}]", "bad.json:2:20, config 1, key 'pattern': invalid JSON"},
        {"[{\"pattern\": [0], \"count\": 99999999999999999999}]", "config 0, key 'count': invalid JSON: too big"},
        {"[{\"pattern\": [0]}, {\"name\": \"b\", \"pattern\": \"UNIFORM:8:x\"}]",
         "config 1 ('b'), key 'pattern': character 11"},
        {"[{\"pattern\": [0, -1]}]", "key 'pattern': element 1: -1 is not an integer"},
        {"[{\"pattern\": [0], \"delta\": 1.5}]", "key 'delta': 1.5 is not an integer"},
        {"[{\"pattern\": [0], \"count\": 0}]", "key 'count': 0 is not"},
        {"[{\"pattern\": \"UNIFORM:999:1\", \"count\": 9e15}]", "overflow"},
        {"[{\"pattern\": []}]", "0 indices"},
        {"[{\"kernel\": \"copy\"}]", "key 'kernel': \"copy\" is not gather"},
        {"[{\"kernel\": \"gs\", \"pattern-gather\": [1]}]", "key 'pattern-scatter': missing, but required"},
        {"[{\"kernel\": \"gs\", \"pattern-gather\": [1], \"pattern-scatter\": [1, 2]}]", "the pattern has 2 indices"},
        {"[{\"kernel\": \"multigather\", \"pattern\": [1], \"pattern-gather\": [1]}]", "has only 1 indices"},
        {"[{\"pattern\": [1], \"pattern-size\": 2}]", "fewer than the pattern-size"},
        {"[7]", "7 is not an object"},
        {"{}", "is not a suite"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        write_text_file("bad.json", rows[i][0]);
        assert_shell(2, rows[i][1], "OCL_ICD_VENDORS=/nonexistent slm spatter -f bad.json");
    }
    assert_shell(2, "--count is '-1'", "slm spatter -p 1 -l -1");
    assert_shell(2, "required", "slm spatter");
    assert_shell(2, "only one of", "slm spatter -p 1 --json --csv");
    assert_shell(2, "gnuplot-nox", "slm=$(command -v slm); PATH=/nonexistent $slm spatter -p 1 --plot a.svg");
}

TEST(test_bom_and_utf16_suites_are_parsed)
{
    save_suite();
    assert_shell(0, "\n4 ",
                 "(printf '\\357\\273\\277'; cat five.json) >'with mark.json' && " SPATTER
                 "-l 2048 -f 'with mark.json'");
    assert_shell(0, "\n4 ", "iconv -t UTF-16 five.json | " SPATTER "-l 2048 -f -");
}

TEST(test_config_name_is_escaped)
{
    const char *const name = "=a,\"b\" ''c' `touch d` <e>&#xZ; &amp; f[g[i]]>0 5%s x_y \\n \\U+41 @z \u00e9\\";
    setenv("NAME", name, 1);
    json_t *run = json_loads(assert_shell(0, "", SPATTER "-p 1 -n \"$NAME\" --json --plot 'a plot.svg'"), 0, nullptr);
    const char *saved = nullptr, *driver = nullptr;
    assert_int_equal(
        json_unpack(run, "{s:{s:s}, s:[{s:[{s:s}]}]}", "device", "driver", &driver, "suites", "rows", "name", &saved),
        0);
    assert_string_equal(saved, name);
    json_decref(run);
    assert_shell(0, name, "test ! -e d && " SVG_TEXT "'a plot.svg'");
    assert_contains(assert_shell(0, "version,device,platform,driver,suite,name,seconds,mb_per_s",
                                 SPATTER "-p 1 -n \"$NAME\" --csv"),
                    ",\"spatter\",\"'=a,\"\"b\"\" ''c' ");

    // U+FFFF, U+FFFE and U+001B are invalid in XML, even when escaped.
    write_text_file("odd.json", "[{\"name\": \"a\\uffff\\ufffeb\\u001bc\\nd\", \"pattern\": [1]}]");
    assert_shell(0, "0: a\uFFFD\uFFFDb c d", SPATTER "-f odd.json --plot odd.svg && " SVG_TEXT "odd.svg");
}

TEST(test_last_pattern_or_delta_option_takes_precedence)
{
    skip_unless_thorough();
    write_text_file("keys.json", "[{\"pattern\": \"UNIFORM:4:1:NR\", \"delta\": 3}]");
    write_text_file("no delta.json", "[{\"pattern\": \"UNIFORM:4:1:NR\"}]");
    static const char *const rows[][2] = {
        {"-pUNIFORM:4:1:NR -d3", "source delta 3,"},
        {"-d3 -pUNIFORM:4:1:NR", "source delta 4,"},
        {"-d9 -pUNIFORM:4:1:NR -d3", "source delta 3,"},
        {"-d3 -pUNIFORM:4:1", "source delta 3,"},
        {"-pLAPLACIAN:1:1:9 -d3", "source delta 3,"},
        {"-kgs -gUNIFORM:4:1:NR -x3 -y3 -uUNIFORM:4:1:NR", "source delta 3, destination delta 4\n"},
        {"-f keys.json", "source delta 4,"},
        {"-f 'no delta.json' -d3", "source delta 4,"},
    };
    assert_shell_cases(0, rows, SPATTER "-v2 %s");
}

TEST(test_ignored_settings_are_reported_once)
{
    write_text_file("typo.json", "[{\"pattern\": [0, 4, 9], \"cuont\": 2000000, \"seed\": 1, \"Wrap\": 1},"
                                 " {\"pattern\": \"MS1:3:2,1:4\", \"cuont\": 5, \"nruns\": 1}]");
    assert_shell(0, "\n0              24576 ", SPATTER "-f typo.json 2>notices");
    assert_string_equal(assert_shell(0, "", "sed 's/^slm: notice: //' notices"),
                        "key 'cuont' is unknown, and is ignored\n"
                        "key 'seed' is not applicable, and is ignored\n"
                        "the flag sets 'nruns' where a config lacks it; with -f, Spatter ignores it\n"
                        "key 'nruns' in a config overrides the flag\n"
                        "'MS1:3:2,1:4' ignores its last 1 gap(s), as Spatter does: locations must be ascending and "
                        "less than the length\n");
    assert_null(strstr(assert_shell(0, "", SPATTER "-p 0,4,9"), "notice"));
}

TEST(test_two_ranks_report_totals)
{
#define RANK "$SLM_BUILD/slm-mpi spatter -v0 -p 0,5"
    assert_shell(0, "2 lines: 16384 32768 2.0\n",
                 MPIRUN "-n 2 " RANK
                        " >ranks && awk 'END { printf \"%%d lines: %%d %%d %%.1f\\n\", NR, $2, $3, $6 / $5 }' ranks");
    // Avoids mpirun's `:` syntax, with which Debian 13's mpirun crashes.
    assert_shell(1, "another rank failed",
                 MPIRUN "-n 2 sh -c 'mkdir first || export FAULT_FIND=\"OPAQUE_OFFSET(SRC, j)\" "
                        "FAULT_REPLACE=0 " FAULTY "; exec " RANK "'");
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
