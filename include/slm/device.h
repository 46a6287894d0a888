// slm's device API: ESIMD's shared-local-memory operations for OpenCL C 1.2 and later.
//
// One work-item holds an entire vector as a private array: `float v[32]` is ESIMD's simd<float, 32>.
// Offsets into SLM are in bytes. The destination is the first argument. Each argument is evaluated once.
// Names with a double underscore are private.
#ifndef SLM_DEVICE_H
#define SLM_DEVICE_H

// hide_names.h saves and undefines the user's macros while this header is parsed, so its functions may use unprefixed
// local names. The header's macros expand in user code, where the user's macros are restored. Apart from parameters and
// OpenCL keywords, their bodies therefore use only slm__ names, and spell attributes __like_this__.
// The build generates hide_names.h and restore_names.h, so an unbuilt checkout lacks both.
#if __has_include("device/hide_names.h")
#include "device/hide_names.h"
#endif

// bounds.h must be first, since it redefines work-item functions that the other headers use.
#include "device/bounds.h"
#include "device/region.h"

// Checked mode injects this header into programs that do not include it, and that may define the same identifiers.
#if !SLM__WITHOUT_OPERATIONS
#include "device/arrange.h"
#include "device/atomic.h"
#include "device/atomic_global.h"
#include "device/block.h"
#include "device/block2d.h"
#include "device/chunks.h"
#include "device/compact.h"
#include "device/copy.h"
#include "device/elementwise.h"
#include "device/gather.h"
#include "device/group.h"
#include "device/half.h"
#include "device/histogram.h"
#include "device/mask.h"
#include "device/matrix.h"
#include "device/reduce.h"
#include "device/scan.h"
#include "device/select.h"
#include "device/simd.h"
#include "device/sort.h"
#include "device/subgroup.h"
#include "device/sync.h"
#include "device/target.h"
#include "device/vector.h"
#include "device/view.h"
#endif

#if __has_include("device/restore_names.h")
#include "device/restore_names.h"
#endif

#endif
