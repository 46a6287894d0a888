#!/bin/sh
# Runs `slm verify --full` and the examples on drivers that need no GPU.
#
#   drivers.sh [DRIVER...]     of pocl, pocl-7.1, intel-cpu, rusticl and oclgrind; all by default
set -u

top=$(cd "$(dirname "$0")/../.." && pwd)
build=${SLM_BUILD:-$top/build}
tools=${SLM_TOOLS:-$HOME/.cache/slm}
unset SLM_DEVICE

run_on_driver() { # DRIVER COMMAND...
    driver=$1
    shift
    case $driver in
    pocl) OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd "$@" ;;
    pocl-7.1) OCL_ICD_VENDORS=$tools/pocl-7.1/etc/OpenCL/vendors "$@" ;;
    intel-cpu) OCL_ICD_VENDORS=$tools/intel-cpu/etc/OpenCL/vendors LD_LIBRARY_PATH=$tools/intel-cpu/lib "$@" ;;
    rusticl) OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd RUSTICL_ENABLE=llvmpipe LP_CL=1 "$@" ;;
    oclgrind) "$top/tests/drivers/oclgrind_check.sh" --allow-identical-writes "$@" ;;
    *) echo "unknown driver '$driver'" && false ;;
    esac
}

failures=
[ $# -gt 0 ] || set -- pocl pocl-7.1 intel-cpu rusticl oclgrind
for driver_name in "$@"; do
    echo "== $driver_name"
    if [ "$driver_name" = oclgrind ] && ! command -v oclgrind >/dev/null; then
        echo "Skipped, since oclgrind is not installed."
        continue
    fi
    run_on_driver "$driver_name" "$build/slm" verify --full --timeout 600 || failures="$failures $driver_name"
    # Disables Oclgrind's checks, which report a checked launch's zeroed shadow memory as uninitialized.
    case $driver_name in
    oclgrind) SLM_TEST_THOROUGH=1 oclgrind "$build/tests/test_build_options" ;;
    *) run_on_driver "$driver_name" env SLM_TEST_THOROUGH=1 "$build/tests/test_build_options" ;;
    esac || failures="$failures $driver_name/build-options"
    case $driver_name in
    oclgrind) (cd "$top" && SLM_TEST_THOROUGH=1 oclgrind "$build/tests/test_constant_loads") ;;
    *) (cd "$top" && run_on_driver "$driver_name" env SLM_TEST_THOROUGH=1 "$build/tests/test_constant_loads") ;;
    esac || failures="$failures $driver_name/constant-loads"
    case $driver_name in pocl* | intel-cpu)
        run_on_driver "$driver_name" "$build/slm" verify --full --check --timeout 600 || failures="$failures $driver_name/checked"
        (cd "$top" && run_on_driver "$driver_name" env SLM_BUILD="$build" SLM_TEST_THOROUGH=1 "$build/tests/test_subgroup_faults") ||
            failures="$failures $driver_name/sub-groups"
        ;;
    esac
    # Intel's runtime is checked in batches, like a GPU. PoCL 7 has a separate printf path in fibers.
    case $driver_name in
    intel-cpu) patterns='test_suppressed_* test_loop_*' ;;
    pocl-7.1) patterns='test_printf_*' ;;
    *) patterns= ;;
    esac
    for pattern in $patterns; do
        (cd "$top" && run_on_driver "$driver_name" env SLM_BUILD="$build" SLM_TEST_THOROUGH=1 "$build/tests/test_check_results" "$pattern") ||
            failures="$failures $driver_name/$pattern"
    done
    # PoCL 7.1 aborts when it compiles the unchecked variants, whose barriers are in branches.
    case $driver_name in
    intel-cpu) pattern='test_each_*' ;;
    pocl-7.1) pattern='test_each_error_*' ;;
    *) pattern= ;;
    esac
    [ -z "$pattern" ] ||
        (cd "$top" && run_on_driver "$driver_name" env SLM_TEST_THOROUGH=1 "$build/tests/test_raw_opencl_global" "$pattern") ||
        failures="$failures $driver_name/global-memory"
    for example in "$top"/examples/*.c; do
        name=$(basename "$example" .c)
        (cd "$top/examples" && run_on_driver "$driver_name" "$build/examples/$name") || failures="$failures $driver_name/$name"
    done
done
[ -z "$failures" ] || { echo "Failed:$failures" && false; }
