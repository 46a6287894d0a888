// Tests the file subcommands: reshuffle, transpose, permute, gather and scatter.
#include "verify/gold/random.h"
#include "verify/gold/reshuffle.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <signal.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "support.h"

#define GATHER "slm reshuffle gather --type u8 --lanes 4 --stride 3 "

static int reset_test_files(void **state)
{
    assert_shell(0, "", "find . -mindepth 1 -delete; printf abcdefghijkl >in; printf old >out");
    return 0;
}

static void assert_files_unchanged(void)
{
    assert_string_equal(assert_shell(0, "", "ls -A; cat in out"), "in\nout\nabcdefghijklold");
}

TEST(test_files_and_pipes_are_supported, reset_test_files)
{
    assert_shell(0, "adgjbehkcfil", GATHER "in 'my file' && cat 'my file'");
    assert_shell(0, "aeibfjcgkdhl", "cat in | slm reshuffle SCATTER --type=Int8 --lanes 4 --stride 3 - -");
    assert_shell(0, "a-g-b-h-c-i-", GATHER "--mask 0b0101 --fill 45 --strategy tiles in -");
    assert_shell(0, "adgjbehkcfil", "mkfifo pipe; cat pipe & " GATHER "in pipe && wait && test -p pipe");
    assert_shell(0, "", ": >empty; " GATHER "empty out && cmp empty out");
}

TEST(test_in_place_output_preserves_symlinks_and_mode, reset_test_files)
{
    assert_shell(0, "640 adgjbehkcfil", "chmod 640 in; " GATHER "in in && echo $(stat -c %%a in) $(cat in)");
    assert_shell(0, "ajhfdbkigecl", "mkdir d; ln -s ../out d/link; " GATHER "in d/link && test -L d/link && cat out");
    assert_shell(0, "ajhfdbkigecl", "ln -s new dangling; " GATHER "in dangling && test -L dangling && cat new");
}

TEST(test_fill_is_parsed_as_element_type, reset_test_files)
{
    const char *const fills[][2] = {
        {"float", " 00 00 80 bf"},
        {"half", " 00 bc 00 bc"},
        {"uint", " ff ff ff ff"},
        {"f16 --fill 0.1", " 66 2e 66 2e"},
        {"short --fill -32768", " 00 80 00 80"},
        {"int --fill 0x80000001", " 01 00 00 80"},
        {"f32 --fill inf", " 00 00 80 7f"},
        {"bf16", " 80 bf 80 bf"},
        {"bf16 --fill 0.1", " cd 3d cd 3d"},
        {"complex64 --offset 4 --fill 2", " 00 00 00 40 00 00 00 00"},
    };
    assert_shell_cases(0, fills, "slm reshuffle gather --lanes 1 --stride 1 --mask 0 --type %s in - | od -An -tx1");
}

TEST(test_multi_batch_file_matches_gold, reset_test_files)
{
    const gold_shape shapes[] = {{true, 8, 7, 5, ~0x35ULL, 9}, {false, 8, 3, 140000}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const gold_shape *shape = &shapes[i];
        const size_t chunks = MIB(20) / gold_get_chunk_bytes(shape), bytes = chunks * gold_get_chunk_bytes(shape);
        char *in = malloc(bytes), *gold = malloc(bytes);
        gold_fill_random(&(gold_random){i}, in, bytes);
        gold_reshuffle(shape, gold, in, chunks);
        write_file("in", in, bytes);
        write_file("gold", gold, bytes);
        assert_shell(
            0, "", "slm reshuffle %s --type long --lanes %zu --stride %zu --mask %llu --fill 9 in in && cmp in gold",
            shape->scatter ? "scatter" : "gather", shape->lanes, shape->stride, ~(unsigned long long)shape->skip_lanes);
        free(in);
        free(gold);
    }
}

