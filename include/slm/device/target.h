// The capabilities of the compiler and target beyond OpenCL C 1.2. No other header tests for a target. Build with
// -DSLM_PORTABLE to disable every target-specific variant.
#ifndef SLM_DEVICE_TARGET_H
#define SLM_DEVICE_TARGET_H

#if defined(__has_builtin) && !defined(SLM_PORTABLE)
#define SLM__HAS_BUILTIN(name) __has_builtin(name)
#else
#define SLM__HAS_BUILTIN(name) 0
#endif

#if defined(__x86_64__) && !defined(SLM_PORTABLE)
#define SLM__X86 1
#else
#define SLM__X86 0
#endif

// Intel's CPU runtime compiles through SPIR, which hides the CPU, so libslm defines SLM_INTEL_CPU as 1 there.
#if !defined(SLM_INTEL_CPU) || defined(SLM_PORTABLE)
#undef SLM_INTEL_CPU
#define SLM_INTEL_CPU 0
#endif

// libslm defines SLM_CHECKED for checked mode, which no other host can run.
#ifndef SLM_CHECKED
#define SLM_CHECKED 0
#define SLM__FIBERS 0
#define SLM__WITHOUT_OPERATIONS 0
#endif

#ifdef POCL_DEVICE_ADDRESS_BITS
#define SLM_IS_POCL 1
#else
#define SLM_IS_POCL 0
#endif

// A profile models a GPU's accesses to SLM, so it disables SLM_SERIAL_GROUPS and SLM_GROUP_ON_ONE_CORE.
#if defined(SLM__PROFILED) && SLM__PROFILED
#define SLM__EMULATES_GPU 1
#else
#define SLM__EMULATES_GPU 0
#endif

// PoCL's CPU devices run a work-group's work-items serially on one thread, and their SLM is ordinary memory.
#if SLM_IS_POCL && (defined(__x86_64__) || defined(__aarch64__)) && !defined(SLM_PORTABLE) && !SLM__EMULATES_GPU
#define SLM_SERIAL_GROUPS 1
#else
#define SLM_SERIAL_GROUPS 0
#endif

// On PoCL's CPU devices and Intel's CPU runtime, a work-group runs on one core. SLM has no banks, and run-time indexing
// of a vector is cheap.
#define SLM_GROUP_ON_ONE_CORE (SLM_SERIAL_GROUPS || (SLM_INTEL_CPU && !SLM__EMULATES_GPU))

// _CLANG_OPENCL_H is the only macro that distinguishes PoCL 7.0 from 6.0.
#if SLM_IS_POCL && defined(_CLANG_OPENCL_H)
#define SLM__POCL_7 1
#else
#define SLM__POCL_7 0
#endif

// PoCL 7.0 and 7.1 rematerialize a load after a barrier, though the memory may have changed, unless it is volatile.
// Intel's CPU compiler scalarizes a non-volatile vector load into bytes if some lanes are unused; the register strategy
// defines SLM__FULL_VECTOR_LOADS to prevent that.
#if SLM__POCL_7 || (SLM_INTEL_CPU && defined(SLM__FULL_VECTOR_LOADS))
#define SLM__READ_ONCE volatile
#else
#define SLM__READ_ONCE
#endif

// Oclgrind reports uninitialized reads, and 21.10 has false positives for vectors that are built lane by lane. It
// predefines no identifying macro, so it is detected by the directory of its headers.
#define SLM_TRACKS_UNINITIALIZED 0
#ifdef __has_include
#if __has_include("/remapped/opencl-c.h")
#undef SLM_TRACKS_UNINITIALIZED
#define SLM_TRACKS_UNINITIALIZED 1
#endif
#endif

// The maximum useful access width in bytes. A native vector may have more than 16 lanes only where this width exceeds
// 16: rusticl 22.3 aborts on such vectors.
#if (SLM__X86 && defined(__AVX2__)) || SLM_INTEL_CPU
#define SLM_VECTOR_BYTES 32
#else
#define SLM_VECTOR_BYTES 16
#endif

// NVIDIA's wide accesses support only aligned vectors of 4-byte words; LLVM spills any other vector to scratch memory.
// Define SLM_MOVES_WORDS as 1 to test that path on another device.
#ifndef SLM_MOVES_WORDS
#if (defined(__NVPTX__) || defined(__NV_CL_C_VERSION) || defined(SLM_NVIDIA_SM)) && !defined(SLM_PORTABLE)
#define SLM_MOVES_WORDS 1
#else
#define SLM_MOVES_WORDS 0
#endif
#endif

// The alignment of a region, which is also the alignment that the _aligned variants require.
#define SLM_ALIGNMENT 16
// The alignment in bytes that the _streaming variants require. Below 32, LLVM splits a wide vector into 8-byte stores.
#define SLM_STREAMING_ALIGNMENT 32

#if SLM__HAS_BUILTIN(__builtin_shufflevector) && !SLM_TRACKS_UNINITIALIZED
#define SLM_HAS_CONSTANT_SHUFFLE 1
#else
#define SLM_HAS_CONSTANT_SHUFFLE 0
#endif

