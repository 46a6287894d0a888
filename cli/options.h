// Parses the option values that several subcommands share. An invalid value exits with argp's usage error.
#pragma once

#include <argp.h>
#include <slm/slm.h>

#include "support/scalar.h"

// The option keys are outside the character range, so argp defines no short options for them.
enum {
    OPTION_DEVICE = 256,
    OPTION_JSON,
    OPTION_STRATEGY,
    OPTION_TYPE,
    OPTION_ELEM_BYTES,
    OPTION_ROWS,
    OPTION_COLS,
    OPTION_LANES,
    OPTION_STRIDE,
    OPTION_SEED,
    OPTION_CHECK,
    OPTION_TARGET,
    OPTION_WAVE,
    OPTION_DESCRIBE,
    OPTION_RAW,
    OPTION_OFFSET,
    OPTION_LENGTH,
    OPTION_PLOT,
    OPTION_TIME_LIMIT,
    OPTION_FIRST_PRIVATE
};

// Entries for a subcommand's argp_option array.
// clang-format off
#define DEVICE_OPTION {"device", OPTION_DEVICE, "DEVICE", 0, "An index or part of a name from `slm devices`", 0}
#define JSON_OPTION {"json", OPTION_JSON, nullptr, 0, "Print JSON", 0}
#define CHECK_OPTION \
    {"check", OPTION_CHECK, nullptr, 0, "Check SLM accesses for errors: bounds, alignment, races and barriers", 0}
#define TARGET_OPTION {"target", OPTION_TARGET, "NAME", 0, "A GPU, such as sm_90, gfx942, dg2 or H100", 0}
#define WAVE_OPTION {"wave", OPTION_WAVE, "N", 0, "Work-items per wave, if the GPU supports several sizes", 0}
#define DESCRIBE_OPTION {"describe", OPTION_DESCRIBE, nullptr, 0, "Print the plan to standard error", 0}
#define RAW_OPTION {"raw", OPTION_RAW, nullptr, 0, "Read and write no .npy or WAV headers: every byte is data", 0}
#define STRATEGY_OPTION {"strategy", OPTION_STRATEGY, "NAME", 0, "auto (default), registers or tiles", 0}
#define TYPE_OPTION {"type", OPTION_TYPE, "TYPE", 0, "The element type, such as uchar, u8, half or float32", 0}
#define LANES_OPTION {"lanes", OPTION_LANES, "N", 0, "Lanes in a vector, 1 to 64", 0}
#define STRIDE_OPTION {"stride", OPTION_STRIDE, "N", 0, "Vectors in a chunk", 0}
#define ELEM_BYTES_OPTION {"elem-bytes", OPTION_ELEM_BYTES, "N", 0, "Or the element size in bytes", 0}
#define ROWS_OPTION {"rows", OPTION_ROWS, "N", 0, "Rows of a source matrix", 0}
#define COLS_OPTION {"cols", OPTION_COLS, "N", 0, "Columns of a source matrix", 0}
#define PLOT_OPTION {"plot", OPTION_PLOT, "FILE", 0, "Draw the results into a .svg or .png file, with gnuplot", 0}
#define TIME_LIMIT_OPTION \
    {"time-limit", OPTION_TIME_LIMIT, "SECONDS", 0, "Stop after this total time, with partial results", 0}
// clang-format on

// Exits with the usage error `message` unless `condition` is true.
void option_require(const struct argp_state *state, bool condition, const char *message);
// Parses OPTION_TYPE or OPTION_ELEM_BYTES into `*elem_bytes`, and rejects a conflict with an earlier value.
void option_parse_element(const struct argp_state *state, int key, const char *text, size_t *elem_bytes);

// Parses a decimal, 0x or 0b integer from `min` to `max`.
uint64_t option_parse_number(const struct argp_state *state, const char *option, const char *text, uint64_t min,
                             uint64_t max);
// Parses an integer with an optional suffix K, M, G, KiB, MiB or GiB. `option` is printed without added dashes.
size_t option_parse_bytes(const struct argp_state *state, const char *option, const char *text);
size_t option_parse_bytes_or_zero(const struct argp_state *state, const char *option, const char *text);
// Parses `text` as X, X,Y or X,Y,Z into `sizes`. Omitted sizes are 0.
void option_parse_dimensions(const struct argp_state *state, const char *option, const char *text, uint64_t min,
                             size_t sizes[3]);
double option_parse_positive(const struct argp_state *state, const char *option, const char *text);
// Parses --time-limit, and returns the deadline on the clock of get_monotonic_seconds().
double option_parse_deadline(const struct argp_state *state, const char *text);
const scalar_type *option_parse_type(const struct argp_state *state, const char *text);
// Exits with a usage error that lists the scalar types, followed by `more_names`.
void option_reject_type(const struct argp_state *state, const char *text, const char *more_names);
// Parses a value of `type`, and returns its bit pattern. `option` is printed without added dashes.
uint64_t option_parse_value(const struct argp_state *state, const char *option, const scalar_type *type,
                            const char *text);
// Like option_parse_value(), for use after argp has finished. Returns false if `text` is invalid.
bool option_scan_value(const scalar_type *type, const char *text, uint64_t *bits);
slm_strategy option_parse_strategy(const struct argp_state *state, const char *text);
