#!/bin/bash
# Times `slm permute` and `cp` on files in the page cache, and validates the output.
#
#   files.sh SLM [DIRECTORY]      DIRECTORY needs 8 GiB of free space; the default is $TMPDIR or /var/tmp
set -euo pipefail

slm=$(realpath "$1")
directory=$(mktemp -d -p "${2:-${TMPDIR:-/var/tmp}}")
trap 'rm -rf "$directory"' EXIT
cd "$directory"
rounds=${TURNS:-5}

# Appends the run time of COMMAND to FILE. The old output file is removed first, so that its deletion is not timed.
record_time() { # FILE COMMAND...
    local TIMEFORMAT='%R %U %S'
    rm -f out
    { time "${@:2}" 2>&3; } 3>&2 2>>"$1"
}

print_medians() { # FILE: prints wall-clock and CPU seconds
    local middle=$(((rounds + 1) / 2))p
    echo "$(cut -d' ' -f1 "$1" | sort -n | sed -n $middle)" "$(awk '{ print $2 + $3 }' "$1" | sort -n | sed -n $middle)"
}

# Times the transpose of a ROWS x COLS matrix of 4-byte elements.
measure_transpose() { # NAME ROWS COLS
    local bytes=$((4 * $2 * $3))
    truncate -s $bytes in
    rm -f cp.times slm.times
    for _ in $(seq "$rounds"); do
        record_time cp.times cp --reflink=never in out
        record_time slm.times "$slm" permute --type f32 --shape "$2,$3" --axes 1,0 in out
    done
    /usr/bin/python3 - "$2" "$3" <<'END'
import sys, numpy
rows, cols = map(int, sys.argv[1:])
before, after = numpy.memmap("in", "u4", "r", shape=(rows, cols)), numpy.memmap("out", "u4", "r", shape=(cols, rows))
band = max(1, (1 << 21) // cols)
for row in range(0, rows, band):
    assert numpy.array_equal(before[row : row + band], after[:, row : row + band].T), "output mismatch"
END
    echo "$(print_medians cp.times) $(print_medians slm.times)" | awk -v name="$1" -v shape="$2 x $3" -v mib=$((bytes >> 20)) \
        '{ printf "%-14s %-16s %5d %7.2f %7.2f %7.2f %12.2f %8.2f\n", name, shape, mib, $1, $3, $3 / $1, $2, $4 }'
}

/usr/bin/python3 -c 'import numpy; numpy.arange(2560 << 18, dtype="u4").tofile("in")'
sync in
printf '%-14s %-16s %5s %7s %7s %7s %12s %8s\n' Move Shape MiB 'cp s' 'slm s' Ratio 'cp CPU s' 'slm CPU s'
# The sizes are in descending order, so each input file is a prefix of the previous input file.
measure_transpose 'channel split' 335544320 2
measure_transpose transpose 25905 25905
measure_transpose 'channel split' 268435456 2
measure_transpose transpose 16384 32768
measure_transpose 'channel split' 178956970 3
measure_transpose transpose 23170 23170
measure_transpose 'channel split' 33554432 2
measure_transpose transpose 8191 8191