// Intel's CPU compiler does not combine scalar moves into a shuffle.
#define SLM_SHUFFLES_ONLY_VECTORS SLM_INTEL_CPU

// Marks a kernel that is vectorised explicitly: kernel SLM_EXPLICIT_SIMD void name(...). Otherwise Intel's CPU compiler
// may vectorise across 8 or 16 work-items, and gather each lane separately.
#if SLM_INTEL_CPU && !SLM_CHECKED
#define SLM_EXPLICIT_SIMD __attribute__((__vec_type_hint__(uint8)))
#else
#define SLM_EXPLICIT_SIMD
#endif

#if SLM__HAS_BUILTIN(__builtin_nontemporal_store)
#define SLM__STORE_NON_TEMPORAL(value, pointer) __builtin_nontemporal_store(value, pointer)
#else
#define SLM__STORE_NON_TEMPORAL(value, pointer) (*(pointer) = (value))
#endif

#if SLM__X86 && defined(__F16C__) && SLM__HAS_BUILTIN(__builtin_ia32_vcvtps2ph256)
#define SLM_HAS_F16C 1
#else
#define SLM_HAS_F16C 0
#endif

// AVX-512: one register holds a cache line, and one masked store writes any subset of its bytes.
#if SLM__X86 && defined(__AVX512BW__) && SLM__HAS_BUILTIN(__builtin_ia32_storedquqi512_mask)
#define SLM_HAS_LINE_REGISTERS 1
#else
#define SLM_HAS_LINE_REGISTERS 0
#endif

// NVIDIA's driver defines no macro for the compute capability, so libslm defines SLM_NVIDIA_SM; other hosts may too.
#if !defined(SLM_NVIDIA_SM) && defined(__CUDA_ARCH__)
#define SLM_NVIDIA_SM (__CUDA_ARCH__ / 10)
#endif
#if defined(SLM_NVIDIA_SM) && !defined(SLM_PORTABLE)
#define SLM__PTX_TARGET SLM_NVIDIA_SM
#else
#define SLM__PTX_TARGET 0
#endif
#define SLM_HAS_CP_ASYNC (SLM__PTX_TARGET >= 80)
#define SLM_HAS_FLOAT_ATOMIC_ADD (SLM__PTX_TARGET >= 60) // atomic add of global floats and doubles

// The largest size that AMD's global_load_lds stores without gaps between work-items; 0 if it is unsupported.
#if defined(__gfx950__) && SLM__HAS_BUILTIN(__builtin_amdgcn_global_load_lds)
#define SLM_LOAD_LDS_BYTES 16
#elif defined(__gfx942__) && SLM__HAS_BUILTIN(__builtin_amdgcn_global_load_lds)
#define SLM_LOAD_LDS_BYTES 4
#else
#define SLM_LOAD_LDS_BYTES 0
#endif

// The target's sub-group variant. A variant is disabled by default until it is verified on hardware. To enable one, run
// `slm verify --full --filter native` on that hardware, and set its SLM__SUBGROUPS_BY_DEFAULT to 1.
#define SLM__NVIDIA_VARIANT 1
#define SLM__AMD_VARIANT 2
#define SLM__INTEL_VARIANT 3
#define SLM__KHRONOS_VARIANT 4
#if defined(SLM_NVIDIA_SM) && SLM_NVIDIA_SM >= 30
#define SLM__SUBGROUP_VARIANT SLM__NVIDIA_VARIANT
#define SLM__SUBGROUPS_BY_DEFAULT 0
#elif defined(__AMDGCN__) && SLM__HAS_BUILTIN(__builtin_amdgcn_ds_bpermute)
#define SLM__SUBGROUP_VARIANT SLM__AMD_VARIANT
#define SLM__SUBGROUPS_BY_DEFAULT 0
#elif defined(cl_intel_subgroups) && !SLM_IS_POCL
#define SLM__SUBGROUP_VARIANT SLM__INTEL_VARIANT
#define SLM__SUBGROUPS_BY_DEFAULT SLM_INTEL_CPU
#elif defined(cl_khr_subgroup_shuffle)
#define SLM__SUBGROUP_VARIANT SLM__KHRONOS_VARIANT
#define SLM__SUBGROUPS_BY_DEFAULT 0
#else
#define SLM__SUBGROUP_VARIANT 0
#define SLM__SUBGROUPS_BY_DEFAULT 0
#endif

// Define SLM_USE_SUBGROUPS as 1 for the native variant, if the target has one, or as 0 for the portable variant.
#ifndef SLM_USE_SUBGROUPS
#define SLM_USE_SUBGROUPS SLM__SUBGROUPS_BY_DEFAULT
// On Intel's CPU runtime, shuffles slow the work-group's reduction and scan (`slm bench operations`).
#define SLM__SUBGROUPS_FOR_GROUPS (!SLM_INTEL_CPU)
#else
#define SLM__SUBGROUPS_FOR_GROUPS 1
#endif
#if !SLM_USE_SUBGROUPS || defined(SLM_PORTABLE)
#undef SLM__SUBGROUP_VARIANT
#define SLM__SUBGROUP_VARIANT 0
#endif

