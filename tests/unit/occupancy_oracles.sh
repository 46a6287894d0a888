#!/bin/sh
# Prints the occupancy that Clang 22 and CUDA's cuda_occupancy.h compute for a parameter sweep, one case per line:
#
#   TARGET WAVE_LANES GROUP_SIZE REGISTERS SLM_BYTES waves|groups COUNT [CARVEOUT_PERCENT NAMED_BARRIERS]
#
# `make test-occupancy` compares every case with slm's model. tests/unit/occupancy.txt contains every 97th line.
set -eu

temp_dir=$(mktemp -d)
trap 'rm -r "$temp_dir"' EXIT

list_targets() { # PATTERN
    "$SLM_BUILD/slm" occupancy --target '' 2>&1 | grep -o "$1"
}

sweep_amd_target() { # TARGET WAVE_LANES
    # Clang does not round SLM up to the allocation granule, so the sweep uses only multiples of the granule, which
    # remains unverified. Clang also caps the register count so that a large work-group can launch.
    case $1 in
    gfx950) granule=1280 max_bytes=163840 ;;
    gfx9* | gfx101?) granule=512 max_bytes=65536 ;;
    *) granule=1024 max_bytes=65536 ;;
    esac
    awk -v granule="$granule" -v max_bytes="$max_bytes" -v target="$1" 'BEGIN {
        split("32 64 96 128 192 256 320 512 768 1024", sizes)
        split(max_bytes / granule == 128 ? "0 1 3 8 13 21 33 43 64 90 128" : "0 1 3 5 7 11 17 22 32 45 64", granules)
        for (s = 1; s <= 10; s++) for (g = 1; g <= 11; g++) for (k = 0; k < 4; k++) {
            registers = 8 + n++ * 37 % (sizes[s] > 256 ? 57 : 249)
            accumulators = target ~ /gfx90a|gfx942|gfx950/ && sizes[s] <= 256 && k == 3 ? ", \"a" n * 13 % 256 "\"" : ""
            printf "kernel __attribute__((reqd_work_group_size(%d, 1, 1))) void k%d_%d(global int *o) {", sizes[s], sizes[s], n
            if (granules[g]) printf "volatile local char a[%d]; a[*o] = 1;", granules[g] * granule
            printf "__asm__ volatile(\"\" ::: \"v%d\"%s); }\n", registers - 1, accumulators
        } }' >"$temp_dir/sweep.cl"
    clang-22 -x cl -target amdgcn-amd-amdhsa -mcpu="$1" -nogpulib -O2 -w -S -o - "$temp_dir/sweep.cl" \
        "$([ "$2" = 64 ] && echo -mwavefrontsize64 || echo -mno-wavefrontsize64)" >"$temp_dir/sweep.s"
    awk -v prefix="$1 $2" '/Begin function/ { is_kernel = $NF ~ /^k/; size = $NF; gsub(/^k|_.*/, "", size) }
        /^; (Total)?NumVgprs:/ { registers = $3 } /^; LDSByteSize:/ { slm = $3 }
        /^; Occupancy:/ && is_kernel { print prefix, size, registers, slm, "waves", $3 }' "$temp_dir/sweep.s"
}

for target in $(list_targets 'gfx[0-9a-f]*'); do
    sweep_amd_target "$target" 64
    case $target in gfx1???) sweep_amd_target "$target" 32 ;; esac
done

# The device limits come from CCCL, so slm's limits are verified too.
cat >"$temp_dir/nvidia.cpp" <<'END'
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cuda/devices>
#include <cuda_occupancy.h>

// The only CUDA runtime function that CCCL references. It is called only for an unknown architecture.
const char *cudaGetErrorString(cudaError_t) { return "unknown chip"; }

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        // CCCL lacks sm_72, for which deviceQuery reports the limits of sm_70, and names sm_101 sm_110.
        const int sm = atoi(argv[i]);
        const auto chip = cuda::arch_traits_for(cuda::compute_capability{sm == 72 ? 70 : sm == 101 ? 110 : sm});
        cudaOccDeviceProp device;
        device.computeMajor = sm / 10, device.computeMinor = sm % 10, device.numSms = 1;
        device.warpSize = chip.warp_size;
        device.maxThreadsPerBlock = chip.max_threads_per_block;
        device.maxThreadsPerMultiprocessor = chip.max_threads_per_multiprocessor;
        device.regsPerBlock = chip.max_registers_per_block;
        device.regsPerMultiprocessor = chip.max_registers_per_multiprocessor;
        device.sharedMemPerBlock = chip.max_shared_memory_per_block;
        device.sharedMemPerBlockOptin = chip.max_shared_memory_per_block_optin;
        device.sharedMemPerMultiprocessor = chip.max_shared_memory_per_multiprocessor;
        device.reservedSharedMemPerBlock = chip.reserved_shared_memory_per_block;
        const auto random_below = [](size_t end) { return int(random() % end); };
        for (int n = 0; n < 5000; n++) {
            // Favor small values, so that each limit applies in some cases. Some SLM sizes are exactly at the maximum.
            const int size = 1 + random_below(1024 >> random_below(6)), max_slm = device.sharedMemPerBlockOptin;
            const int slm = n % 100 == 1 ? max_slm + random_below(2)
                            : random_below(4) ? random_below(max_slm >> random_below(7)) : 0;
            cudaOccFuncAttributes kernel;
            kernel.maxThreadsPerBlock = 1024, kernel.numRegs = 1 + random_below(255 >> random_below(4));
            kernel.numBlockBarriers = random_below(4) ? 1 : random_below(17);
            kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, kernel.maxDynamicSharedSizeBytes = max_slm;
            cudaOccDeviceState state;
            const bool has_carveout = random_below(3) == 0;
            if (has_carveout)
                state.carveoutConfig = random_below(101);
            cudaOccResult result;
            if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, size, slm) != CUDA_OCC_SUCCESS)
                return 1;
            printf("sm_%d 32 %d %d %d groups %d %d %d\n", sm, size, kernel.numRegs, slm, result.activeBlocksPerMultiprocessor,
                   has_carveout ? std::max(state.carveoutConfig, 1) : 0, kernel.numBlockBarriers);
        }
    }
}
END
include=$(echo "$SLM_BUILD"/cuda-headers/nvidia/*/include)
c++ -I"$include" -I"$include/cccl" -o "$temp_dir/nvidia" "$temp_dir/nvidia.cpp"
# shellcheck disable=SC2046 # a list of numbers
"$temp_dir/nvidia" $(list_targets 'sm_[0-9]*' | cut -c 4-) 101
