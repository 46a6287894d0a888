#!/bin/sh
# Runs the named test programs, or all, with CTest. CTest counts only programs, so this script also lists the skipped
# cmocka tests, and prints the cmocka totals on the last line.
#
#   SLM_BUILD=BUILD_DIRECTORY run.sh [NAME...]
set -u

logs=$SLM_BUILD/tests/logs failed_programs=$SLM_BUILD/Testing/Temporary/LastTestsFailed.log
rm -rf "$logs" "$failed_programs"
mkdir -p "$logs"
names=$(echo "$*" | tr ' ' '|')
ctest --test-dir "$SLM_BUILD" --parallel "$(nproc)" --output-on-failure --no-label-summary --no-tests=error -R "^(${names:-.*})\$"
status=$?

# A program that crashed, timed out or did not start counts as one failure.
[ ! -e "$failed_programs" ] || cut -d: -f2 "$failed_programs" | while read -r name; do
    grep -qs '^\[  FAILED  \]' "$logs/test_$name.log" || printf '\n[  FAILED  ] %s\n' "$name" >>"$logs/test_$name.log"
done
cd "$logs" || exit
grep -s -e '^Skipped, since' -e '^\[  SKIPPED \] [^ ]*$' -- *.log /dev/null | sed 's/\.log:/: /' | awk '!seen[$0]++'

count_tests() { # RESULT
    # cmocka prints each failed or skipped test twice, and adds a line with the test count.
    grep -s "^\[ *$1 *\] " -- *.log | grep -vF 'test(s)' | sort -u | wc -l
}
passed=$(count_tests OK) failed=$(count_tests FAILED)
echo "$passed passed, $failed failed, $(count_tests SKIPPED) skipped"
[ "$status" -eq 0 ] && [ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
