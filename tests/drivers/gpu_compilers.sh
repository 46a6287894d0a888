#!/bin/sh
# Compiles every kernel for GPU targets, without a device, and checks the assembly.
#
#   gpu_compilers.sh [TARGET...]     of dg2, gfx942, gfx950, gfx1100 and sm_90; all by default
set -u

top=$(cd "$(dirname "$0")/../.." && pwd)
build=${SLM_BUILD:-$top/build}
output_directory=$build/tests/gpu
PATH=$PATH:${SLM_TOOLS:-$HOME/.cache/slm}/ptxas/bin

get_compiler() { # TARGET
    case $1 in gfx*) echo clang-22 ;; sm_*) echo clang-15 ;; *) echo ocloc ;; esac
}

# compile_kernel TARGET SOURCE OUTPUT [FLAG...]: writes the assembly and the compiler's resource report to OUTPUT.
compile_kernel() {
    target=$1 source=$2 output=$3
    shift 3
    case $target in
    gfx*)
        clang-22 -x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu="$target" -nogpulib -O2 -I"$top/include" \
            -include "$top/tests/kernels/amdgcn_builtins.h" "$@" -S -o "$output.all" "$source" &&
            # Clang 22 emits an unused non-kernel copy of each kernel. Remove those copies.
            awk '/Begin function/ { copy = /__clang_ocl_kern_imp/ } !copy' "$output.all" >"$output"
        ;;
    sm_*)
        # Debian's libclc requires Clang 15, which supports targets up to sm_86. ptxas compiles the PTX for $target.
        clang-15 -x cl -cl-std=CL1.2 -target nvptx64-nvidia-nvcl -march=sm_80 -Xclang -target-feature -Xclang +ptx70 -O2 \
            -Xclang -cl-ext=+cl_khr_fp16,+cl_khr_int64_base_atomics -Wno-linker-warnings -DSLM_NVIDIA_SM=80 \
            -I"$top/include" -include "$top/tests/kernels/nvptx_builtins.h" \
            -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/nvptx64--nvidiacl.bc "$@" -S \
            -o "$output.ptx" "$source" &&
            sed -i 's/, texmode_independent//' "$output.ptx" &&
            ptxas -v -arch="$target" -o "$output.cubin" "$output.ptx" >"$output" 2>&1 && cat "$output.ptx" >>"$output"
        ;;
    *)
        # ocloc's options cannot contain a path with spaces, and ocloc writes assembly only in a shader dump.
        rm -rf "$output.d" && mkdir "$output.d" && (cd "$output.d" && ln -s "$top/include" include &&
            IGC_ShaderDumpEnable=1 IGC_DumpToCurrentDir=1 ocloc compile -q -file "$source" -device "$target" \
                -options "-I include $*" && cat ./*.asm ./*.cos >"$output") && rm -r "$output.d"
        ;;
    esac
}

uses_scratch() {
    grep -Eq '; ScratchSize: [1-9]|[1-9][0-9]* bytes (stack frame|spill)|^//\.spill size [1-9]|PerThreadPrivateMemorySize= *[1-9]' "$1"
}

# check_copy_kernel TARGET OUTPUT SOURCE: requires at least 50% occupancy, no more registers than the planner assumes,
# and 16-byte global loads. Also requires 16-byte global stores, unless the plan selected narrower stores.
check_copy_kernel() {
    case $1/$3 in sm_*/*plan-tiles-*) limit=48 ;; *) limit=64 ;; esac
    store_bytes=$(awk '{ value[$2] = $3 } END { unit = value["DST_BYTES"] ? value["DST_BYTES"] : value["UNIT_BYTES"]
        print value["VECTOR_UNITS"] ? value["VECTOR_UNITS"] * unit : 16 }' "$3")
    registers=$(sed -n 's/.*Used \([0-9]*\) registers.*/\1/p; s/^; \(Total\)\{0,1\}NumVgprs: //p' "$2" | sort -n | tail -n 1)
    slm_bytes=$(sed -n 's/.* \([0-9]*\) bytes smem.*/\1/p; s/^; LDSByteSize: \([0-9]*\).*/\1/p' "$2" | sort -n | tail -n 1)
    # shellcheck disable=SC2046 # the output is split into arguments
    set -- "$2" $("$build/slm" occupancy --target "$1" --group-size 256 --registers "$registers" --slm-bytes "$slm_bytes")
    echo "$registers registers, $3 of $5 waves"
    [ $((2 * $3)) -ge "$5" ] && [ "$registers" -le "$limit" ] &&
        grep -Eq 'global_load_(lds_)?(dwordx4|b128)|cp\.async\.cg|ld\.global\.(nc\.)?v(4\..32|2\..64)' "$1" &&
        { [ "$store_bytes" -lt 16 ] || grep -Eq 'global_store_(dwordx4|b128)|st\.global\.v(4\..32|2\..64)' "$1"; }
}