// Pipes `bytes` bytes into the command, and returns its peak RSS in KiB while it waits for more input.
static size_t measure_peak_rss_kib(size_t bytes)
{
    return strtoul(assert_shell(0, "",
                                "rm -f pipe; mkfifo pipe; " GATHER
                                "pipe /dev/null & exec 3>pipe; head -c %zu /dev/zero >&3;"
                                "awk '/VmHWM/ { print $2 }' /proc/$!/status; exec 3>&-; wait $!",
                                bytes),
                   nullptr, 10);
}

TEST(test_peak_memory_is_independent_of_file_size, reset_test_files)
{
    if (SANITIZED)
        skip();
    assert_shell(0, "", GATHER "in out");
    const size_t baseline_kib = measure_peak_rss_kib(1200000);
    assert_in_range(measure_peak_rss_kib(1200000000), baseline_kib / 2, baseline_kib + 64 * 1024UL);
}

TEST(test_invalid_input_leaves_files_unchanged, reset_test_files)
{
    const char *const invalid_cases[][2] = {
        {GATHER "--type quad in out", "unknown type 'quad'"},
        {GATHER "--lanes 0 in out", "--lanes is '0'"},
        {GATHER "--lanes 65 in out", "from 1 to 64"},
        {GATHER "--stride 0 in out", "--stride is '0'"},
        {GATHER "--stride -3 in out", "--stride is '-3'"},
        {GATHER "--stride 99999999999999999999 in out", "must be an integer"},
        {GATHER "--stride 9999999999999999999 in out", "overflow"},
        {GATHER "--mask 0b12 in out", "--mask is '0b12'"},
        {GATHER "--fill 256 in out", "not a value of type uchar"},
        {GATHER "--type half --fill 70000 in out", "not a value of type half"},
        {GATHER "--lanes 5 in out", "12 bytes, which is not a whole number of chunks of 5 x 3 uint8 (15 bytes each)"},
        {"printf abcdefghijklm | " GATHER "- out", "1 are left over"},
        {GATHER "--device nonesuch in out", "no device matches 'nonesuch'"},
        {GATHER "absent out", "cannot read 'absent': No such file"},
        {GATHER ". out", "Is a directory"},
        {GATHER "in absent/out", "'absent/out': No such file"},
        {GATHER "in .", "Is a directory"},
        {GATHER "in - >>in", "the output '-' is a descriptor for the input 'in'"},
        {GATHER "in /dev/fd/3 3>>in", "is a descriptor for the input"},
        {GATHER "in /dev/fd/3 3<out", "Bad file descriptor"},
        {GATHER "in /dev/fd/3 3>&-", "Bad file descriptor"},
        {GATHER "in ./out >>out", "both an output and standard output"},
        {"slm verify --junit out >>out", "both an output and standard output"},
        {"slm verify --json --junit /dev/fd/1", "only one of"},
        {"slm bench launch --json --plot ./out >>out", "both an output and standard output"},
        {"slm spatter -p 1,2 --csv --plot /proc/self/fd/1", "only one of"},
        {GATHER "in /dev/full", "No space left on device"},
        {GATHER "in", "IN and OUT are required"},
        {"slm reshuffle gather --lanes 4 --stride 3 in out", "--type is required"},
        {"slm reshuffle sideways in out", "gather or scatter"},
    };
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++) {
        assert_shell(2, invalid_cases[i][1], "%s", invalid_cases[i][0]);
        assert_files_unchanged();
    }
    assert_shell(3, "no OpenCL platform", "OCL_ICD_VENDORS=/nonexistent " GATHER "in out");
    assert_shell(3, "CL_OUT_OF_RESOURCES",
                 FAULTY "FAULT_LAUNCH=refuse FAULT_GROUP_SIZE=1 " GATHER "--strategy registers in out");
    assert_files_unchanged();
}

