#!/bin/bash
# Verifies and benchmarks a GPU, with the most important steps first. Each step writes to the output directory
# incrementally, so partial results survive an interrupted run.
set -uo pipefail

usage="usage: $0 [--seconds N] [--size BYTES] [--strategy tiles] [--only 'STEP...'] [DIRECTORY]
Runs on the default device, or on \$SLM_DEVICE, and ends within N seconds (default 480)."
root=$(dirname "$(readlink -f "$0")")
seconds=480 size=200M strategy=auto only= out=slm-evidence

exit_with_error() {
    echo "$0: $1" >&2
    exit 2
}

options=$(getopt -n "$0" -o '' -l seconds:,size:,strategy:,only:,help -- "$@") || exit 2
eval set -- "$options"
while [ "$1" != -- ]; do
    [ "$1" != --help ] || { echo "$usage" && exit; }
    declare "${1#--}=$2"
    shift 2
done
[ $# -le 2 ] || exit_with_error "expected at most one output directory. $usage"
[[ $seconds =~ ^[1-9][0-9]{0,5}$ ]] || exit_with_error "--seconds needs a positive integer, not '$seconds'"
out=$(realpath -m -- "${2:-$out}")
[ -z "$(ls -A "$out" 2>/dev/null)" ] || exit_with_error "$out is not empty; specify a new directory"

# Pairs of a step name and its weight in the time budget. A step may also use the unused time of earlier steps, and half
# of the later steps' time.
steps=(verify 70 checked 90 faults 25 plain_faults 20 report 60 core 20 permute 75 methods 45 indexed 15 operations 15
    slowdown 15 peers 30)
total_weight=0
chosen=()
for ((i = 0; i < ${#steps[@]}; i += 2)); do
    if [ -z "$only" ] || [[ " $only " == *" ${steps[i]} "* ]]; then
        chosen+=("${steps[@]:i:2}")
        ((total_weight += steps[i + 1]))
    fi
done
[ -z "$only" ] || [ $((${#chosen[@]} / 2)) -eq "$(wc -w <<<"$only")" ] ||
    exit_with_error "--only accepts these steps: $(printf '%s%.0s ' "${steps[@]}")"

slm=$root/bin/slm
jobs=$(nproc)
run_test_program() { (. "$root/libexec/environment.sh" && cd "$root" && SLM_BUILD=$root/libexec SLM_TEST_THOROUGH=1 exec "$@"); }
run_benchmark() { "$slm" bench --save "$out/$1.json" --size "$size" --rounds 5 --strategy "$strategy" "${@:2}"; }
# Runs the command in "$@" with a --time-limit that expires shortly before the step's timeout.
run_with_time_limit() { "$@" --time-limit "$((limit > 4 ? limit - 3 : 1))"; }
skip_step() { echo "$1" && exit "$SKIPPED"; }
SKIPPED=77

run_verify_step() { run_with_time_limit "$slm" verify --full --jobs "$jobs"; }
run_checked_step() { run_with_time_limit "$slm" verify --full --check --jobs "$jobs"; }
run_faults_step() { run_test_program tests/test_faults 'test_each_*' && run_test_program tests/test_subgroup_faults; }
run_plain_faults_step() {
    export SLM_REWRITER=${SLM_REWRITER:-$root/libexec/slm-rewrite}
    # The rewriter's exit status is 127 if a shared library is missing.
    "$SLM_REWRITER" </dev/null &>/dev/null
    [ $? -lt 126 ] && command -v "${SLM_CLANG:-clang}" >/dev/null ||
        skip_step "checking raw OpenCL C needs the Clang that slm was built with"
    run_test_program tests/test_raw_opencl_faults 'test_each_*' &&
        run_test_program tests/test_raw_opencl_global 'test_each_*'
}
run_report_step() { run_with_time_limit "$slm" report --html "$out/report.html"; }
run_core_step() { run_benchmark core core; }
run_permute_step() { run_benchmark permute permute; }
run_methods_step() { run_benchmark methods methods; }
run_indexed_step() { run_benchmark indexed rows; }
# The operations suite uses one eighth of --size.
run_operations_step() { run_benchmark operations operations --size "$((8 * $(numfmt --from=iec "${size^^}")))"; }
run_slowdown_step() { "$root/bench/checked.sh" --no-oclgrind "$slm"; }
run_peers_step() {
    python3 -c 'import numpy' 2>/dev/null || skip_step "the peers need Python with NumPy"
    python3 -u "$root/peers.py" "$out"
}

print_status() { printf '%-13s %-9s %s\n' "$@" | tee -a "$out/summary.txt"; }

has_timed_out() { # LOG
    [ "$status" -ne 1 ] && ! grep -q FAILED "$1" && { [ "$elapsed" -ge "$limit" ] || grep -q 'time limit came' "$1"; }
}

# Each step runs in a separate process group, so that killing the step also kills its worker processes.
run_step() { # NAME LIMIT
    set -m
    "run_$1_step" &>"$out/$1.txt" </dev/null &
    running=$!
    (sleep "$2" && kill -KILL -- "-$running") &>/dev/null &
    timer=$!
    set +m
    wait "$running" 2>/dev/null
    local status=$?
    stop_step
    return "$status"
}

stop_step() {
    kill -KILL -- "-$running" "-$timer" 2>/dev/null
    wait "$running" "$timer" 2>/dev/null
}

# Reject an invalid size, strategy or device before the long steps start.
"$slm" bench launch --size "$size" --strategy "$strategy" --rounds 1 >/dev/null || exit 2
mkdir -p "$out" && "$slm" devices --json >"$out/devices.json" && "$slm" devices || exit 2
trap 'stop_step; print_status "$name" stopped "by a signal"; exit 2' INT TERM HUP
result=0 cumulative_weight=0
for ((i = 0; i < ${#chosen[@]}; i += 2)); do
    name=${chosen[i]} start=$SECONDS
    ((cumulative_weight += chosen[i + 1]))
    # The last 2 seconds are reserved for cleanup.
    limit=$(((seconds - 2) * (total_weight + cumulative_weight) / (2 * total_weight) - start))
    if [ "$limit" -le 0 ]; then
        print_status "$name" skipped "the time budget was exhausted"
        continue
    fi
    run_step "$name" "$limit"
    status=$? elapsed=$((SECONDS - start)) last=$(tail -n 1 "$out/$name.txt")
    if [ "$status" -eq 0 ]; then
        print_status "$name" passed "in $elapsed s"
    elif [ "$status" -eq "$SKIPPED" ]; then
        print_status "$name" skipped "$last"
    elif has_timed_out "$out/$name.txt"; then
        print_status "$name" 'cut short' "after $elapsed s; $name.txt contains the partial output"
    else
        print_status "$name" FAILED "after $elapsed s: ${last:0:200}"
        result=1
    fi
done
echo "The results are in $out."
exit "$result"
