// Runs the archive of `make gpu-evidence` on the local device, with the GPU strategy (tiles).
#include "support.h"

#define RUN "PATH=\"$SLM_BUILD/venv/bin:$PATH\" 'un packed'/run.sh --strategy tiles --size 64K "
#define HANG "FAULT_LAUNCH=hang FAULT_GROUP_SIZE=3 " FAULTY

static int extract_archive(void **state)
{
    const int failed = enter_scratch_directory(state);
    assert_shell(0, "", "tar xzf \"$SLM_BUILD/slm-gpu-evidence.tar.gz\" && mv slm-gpu-evidence 'un packed'");
    return failed;
}

TEST(test_peers_use_saved_rows)
{
    assert_shell(0, "peers         passed", RUN "--only 'indexed peers' 'my results'");
    assert_shell(0, "\"complete\": true", "cat 'my results/indexed.json'");
    assert_contains(assert_shell(0, " of 16\n", "cat 'my results/peers.txt'"), "Skipped CUB");
}

TEST(test_timed_out_run_saves_partial_results)
{
    skip_unless_thorough();
    // Launches with a work-group size of 3 hang, so both steps time out.
    assert_shell(0, "verify        cut short", HANG RUN "--only 'verify report' --seconds 14 short");
    assert_shell(0, "report        cut short", "cat short/summary.txt");
    assert_contains(assert_shell(0, " passed, 0 failed\n", "cat short/verify.txt"), "the time limit came before");
    assert_shell(3, "time limit came first", "slm report --from short/report.json --html /dev/null");
    assert_shell(1, "", "pgrep -f 'un [p]acked/libexec'");
}

TEST(test_killed_benchmark_saves_completed_rows)
{
    assert_shell(0, "\"complete\": false",
                 "slm bench all --size 64K --save killed.json >/dev/null & "
                 "until grep -qs plan_gbps killed.json; do sleep 0.1; done; kill -KILL $!; wait; cat killed.json");
    assert_shell(0, "core", "slm compare killed.json killed.json");
    assert_shell(2, "needs a regular file", "slm bench launch --save -");
    assert_shell(2, "both name", "slm bench launch --save a.svg --plot ./a.svg");
}

TEST(test_failed_step_sets_exit_status)
{
    assert_shell(1, "peers         FAILED", RUN "--only peers nothing_saved");
}

TEST(test_missing_tool_skips_step)
{
    assert_shell(0, "plain_faults  skipped", "SLM_CLANG=no-such-clang " RUN "--only plain_faults no_clang");
}

TEST(test_invalid_options_are_rejected_early)
{
    assert_shell(2, "--only accepts these steps: verify checked", RUN "--only 'verify frob' unused");
    assert_shell(2, "positive integer", RUN "--seconds soon unused");
    assert_shell(2, "--size", RUN "--size large unused");
    assert_shell(2, "is not empty", RUN "'un packed'");
    assert_shell(0, "", "test ! -e unused");
}

int main(void)
{
    return run_registered_tests(extract_archive, leave_scratch_directory);
}
