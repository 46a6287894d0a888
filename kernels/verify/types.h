// The storage types of verify's kernels. A type without arithmetic on the device is stored as bits.
#include <slm/device.h>

#ifndef STORED
#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define STORED(type) JOIN(stored_, type)

typedef char stored_char;
typedef uchar stored_uchar;
typedef short stored_short;
typedef ushort stored_ushort;
typedef int stored_int;
typedef uint stored_uint;
typedef long stored_long;
typedef ulong stored_ulong;
typedef slm_half stored_half;
typedef float stored_float;
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half stored_real_half;
#endif
#ifdef cl_khr_fp64
typedef double stored_double;
#else
typedef ulong stored_double;
#endif
#endif
