#!/bin/sh
# Copies the public headers into OUTPUT_DIRECTORY/slm, and generates hide_names.h and restore_names.h there from the
# identifiers of the device header.
#
#   hide_names.sh OUTPUT_DIRECTORY
set -eu
export LC_ALL=C
scripts=$(dirname "$0")
output=$1/slm

rm -rf "$output"
mkdir -p "$1"
cp -R --no-preserve=mode "$scripts/../include/slm" "$1"
rm -f "$output/device/hide_names.h" "$output/device/restore_names.h"
names=$(find "$output/device.h" "$output/layout.h" "$output/device" -name '*.h' -exec cat {} + |
    awk -f "$scripts/unprefixed_names.awk" | sort)

{
    echo "// Generated. Restores the macros that hide_names.h saved."
    for name in $names; do printf '#pragma pop_macro("%s")\n' "$name"; done
} >"$output/device/restore_names.h"

{
    echo "// Generated. Saves and undefines each macro that is named like a variable, parameter or field of the header."
    for name in $names; do printf '#pragma push_macro("%s")\n#undef %s\n' "$name" "$name"; done
} >"$output/device/hide_names.h"
