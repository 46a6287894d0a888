// The process-wide helper threads of native moves. The calling thread starts on the tasks at once, and helpers join as
// they wake, so a loop is never much slower than on one thread.
#pragma once

#include <stddef.h>

enum { SLM_MAX_THREADS = 16 };

// Runs the tasks in [first, end).
typedef void slm_task_function(const void *data, size_t first, size_t end);

// Runs `task_count` tasks on at most `thread_count` threads, which include the calling thread. The calling thread runs
// all tasks if another loop is using the helpers, if no thread can be created, or in a child of a process with helpers.
void slm_run_tasks(slm_task_function *function, const void *data, size_t task_count, size_t thread_count);