TEST(test_transpose_command, reset_test_files)
{
    assert_shell(0, "adbecfgjhkil", "slm transpose --type u8 --rows 2 --cols 3 in -");
    assert_shell(0, "abcghidefjkl", "slm transpose --elem-bytes 3 --rows 2 --cols 2 in in && cat in");
    reset_test_files(state);
    assert_shell(2, "not a whole number of 5 x 2 matrices", "slm transpose --type u8 --rows 5 --cols 2 in out");
    assert_shell(2, "overflow", "slm transpose --type u64 --rows 9999999999 --cols 9999999999 in out");
    assert_shell(2, "--type has 1 bytes, but --elem-bytes is 2",
                 "slm transpose --type u8 --elem-bytes 2 --rows 2 --cols 3 in out");
    assert_shell(2, "--rows and --cols are required", "slm transpose --type u8 --rows 2 in out");
    assert_files_unchanged();
}

#define INDICES "printf '\\3\\0\\0\\0\\0\\0\\0\\0\\1\\0\\0\\0' | "

TEST(test_gather_and_scatter_commands, reset_test_files)
{
    assert_shell(0, "jklabcdef", INDICES "slm gather --index-type u32 --elem-bytes 3 --indices - in -");
    assert_shell(0, "efghijkl....abcd",
                 INDICES "slm scatter --index-type u32 --type f32 --count 4 --indices - in - | tr '\\0' .");
    assert_shell(2, "index 3 at position 0 of '-' is out of range: the table has 3",
                 INDICES "slm gather --index-type u32 --type u32 --indices - in out");
    assert_shell(2, "index -1 at position 1000000",
                 "(head -c 4000000 /dev/zero; printf '\\377\\377\\377\\377') | "
                 "slm gather --type u8 --index-type i32 --indices - in out");
    assert_shell(2, "'in' is longer than the 3 bytes of data that the shape (3,) for 3 indices requires",
                 INDICES "slm scatter --index-type u32 --type u8 --count 9 --indices - in out");
    assert_shell(2, "not a whole number of indices",
                 INDICES "slm gather --type u8 --index-type u64 --indices - in out");
    assert_shell(2, "either --count or --into", "slm scatter --index-type u32 --type u8 --indices in in out");
    assert_shell(2, "for raw indices, --index-type is required",
                 "head -c 16 /dev/zero | slm gather --type u8 --indices - in out");
    assert_shell(2, "has 'abcdefghijkl', which is not an integer",
                 "slm scatter --type u8 --count 9 --indices in in out");
    assert_shell(2, "only one input", "slm gather --index-type u32 --type u8 --indices - - out");
    assert_files_unchanged();
    assert_shell(0, "d.b",
                 "printf '\\1\\0\\1' >mask; " INDICES
                 "slm gather --index-type u32 --type u8 --mask mask --indices - in - | tr '\\0' .");
    assert_shell(0, "adcoefghijkl",
                 INDICES "slm scatter --index-type u32 --type u8 --mask mask --into in --indices - out in && cat in");
    assert_shell(0, "z",
                 "printf '\\0\\0\\60\\0' >far; (head -c 3145728 /dev/zero; printf z) | slm gather --index-type u32 "
                 "--type u8 --indices far - -");
}

TEST(test_failed_write_leaves_files_unchanged, reset_test_files)
{
    assert_shell(2, "to 'out': File too large", "head -c 24000000 /dev/zero | (ulimit -f 20000; " GATHER "- out)");
    assert_shell(2, "to 'out': File too large", "truncate -s 24000000 zeros; (ulimit -f 20000; " GATHER "zeros out)");
    assert_shell(2, "No space left on device", "rm zeros; " GATHER "in /dev/full");
    assert_shell(0, "Broken pipe\nstatus 2",
                 "{ head -c 24000000 /dev/zero | " GATHER "- -; echo status $? >&2; } | true");
    assert_files_unchanged();
}

// Sends `signal_number` while the command is writing, and returns the directory listing from just before the signal.
static const char *send_signal_during_write(int signal_number, const char *environment)
{
    // --default-signal is needed because a shell starts background jobs with SIGINT ignored.
    return assert_shell(128 + signal_number, "",
                        "mkfifo pipe; env --default-signal %s " GATHER
                        "pipe out & exec 3>pipe; rm pipe; head -c 12000000 /dev/zero >&3;"
                        "ls -A && kill -%d $! && wait $!",
                        environment, signal_number);
}

