// Runs python/tests with pytest, on the package installed in the build directory's virtual environment.
#include "support.h"

TEST(test_python_package)
{
    if (SANITIZED) {
        print_message("Skipped, since Python is not built with the sanitizers.\n");
        skip();
    }
    const char *const output = assert_shell(
        0, " passed",
        "PYOPENCL_NO_CACHE=1 timeout 900 \"$SLM_BUILD/venv/bin/python\" -m pytest -q \"$TOP/python/tests\"");
    const char *const totals = strrchr(output, ']');
    if (totals && strstr(totals, " skipped"))
        print_message("Skipped, since SLM_TEST_THOROUGH is not 1: some pytest cases, with the totals %s", totals + 2);
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
