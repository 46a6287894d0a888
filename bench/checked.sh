#!/bin/sh
# Times the example kernels unchecked, in checked mode, and under Oclgrind's race detector. Each output is compared with
# the output of the unchecked run.
#
#   bench/checked.sh [--no-oclgrind] [SLM]
set -eu

simulator=$(command -v oclgrind || true)
[ "${1:-}" != --no-oclgrind ] || { simulator= && shift; }
examples=$(cd "$(dirname "$0")/../examples" && pwd)
slm=$(realpath "${1:-build/slm}")
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
cd "$directory"

measure_milliseconds() { # RUNS COMMAND...: prints the median run time of COMMAND
    runs=$1
    shift
    "$@" --repeat "$runs" --expect expected.bin >line && awk '{ print $2 }' line
}

measure_oclgrind() { # COMMAND...
    if [ -n "$simulator" ]; then
        measure_milliseconds 1 env -u SLM_DEVICE oclgrind --data-races "$@"
    else
        echo skipped
    fi
}

measure_example() { # NAME GROUPS GROUP_SIZE OUT_BYTES IN_BYTES
    seq 9999999 | tr '\n' 0 | head -c "$5" >in.bin
    name=$1
    set -- run "$examples/$1.cl" --groups "$2" --group-size "$3" "out:out.bin:$4" in:in.bin
    "$slm" "$@" >/dev/null && mv out.bin expected.bin
    echo "$name $(measure_milliseconds 7 "$slm" "$@") $(measure_milliseconds 7 "$slm" "$@" --check) $(measure_oclgrind "$slm" "$@")"
}

{
    measure_example deinterleave 20000 3 3840000 3840000
    measure_example histogram 32 256 1024 1000003
    measure_example matmul 4,4 8,8 40000 80000
    measure_example scan 1024 128 4194304 4194304
    measure_example transpose 32,32 32,8 4194304 4194304
} | awk 'BEGIN { printf "%-14s %9s %9s %9s %14s %17s\n", "milliseconds", "plain", "checked", "Oclgrind", "checked/plain", "Oclgrind/checked" }
    NF != 4 { print $1 " failed"; failed = 1; exit 1 }
    { slow += log($3 / $2); simulated = $4 != "skipped"; fast += simulated ? log($4 / $3) : 0 }
    { printf "%-14s %9.3f %9.3f %9s %14.1f %17s\n", $1, $2, $3, simulated ? int($4) : $4, $3 / $2, simulated ? int($4 / $3) : "" }
    END { if (!failed) printf "%-44s %14.1f %17s\n", "geometric mean", exp(slow / NR), simulated ? int(exp(fast / NR)) : "" }'
