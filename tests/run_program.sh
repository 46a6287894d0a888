#!/bin/bash
# Runs one test program with the required environment, and saves its output in logs/ in the program's directory. The
# exit status is 77 if every test was skipped.
#
#   run_program.sh build/tests/test_NAME [FILTER]
set -euo pipefail

program=$(realpath "$1")
log=${program%/*}/logs/${program##*/}.log
mkdir -p "${log%/*}"
cd "$(dirname "$0")/.."
export SLM_BUILD=${program%/tests/*}
export SLM_CACHE_DIR=$SLM_BUILD/tests/cache
export SLM_DEVICE="${SLM_DEVICE:-Portable Computing Language}"

# Most of the time is spent in the driver's compiler, which allocates many small objects. Huge pages, and malloc without
# fast bins, save at least 4% of it.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:glibc.malloc.mxfast=0

# Sanitizer options: tests preload libraries, inject driver crashes, and request oversized allocations. Oclgrind
# deletes an image as a smaller type.
export ASAN_OPTIONS=verify_asan_link_order=0:handle_segv=0:allocator_may_return_null=1:use_sigaltstack=0:new_delete_type_mismatch=0
export LSAN_OPTIONS="suppressions='$PWD/tests/drivers/driver_leaks.txt':print_suppressions=0"
export TSAN_OPTIONS=ignore_noninstrumented_modules=1

status=0
"$program" "${@:2}" >"$log" 2>&1 || status=$?
cat "$log"
[ $status != 0 ] || grep -q '^\[ *OK \]' "$log" || status=77
exit $status
