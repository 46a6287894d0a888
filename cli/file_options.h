// The options of every subcommand that reads a file IN and writes a file OUT.
#pragma once

#include <argp.h>

#include "array_io/array_input.h"

typedef struct {
    const char *files[2]; // the paths of IN and OUT, which may be equal
    array_flags flags;
    const char *device, *target;
    slm_strategy strategy;
    bool prints_plan;
} file_options;

// Each array has one child parser, whose input is a file_options. The second array adds --target and --describe.
extern const struct argp_child file_parsers[], file_and_plan_parsers[];

// Parses the type name of --type, --to or --index-type.
array_type option_parse_array_type(const struct argp_state *state, const char *text);

// Parses up to `capacity` comma-separated integers into `values`, and returns their count.
size_t option_parse_integers(const struct argp_state *state, const char *option, const char *text, int64_t *values,
                             size_t capacity);
// Parses comma-separated sizes, one of which may be -1.
array_shape option_parse_shape(const struct argp_state *state, const char *option, const char *text);
// Parses comma-separated finite numbers into `*factors`, and returns their count.
size_t option_parse_factors(const struct argp_state *state, const char *option, const char *text,
                            const double **factors);

// Returns the name of one index of the inferred axis of `shape`, for error messages.
const char *format_slice_name(const array_shape *shape);

// The last paragraph of the --help text of each subcommand that reads IN and writes OUT.
#define FILES_HELP                                                                                                   \
    "A .npy input specifies its type and shape, and an OUT that ends in .npy stores them. `-` is standard input or " \
    "output. OUT is created only when complete, and may be IN."
