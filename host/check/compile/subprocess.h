// Runs the subprocesses for source rewriting: Clang's preprocessor and slm-rewrite. Both are optional dependencies.
#pragma once

#include <limits.h>
#include <slm/slm.h>

// A growable command line. Zero-initialize the struct. slm_command_run() reports an earlier allocation failure.
typedef struct {
    char *arguments; // the argument list, in glibc's argz format
    size_t bytes;
    bool failed;
} slm_command;

void slm_command_add_argument(slm_command *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Initializes `command` with the path of slm-rewrite. On SLM_ERR_BUILD, the message names the packages to install.
slm_status slm_command_init_rewriter(slm_command *command);

// Runs `command` with `input` on stdin, and frees `command`. Stores the null-terminated standard output in *output,
// which the caller frees. On SLM_ERR_BUILD, the message is the first line of standard error, and *output may still be
// set.
slm_status slm_command_run(slm_command *command, const char *input, char **output, size_t *output_bytes);
void slm_command_free(slm_command *command);

// Stores the file's null-terminated contents in *text, which the caller frees.
slm_status slm_read_file(const char *path, char **text);
slm_status slm_read_binary_file(const char *path, char **contents, size_t *bytes);
