// Displays the progress of a long job on standard error, if that is a terminal.
#pragma once

#include <stddef.h>

typedef struct {
    size_t total_bytes; // the size of the job; 0 if unknown
    bool is_enabled;
    double start_seconds, next_update_seconds;
    int columns; // the current width of the progress line, in characters
} progress_line;

progress_line progress_start(size_t total_bytes);
void progress_show(progress_line *progress, size_t done_bytes);
// Erases the progress line.
void progress_end(progress_line *progress);
