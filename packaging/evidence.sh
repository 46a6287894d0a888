#!/bin/sh
# Packs the archive of dist.sh with the error-injection tests, the examples and bench/gpu/, for an offline GPU machine.
#
#   evidence.sh BUILD_DIRECTORY
set -eu

max_bytes=$((48 << 20))
build=$1
root=$build/slm-gpu-evidence
rm -rf "$root"
archive=$(packaging/dist.sh "$build")
cp -R "${archive%.tar.gz}" "$root"
mkdir -p "$root/tests/kernels" "$root/bench" "$root/examples"
for program in test_faults test_raw_opencl_faults test_raw_opencl_global test_subgroup_faults; do cp "$build/tests/$program" "$root/tests"; done
cp tests/kernels/*faults.cl tests/kernels/raw_opencl_global.cl "$root/tests/kernels"
cp bench/checked.sh "$root/bench"
cp examples/*.cl "$root/examples"
cp bench/gpu/* "$root"
packaging/libraries.sh "$build/tests/test_faults" "$root" cmocka

tar -C "$build" -czf "$root.tar.gz" slm-gpu-evidence
bytes=$(wc -c <"$root.tar.gz")
if [ "$bytes" -ge "$max_bytes" ]; then
    echo "$root.tar.gz has $bytes bytes, and should have fewer than $max_bytes" >&2
    exit 1
fi
echo "$root.tar.gz"