TEST(test_signal_leaves_no_temporary_file, reset_test_files)
{
    const int probe = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (probe < 0 || access("/proc/self/fd", F_OK) != 0)
        skip();
    close(probe);
    const int signal_numbers[] = {SIGINT, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(signal_numbers); i++) {
        assert_null(strstr(send_signal_during_write(signal_numbers[i], ""), ".slm-"));
        assert_files_unchanged();
    }
}

#define WITHOUT_TMPFILE FAULTY "FAULT_NO_TMPFILE=1"

TEST(test_output_is_atomic_without_o_tmpfile, reset_test_files)
{
    assert_contains(send_signal_during_write(SIGTERM, WITHOUT_TMPFILE), ".slm-");
    assert_shell(2, "left over", "printf abc | " WITHOUT_TMPFILE " " GATHER "- out");
    assert_files_unchanged();
    assert_shell(0, "640 adgjbehkcfil",
                 "umask 027; " WITHOUT_TMPFILE " " GATHER "in new; echo $(stat -c %%a new) $(cat new)");
}

#define ACCESS_ACL "system.posix_acl_access"
#define UNNAMED_ENTRY(tag, permissions) {tag, permissions, ACL_UNDEFINED_ID}

// The value of an ACL attribute. Unused entries have the tag 0.
typedef struct {
    uint32_t version;
    struct posix_acl_xattr_entry entries[8];
} acl_value;

// The ACL mask appears as the group bits of the mode, although the owning group has no access.
static const acl_value shared_acl = {POSIX_ACL_XATTR_VERSION,
                                     {UNNAMED_ENTRY(ACL_USER_OBJ, 6),
                                      {ACL_USER, 6, 1234},
                                      UNNAMED_ENTRY(ACL_GROUP_OBJ, 0),
                                      UNNAMED_ENTRY(ACL_MASK, 6),
                                      UNNAMED_ENTRY(ACL_OTHER, 0)}};

static void set_attribute_or_skip(const char *path, const char *name, const void *value, size_t bytes)
{
    const int result = setxattr(path, name, value, bytes, 0);
    if (result != 0 && errno == ENOTSUP)
        skip();
    assert_int_equal(result, 0);
}

static void set_acl_or_skip(const char *path, const char *name, const acl_value *acl)
{
    size_t entry_count = 0;
    while (acl->entries[entry_count].e_tag)
        entry_count++;
    set_attribute_or_skip(path, name, acl, sizeof acl->version + entry_count * sizeof *acl->entries);
}

static void assert_acl_equal(const char *path, const acl_value *expected)
{
    acl_value actual = {};
    assert_true(getxattr(path, ACCESS_ACL, &actual, sizeof actual) > 0);
    assert_memory_equal(&actual, expected, sizeof actual);
}

TEST(test_replacement_preserves_acl_and_extended_attributes, reset_test_files)
{
    set_acl_or_skip("out", ACCESS_ACL, &shared_acl);
    set_attribute_or_skip("out", "user.origin", "a\0b", 3);
    set_attribute_or_skip("out", "user.empty", "", 0);
    const char *const environments[] = {"", WITHOUT_TMPFILE};
    for (size_t i = 0; i < COUNT_OF(environments); i++) {
        assert_shell(0, "adgjbehkcfil", "printf old >out; %s " GATHER "in out && cat out", environments[i]);
        assert_acl_equal("out", &shared_acl);
        char value[8];
        assert_int_equal(getxattr("out", "user.origin", value, sizeof value), 3);
        assert_memory_equal(value, "a\0b", 3);
        assert_int_equal(getxattr("out", "user.empty", value, sizeof value), 0);
    }
}

