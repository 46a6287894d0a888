#!/bin/sh
# Checks the include dependencies and the 50-file limit of each directory, and that the library never prints or exits.
status=0

allow_includes() { # DIRECTORY PREFIX...: the other include prefixes allowed in DIRECTORY
    directory=$1
    shift
    prefixes=$(echo "${directory#*/} $*" | tr ' ' '|')
    ! grep -rnE '#include "[^"]*/' "$directory" | grep -vE "#include \"($prefixes)(/|\.h)" || status=1
}

allow_includes host/base
allow_includes host/model base
allow_includes host/runtime base model
allow_includes host/check base model runtime
allow_includes host/plan base model runtime kernels/plan
allow_includes tools/rewrite base runtime/tokens
allow_includes tools/layer base model runtime check
allow_includes tools/support base runtime
allow_includes tools/array_io base runtime plan support
allow_includes tools/results base
allow_includes tools/verify/gold support/scalar
allow_includes tools/verify base model runtime plan support kernels/verify
allow_includes bench base model runtime plan support results verify
allow_includes cli base model runtime plan support array_io results verify layer/findings check/compile/device_macros bench
# A kernel must not include files of another component: one ../ is allowed, in subdirectories of kernels/plan.
! grep -nE '#include "\.\./' kernels/*/*.* || status=1
! grep -rnE '#include "\.\./\.\./' kernels || status=1

! grep -rnE '\b(printf|puts|perror|exit|abort|assert)\(|\bstd(out|err)\b' host tools/layer --include='*.[ch]' || status=1
# Only traits.c may identify drivers by name.
! grep -rnE '"(llvmpipe|Oclgrind|Intel|Portable Computing Language|rusticl)"' host tools/layer tools/rewrite tools/verify bench \
    --include='*.[ch]' | grep -v '^host/runtime/traits.c' || status=1
! find include host kernels tools bench cli examples tests -type f -printf '%h\n' | sort | uniq -c |
    awk '$1 > 50 { print $2 " has " $1 " files, and the limit is 50" }' | grep . || status=1
exit $status
