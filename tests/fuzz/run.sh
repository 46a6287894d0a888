#!/bin/sh
# Seeds a fuzzer's corpus, and runs it.
#
#   run.sh BUILD_DIRECTORY pattern|npy SECONDS
set -eu

cd "$1"
corpus=$2-corpus
mkdir -p "$corpus"
case $2 in
pattern)
    max_bytes=80
    for seed in 1,2 UNIFORM:8:2:NR MS1:8:2,3:20,4 LAPLACIAN:2:1:100; do printf %s $seed >"$corpus/$seed"; done
    ;;
npy)
    max_bytes=600
    for type in "'<f4'" "'>M8[ns]'" "[('a', '|O')]" "[(('t', 'a'), [('', '|V3')], (2,)), ('b', ('>c16', (2, 3)), (1,))]"; do
        printf "\223NUMPY\3\0\0\4\0\0{'descr': %s, 'fortran_order': True, 'shape': (3, 4), }\n" "$type" >"$corpus/$type"
    done
    ;;
esac
exec "tests/fuzz_$2" -max_total_time="$3" -max_len=$max_bytes "$corpus"