check_program() { # TARGET SOURCE
    name=$(basename "$2" .cl)
    output=$output_directory/$1/$name.s
    if [ "$1" = dg2 ] && head -n 1 "$2" | grep -q fp64; then
        echo "skipped $1 $name: the device lacks cl_khr_fp64"
    elif ! compile_kernel "$1" "$2" "$output" >"$output.log" 2>&1; then
        echo "FAILED  $1 $name does not compile: $(grep -hs -m 1 -i error "$output.log" "$output")"
    elif case $name in core-* | plan-* | vectors-* | group-*) uses_scratch "$output" ;; *) false ;; esac then
        echo "FAILED  $1 $name uses scratch memory"
    elif case $1/$name in dg2/*) false ;; */plan-tiles-* | */plan-runs-*) ! check_copy_kernel "$1" "$output" "$2" >"$output.log" ;; *) false ;; esac then
        echo "FAILED  $1 $name: $(cat "$output.log")"
    else
        echo "ok      $1 $name $(grep -s '^[0-9]* registers' "$output.log")"
    fi
}

# assert_match_count TARGET FLAGS COUNT PATTERN: COUNT lines of the assembly of codegen.cl match PATTERN.
assert_match_count() {
    # shellcheck disable=SC2086 # the flags are a list of words
    compile_kernel "$1" "$top/tests/kernels/codegen.cl" "$output_directory/$1/codegen.s" $2 >"$output_directory/$1/codegen.log" 2>&1 || : >"$output_directory/$1/codegen.s"
    match_count=$(grep -Ec "$4" "$output_directory/$1/codegen.s")
    if [ "$match_count" = "$3" ]; then echo "ok      $1 $2 $4"; else echo "FAILED  $1 $2 has $match_count matches of $4, expected $3"; fi
}

# assert_group_bound TARGET FLAGS FUNCTION BOUND: in Clang's IR, the maximum work-group count of FUNCTION is BOUND.
assert_group_bound() {
    # shellcheck disable=SC2086 # the flags are a list of words
    compile_kernel "$1" "$top/tests/kernels/codegen.cl" "$output_directory/$1/bound.ll" -emit-llvm $2
    set -- "$1" "$3" "$4" "$(sed -n "s/^define .*@$3(.* \(#[0-9]*\) .*/\1/p" "$output_directory/$1/bound.ll")"
    if grep -q "^attributes $4 = .*\"amdgpu-max-num-workgroups\"=\"$3\"" "$output_directory/$1/bound.ll"; then
        echo "ok      $1 $2 is bounded by $3"
    else
        echo "FAILED  $1 $2 is not bounded by $3"
    fi
}

# check_subgroups TARGET: a scan of 32 work-items uses five shuffles. A work-group scan also uses two barriers.
check_subgroups() {
    case $1 in
    gfx*) shuffle='ds_bpermute_b32 ' barrier='s_barrier$' ;;
    sm_*) shuffle='shfl\.sync' barrier='bar\.sync' ;;
    *) return ;;
    esac
    for call in slm_group_reduce/2 slm_group_scan_inclusive/2 slm_subgroup_scan_inclusive/0; do
        assert_match_count "$1" "-DSLM_USE_SUBGROUPS=1 -Dacross=${call%/*}" 5 "$shuffle"
        assert_match_count "$1" "-DSLM_USE_SUBGROUPS=1 -Dacross=${call%/*}" "${call#*/}" "$barrier"
    done
}

