// Injects a failure into one OpenCL call or allocation of libslm, and counts the live resources.
#pragma once

// The number of calls that succeed before the injected failure. A negative value disables injection.
extern long calls_until_failure;
extern const char *failed_call;
// The number of references to OpenCL objects, and the number of allocated memory blocks.
extern long live_object_count, live_allocation_count;