TEST(test_default_acl_applies_only_to_new_files, reset_test_files)
{
    assert_shell(0, "", "mkdir shared; printf old >shared/private; chmod 640 shared/private");
    set_acl_or_skip("shared", "system.posix_acl_default", &shared_acl);
    assert_shell(0, "640", GATHER "in shared/private && " GATHER "in shared/new && stat -c %%a shared/private");
    assert_int_equal(getxattr("shared/private", ACCESS_ACL, nullptr, 0), -1);
    assert_int_equal(errno, ENODATA);
    assert_acl_equal("shared/new", &shared_acl);
}

// Without CAP_CHOWN, root can change a file's group only to a group of which it is a member.
#define WITHOUT_CHOWN "setpriv --bounding-set -chown --inh-caps -chown --groups 3000 "

TEST(test_new_owner_or_group_gains_no_access, reset_test_files)
{
    if (geteuid() != 0 || getegid() != 0)
        skip();
    skip_unless_installed("setpriv");
    const char *const cases[][3] = {
        {"2000:3000", "660", "0:3000 660"},
        {"2000:4000", "664", "0:0 644"},
        {"2000:4000", "606", "0:0 600"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_shell(0, cases[i][2],
                     "chown %s out; chmod %s out; " WITHOUT_CHOWN GATHER "in out && stat -c '%%u:%%g %%a' out",
                     cases[i][0], cases[i][1]);
    acl_value group_readable = shared_acl;
    group_readable.entries[2].e_perm = ACL_READ;
    set_acl_or_skip("out", ACCESS_ACL, &group_readable);
    assert_shell(0, "", "chown 2000:4000 out; " WITHOUT_CHOWN GATHER "in out");
    const acl_value expected = {POSIX_ACL_XATTR_VERSION,
                                {UNNAMED_ENTRY(ACL_USER_OBJ, 6),
                                 {ACL_USER, 6, 1234},
                                 {ACL_USER, 6, 2000},
                                 UNNAMED_ENTRY(ACL_GROUP_OBJ, 0),
                                 {ACL_GROUP, ACL_READ, 4000},
                                 UNNAMED_ENTRY(ACL_MASK, 6),
                                 UNNAMED_ENTRY(ACL_OTHER, 0)}};
    assert_acl_equal("out", &expected);
}

TEST(test_replacing_an_input_never_drops_its_header, reset_test_files)
{
    const char *const commands[] = {
        "slm permute --type u8 --offset 4 in in",
        "slm permute --type u8 --offset 4 --raw - ./in <in",
        "{ head -c 4 >/dev/null; slm permute --type u8 - in; } <in",
        "slm transpose --type u8 --rows 2 --cols 2 --offset 4 in in",
        "slm reshuffle gather --type u8 --lanes 4 --stride 2 --offset 4 in in",
        "head -c 1 /dev/zero | slm gather --type u8 --index-type u8 --indices - --offset 4 in in",
        "head -c 8 /dev/zero | slm scatter --type u8 --index-type u8 --indices - --count 1 --offset 4 in in",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_shell(2, "has 4 bytes of header before its array, which would be lost", "%s", commands[i]);
        assert_files_unchanged();
    }
}

// `ulimit -f` protects the disk: without the free-space check, each command would fail with a different message.
TEST(test_output_exceeding_free_space_is_rejected_early, reset_test_files)
{
#define PERMUTE_PETABYTE "slm permute --type u8 --shape 1000000000,1000000 "
    const char *const cases[][2] = {
        {PERMUTE_PETABYTE "--axes 1,0 /dev/zero out", "1000000000000000 bytes to 'out': No space left"},
        {PERMUTE_PETABYTE "/dev/zero new.npy", "1000000000000128 bytes to 'new.npy': No space left"},
        {PERMUTE_PETABYTE "/dev/zero - >>out", "1000000000000000 bytes to '-': No space left"},
        {"env TMPDIR=. " PERMUTE_PETABYTE "--slice 0 /dev/zero out", "to '.': No space left on device; set TMPDIR"},
        {"slm permute --type u8 --shape 30000000 /dev/zero out", "30000000 bytes to 'out': File too large"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_shell(2, cases[i][1], "ulimit -f 20000; timeout 60 %s", cases[i][0]);
        assert_files_unchanged();
    }
    assert_shell(2, "1152921504606846976 bytes to 'out': No space left",
                 "truncate -s 1T indices; truncate -s 1M table; ulimit -f 20000;"
                 "timeout 60 slm gather --elem-bytes 1048576 --index-type u8 --indices indices table out");
}

TEST(test_descriptor_output_is_written_in_place, reset_test_files)
{
    const char *const outputs[] = {"/dev/fd/3 3>>out", "/proc/self/fd/3 3>>out", "/dev/stderr 2>>out",
                                   "link 3>>out",      "fds/3 3>>out",           "/proc/$$/fd/4"};
    assert_shell(0, "", "ln -s /dev/fd/3 link; ln -s /dev/fd fds");
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        assert_shell(0, "oldadgjbehkcfilend",
                     "printf old >out; exec 4>>out; " GATHER "in %s && printf end >&4 && cat out", outputs[i]);
    assert_shell(0, "1adgjbehkcfil2", "{ printf 1 >&3; " GATHER "in /dev/fd/3; printf 2 >&3; } 3>out; cat out");
}

TEST(test_file_header_is_not_parsed_as_data, reset_test_files)
{
    // The 12-byte size of both files is a multiple of the chunk, element and index sizes.
    write_file("npy", "\x93NUMPY\1\0\2\0{\n", 12);
    write_file("wav", "RIFF\4\0\0\0WAVE", 12);
    write_file("zeros", (char[48]){}, 48);
    const char *const commands[] = {
        GATHER "$f out",
        "(head -c 3 $f; tail -c +4 $f) | " GATHER "- out",
        "slm transpose --type u8 --rows 5 --cols 5 $f out",
        "slm gather --index-type u32 --type u8 --indices zeros $f out",
        "cat $f | slm gather --index-type u32 --type u8 --indices - in out",
        "slm scatter --index-type u32 --type u8 --indices zeros --mask $f --count 1 in out",
        "slm scatter --index-type u32 --type u8 --indices zeros --into $f in out",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_shell(2, "cannot read the .npy file", "f=npy; %s", commands[i]);
        assert_shell(2, "is a WAV file", "f=wav; %s", commands[i]);
    }
    assert_string_equal(assert_shell(0, "", "cat out"), "old");
    assert_shell(0, "", "cat wav | slm transpose --raw --type u8 --rows 1 --cols 12 - out && cmp wav out");
    assert_shell(0, "RRRRRRRRRRRR", "slm gather --index-type u32 --raw --type u8 --indices zeros wav -");
    assert_shell(0, "RIFFsizeAVI ", "printf 'RIFFsizeAVI ' | slm transpose --type u8 --rows 1 --cols 1 - -");
}

// The size limit must be checked first: reading 1 TiB or all of /dev/zero would not terminate in time.
TEST(test_oversized_input_is_rejected_before_reading, reset_test_files)
{
    assert_shell(0, "", "truncate -s 1T huge");
    assert_shell(2, "1099511627776 bytes to 'out'",
                 "ulimit -f 20000; echo 0 | slm scatter --elem-bytes 4 --indices - --into huge --length 4 in out");
    assert_shell(2, "1099511627776 bytes to 'out'",
                 "ulimit -f 20000; slm scatter --index-type u8 --type u8 --indices in --count 0x10000000000 in out");
    assert_shell(2, "'/dev/zero' is too long",
                 "POCL_MEMORY_LIMIT=1 slm gather --index-type u32 --type u8 --indices in /dev/zero out");
    assert_shell(2, "the JSON reader supports at most", "slm compare huge huge");
    assert_shell(0, "", "rm huge");
    assert_files_unchanged();
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