check_instructions() { # TARGET
    for type in uchar slm_half float long; do
        case $1 in
        gfx*) assert_match_count "$1" "-Daligned_blocks -DT=$type" 16 '(global_(load|store)_(dwordx4|b128)|ds_(read|write|load|store)_b128) ' ;;
        dg2) assert_match_count "$1" "-Daligned_blocks -DT=$type" 32 '\(16\|.*untyped surface (read|write) with xyzw' ;;
        sm_*) assert_match_count "$1" "-Daligned_blocks -DT=$type" 16 '(ld|st)\.(global|shared)\.(v4\..32|v2\..64)' ;;
        esac
    done
    # Verify that uses_scratch detects a kernel that needs scratch memory.
    if compile_kernel "$1" "$top/tests/kernels/codegen.cl" "$output_directory/$1/scratch.s" -Dneeds_scratch && uses_scratch "$output_directory/$1/scratch.s"; then
        echo "ok      $1 scratch memory is detected"
    else
        echo "FAILED  $1 scratch memory is not detected"
    fi
    case $1 in gfx*)
        assert_group_bound "$1" -Dshared_helper increment_counter 100,10,99
        assert_group_bound "$1" "-Dbounded_index -DSLM_MAX_GROUPS_X=77 -DSLM_MAX_GROUPS_Z=5" store_bound_flag 77,4294967295,5
        ;;
    esac
    case $1 in
    gfx950) assert_match_count "$1" "-Ddirect_load -DBYTES=16" 1 'global_load_lds_dwordx4 ' ;;
    gfx942) assert_match_count "$1" "-Ddirect_load -DBYTES=4" 1 'global_load_lds_dword ' ;;
    sm_*) assert_match_count "$1" "-Ddirect_load -DBYTES=16" 1 'cp\.async\.cg' ;;
    esac
}

if [ "${1:-}" = --one ]; then
    check_program "$2" "$3"
    exit
fi

rm -rf "$output_directory"
mkdir -p "$output_directory/sources"
cp "$top"/examples/*.cl "$top/kernels/bench/barrier.cl" "$top/kernels/bench/fill.cl" "$output_directory/sources"
{ printf '#define WITH_%s\n' copy_lines copy_coalesced do_nothing && cat "$top/kernels/bench/copy.cl"; } >"$output_directory/sources/bench_copy.cl"
{ echo '#define ITEMS 128' && awk -f "$top/scripts/inline_includes.awk" "$top/kernels/bench/operations.cl"; } \
    >"$output_directory/sources/bench_operations.cl"
{ printf '#define %s\n' 'T uint' 'LANES 16' 'STRIDE 5' 'SCATTER 0' 'GROUP_CHUNKS 51' && cat "$top/kernels/bench/reshuffle.cl"; } \
    >"$output_directory/sources/bench_reshuffle.cl"
{ printf '#define %s\n' 'T uint' 'ELEM_BYTES 4' 'LANES 4' 'MASKED 1' 'ATOMICS 1' 'ITEMS 256' 'REGION_BYTES 32768' &&
    cat "$top/kernels/bench/local.cl"; } >"$output_directory/sources/bench_local.cl"

[ $# -gt 0 ] || set -- dg2 gfx942 gfx950 gfx1100 sm_90
for gpu_target in "$@"; do
    if ! command -v "$(get_compiler "$gpu_target")" >/dev/null; then
        echo "skipped $gpu_target: $(get_compiler "$gpu_target") is not installed"
        continue
    fi
    mkdir -p "$output_directory/$gpu_target"
    rm -f "$output_directory"/sources/plan-*.cl
    (cd "$output_directory/sources" && "$build/tests/dump_kernels" "$gpu_target") || echo "FAILED  $gpu_target has no kernels"
    check_instructions "$gpu_target"
    check_subgroups "$gpu_target"
    printf '%s\n' "$output_directory"/sources/*.cl | xargs -P "$(nproc)" -I {} "$0" --one "$gpu_target" {}
done | tee "$output_directory/results" | grep -v '^ok'

failed=$(grep -c '^FAILED' "$output_directory/results")
echo "$(grep -c '^ok' "$output_directory/results") passed, $failed failed, $(grep -c '^skipped' "$output_directory/results") skipped"
[ "$failed" -eq 0 ]
