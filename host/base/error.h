// Records the error message that slm_last_error() returns.
#pragma once

#include <slm/slm.h>

// Sets the calling thread's error message. An argument may be slm_last_error(), to append to the previous message.
void slm_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Sets the error message and evaluates to `status`. A macro lets static analyzers see the returned status.
#define slm_fail(status, ...) (slm_set_error(__VA_ARGS__), (slm_status)(status))

#define slm_fail_out_of_memory(what) slm_fail(SLM_ERR_MEMORY, "out of memory for %s", what)

// Returns the status from the enclosing function if `call` fails. The enclosing function must hold no resources.
#define SLM_TRY(call)                          \
    do {                                       \
        const slm_status call_status = (call); \
        if (call_status != SLM_OK)             \
            return call_status;                \
    } while (0)

// Returns SLM_ERR_ARGUMENT from a public function if the parameter `pointer` is NULL.
#define SLM_REQUIRE(pointer)                                                         \
    do {                                                                             \
        if (!(pointer))                                                              \
            return slm_fail(SLM_ERR_ARGUMENT, "%s: %s is NULL", __func__, #pointer); \
    } while (0)

// Validates the parameters of a public constructor: rejects a NULL `owner`, `params` or `out`, and sets *out to NULL.
#define SLM_REQUIRE_CREATE(owner, params, out) \
    do {                                       \
        SLM_REQUIRE(out);                      \
        *(out) = nullptr;                      \
        SLM_REQUIRE(owner);                    \
        SLM_REQUIRE(params);                   \
    } while (0)
