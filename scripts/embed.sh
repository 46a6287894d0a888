#!/bin/sh
# Writes SYMBOL.c, which defines the string SYMBOL as an OpenCL C file with its includes inlined.
#
#   embed.sh SOURCE DIRECTORY/SYMBOL.c
set -eu

symbol=$(basename "$2" .c)
mkdir -p "$(dirname "$2")"
LC_ALL=C awk -f "$(dirname "$0")/inline_includes.awk" "$1" >"${2}l"
# ccache before 4.10 does not track embedded files, so the C file must change whenever the embedded text changes.
cat >"$2" <<END
// Checksum: $(cksum <"${2}l")
const char ${symbol}[] = {
#embed "$symbol.cl" suffix(,)
    0};
END
