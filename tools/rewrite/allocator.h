// An arena allocator whose memory is never freed, and the rewriter's fatal error handler.
#pragma once

#include <stddef.h>

// Returns zero-initialized memory for `count` items of `item_bytes` bytes each.
void *scratch_allocate(size_t count, size_t item_bytes);
const char *scratch_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Prints the reason why the source cannot be rewritten to stderr, and exits with EXIT_FAILURE.
[[noreturn]] void abort_rewrite(const char *format, ...) __attribute__((format(printf, 1, 2)));
