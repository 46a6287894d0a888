// printf in fibers. Before version 7, PoCL inlines every caller of printf into the kernel, which leaves a fiber without
// a frame. A fiber therefore logs the arguments, and the worker replays them to the driver's printf at its end.
//
// For call number N, the rewriter defines the packed struct slm__printf_arguments_N and a case of slm__replay_printf().
#ifndef SLM_DEVICE_CHECKED_PRINTF_H
#define SLM_DEVICE_CHECKED_PRINTF_H

#include "fibers.h"

#if SLM__REWRITTEN && !SLM__POCL_7
#define SLM__LOGS_PRINTF 1

// The header of a log entry, which is followed by the arguments.
typedef struct {
    uint slm__call_index, slm__entry_bytes;
} slm__printf_entry;

SLM_INLINE global slm__printf_entry *slm__get_printf_entry(global slm__worker *worker, uint offset)
{
    return (global slm__printf_entry *)((uintptr_t)worker + SLM__PRINTF_LOG_OFFSET + offset);
}

SLM_INLINE uint slm__get_printf_log_bytes(global slm__worker *worker)
{
    return worker->printf_log_bytes;
}

// Returns -1 if the log is full, as printf does when the driver's much smaller buffer is full.
SLM__NOINLINE int slm__log_printf(uint index, private const uchar *arguments, uint bytes)
{
    global slm__worker *const worker = slm__get_fiber()->worker;
    const uint size = sizeof(slm__printf_entry) + ((bytes + 7) & -8);
    if (size > SLM__PRINTF_LOG_BYTES - worker->printf_log_bytes)
        return -1;
    global slm__printf_entry *const entry = slm__get_printf_entry(worker, worker->printf_log_bytes);
    *entry = (slm__printf_entry){index, size};
    for (uint i = 0; i < bytes; i++)
        ((global uchar *)(entry + 1))[i] = arguments[i];
    worker->printf_log_bytes += size;
    return 0;
}

#define SLM__PRINTF_POINTER(pointer...) (uintptr_t)(pointer)
#define SLM__PRINTF(index, arguments...)                                                 \
    ({                                                                                   \
        const slm__printf_arguments_##index slm__values = {arguments};                   \
        slm__log_printf(index, (private const uchar *)&slm__values, sizeof slm__values); \
    })
#define SLM__REPLAY_PRINTF_LOG(name, worker)                                                                   \
    for (uint slm__position_bytes = 0;                                                                         \
         slm__calls_printf_##name && slm__position_bytes < slm__get_printf_log_bytes(worker);) {               \
        global const slm__printf_entry *const slm__entry = slm__get_printf_entry(worker, slm__position_bytes); \
        slm__replay_printf(slm__entry->slm__call_index, slm__entry + 1);                                       \
        slm__position_bytes += slm__entry->slm__entry_bytes;                                                   \
    }
#else
#define SLM__REPLAY_PRINTF_LOG(name, worker)
#endif

// The arguments' types are unavailable without the rewriter, so this replacement only evaluates the arguments.
#if !SLM__REWRITTEN && !SLM__POCL_7
#undef printf
// clang-format off
#define printf(arguments...)                                   \
    ({                                                         \
        _Pragma("clang diagnostic push")                       \
        _Pragma("clang diagnostic ignored \"-Wunused-value\"") \
        (void)(arguments);                                     \
        _Pragma("clang diagnostic pop")                        \
        0;                                                     \
    })
// clang-format on
#endif

#endif