// Checked mode uses only the native variant's sub-group size, which fibers do not query. Values are exchanged
// through SLM, so that checked mode detects errors that would affect other devices.
#define SLM_NATIVE_SUBGROUPS (SLM__SUBGROUP_VARIANT != 0 && !SLM_CHECKED)
#define SLM__HAS_FIXED_SUBGROUPS (SLM__SUBGROUP_VARIANT < SLM__INTEL_VARIANT)
#define SLM__QUERIES_SUBGROUP_SIZE (!SLM__HAS_FIXED_SUBGROUPS && !SLM__FIBERS)
#define SLM__GROUPS_USE_SHUFFLES (SLM_NATIVE_SUBGROUPS && SLM__SUBGROUPS_FOR_GROUPS)

// CPU drivers start a sub-group with each row of the work-group, while GPUs pack the rows.
#define SLM__ROWS_START_SUBGROUPS (SLM_INTEL_CPU || SLM_IS_POCL)

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define SLM_HAS_64_BIT_ATOMICS 1
#else
#define SLM_HAS_64_BIT_ATOMICS SLM_SERIAL_GROUPS
#endif

#if defined(cl_khr_int64_extended_atomics) && !defined(SLM_PORTABLE)
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define SLM_HAS_64_BIT_ATOMIC_LOGIC 1
#else
#define SLM_HAS_64_BIT_ATOMIC_LOGIC 0
#endif

#if defined(__has_attribute) && defined(__AMDGCN__) && !defined(SLM_PORTABLE)
#if __has_attribute(__amdgpu_max_num_work_groups__)
#define SLM_HAS_GROUP_BOUND_ATTRIBUTE 1
#endif
#endif
#ifndef SLM_HAS_GROUP_BOUND_ATTRIBUTE
#define SLM_HAS_GROUP_BOUND_ATTRIBUTE 0
#endif

// Clang has supported diagnose_if since version 5.
#define SLM__HAS_DIAGNOSE_IF 0
#ifdef __has_attribute
#if __has_attribute(__diagnose_if__)
#undef SLM__HAS_DIAGNOSE_IF
#define SLM__HAS_DIAGNOSE_IF 1
#endif
#endif

// Compilers that use SPIR may not support the llvm.assume intrinsic.
#if SLM__HAS_BUILTIN(__builtin_assume) && !defined(__SPIR__) && !defined(__SPIRV__)
#define SLM__ASSUME(condition) __builtin_assume(condition)
#else
#define SLM__ASSUME(condition) ((void)(condition))
#endif

// Inlining makes sizes compile-time constants and keeps arrays in registers.
#define SLM_INLINE static inline __attribute__((__always_inline__, __unused__))

// For a function that has a variant for each address space of a pointer parameter.
#define SLM__OVERLOADED SLM_INLINE __attribute__((__overloadable__))

// For large functions that do not benefit from inlining: PoCL optimises inlined code again in each caller, and emits
// each kernel three times.
#define SLM_OUT_OF_LINE static __attribute__((__noinline__))

// A fully unrolled loop with i from 0 to the constant count - 1.
#define SLM_UNROLLED_FOR(i, count) _Pragma("unroll") for (int i = 0; i < (int)(count); i++)

// Disables unrolling of the next loop, which saves build time for cold or already vectorised loops. For internal use
// only: Clang expands a user's macros in the pragma's tokens.
#if SLM__X86
#define SLM_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define SLM_ROLLED _Pragma("unroll 1")
#endif

// rusticl 22.3 passes no -O to Clang, and unrolls a loop with a constant trip count despite SLM_ROLLED. llvmpipe can
// then need many minutes to compile it.
#ifdef __OPTIMIZE__
#define SLM_IGNORES_UNROLL_HINT 0
#else
#define SLM_IGNORES_UNROLL_HINT 1
#endif

// Orders a work-item's non-temporal stores. Call it once, after the last store.
SLM_INLINE void simd_streaming_fence(void)
{
#if SLM__X86
    __builtin_ia32_sfence();
#else
    write_mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

#define SLM_HAS_PREFETCH (SLM__X86 || SLM_INTEL_CPU)

SLM_INLINE void slm__prefetch_address(uintptr_t address)
{
    // OpenCL's prefetch() is a no-op on PoCL, and requires a valid address.
#if SLM_HAS_PREFETCH
    __builtin_prefetch((const char *)address);
#else
    (void)address;
#endif
}

// Prefetches the cache line at `base` + `offset_bytes`. The address need not be valid.
SLM__OVERLOADED void simd_prefetch(global const void *base, size_t offset_bytes)
{
    slm__prefetch_address((uintptr_t)base + offset_bytes);
}

SLM__OVERLOADED void simd_prefetch(constant void *base, size_t offset_bytes)
{
    slm__prefetch_address((uintptr_t)base + offset_bytes);
}

#endif
