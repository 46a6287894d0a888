#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "results/pool.h"

// Parses the number at the start of `text`, and returns a pointer past it. Returns NULL if there is no digit, or if the
// value overflows 64 bits.
static const char *scan_number(const char *text, uint64_t *value, int *base)
{
    *base = !strncasecmp(text, "0x", 2) ? 16 : !strncasecmp(text, "0b", 2) ? 2 : 10;
    const char *const digits = *base == 10 ? text : text + 2;
    char *end = nullptr;
    errno = 0;
    *value = strtoull(digits, &end, *base);
    // The first character is tested because strtoull() also accepts spaces and signs.
    return isxdigit((unsigned char)*digits) && end != digits && errno == 0 ? end : nullptr;
}

uint64_t option_parse_number(const struct argp_state *state, const char *option, const char *text, uint64_t min,
                             uint64_t max)
{
    uint64_t value = 0;
    int base = 0;
    const char *const rest = scan_number(text, &value, &base);
    if (!rest || *rest || value < min || value > max)
        argp_error(state, "--%s is '%s'; it must be an integer from %" PRIu64 " to %" PRIu64, option, text, min, max);
    return value;
}

static size_t parse_byte_size(const struct argp_state *state, const char *option, const char *text, size_t min)
{
    static const char *const units[][2] = {{"", "B"}, {"K", "KiB"}, {"M", "MiB"}, {"G", "GiB"}};
    uint64_t value = 0;
    int base = 0;
    size_t bytes = 0;
    const char *const rest = scan_number(text, &value, &base);
    for (size_t i = 0; rest && i < COUNT_OF(units); i++)
        if ((!strcasecmp(rest, units[i][0]) || !strcasecmp(rest, units[i][1])) &&
            size_multiply(value, (size_t)1 << 10 * i, &bytes) && bytes >= min)
            return bytes;
    argp_error(state, "%s is '%s'; it must be a size such as 4096, 64K or 256M", option, text);
    return 0;
}

size_t option_parse_bytes(const struct argp_state *state, const char *option, const char *text)
{
    return parse_byte_size(state, option, text, 1);
}

size_t option_parse_bytes_or_zero(const struct argp_state *state, const char *option, const char *text)
{
    return parse_byte_size(state, option, text, 0);
}

void option_parse_dimensions(const struct argp_state *state, const char *option, const char *text, uint64_t min,
                             size_t sizes[3])
{
    memset(sizes, 0, 3 * sizeof *sizes);
    const char *rest = text;
    for (size_t d = 0; d < 3; d++, rest++) {
        int base = 0;
        uint64_t value = 0;
        rest = scan_number(rest, &value, &base);
        sizes[d] = value;
        if (rest && value >= min && !*rest)
            return;
        if (!rest || value < min || *rest != ',')
            break;
    }
    argp_error(state, "--%s is '%s'; it must be X, X,Y or X,Y,Z, with integers from %" PRIu64 " to 2^64 - 1", option,
               text, min);
}

double option_parse_positive(const struct argp_state *state, const char *option, const char *text)
{
    char *end = nullptr;
    const double value = strtod(text, &end);
    if (*end || !isfinite(value) || value <= 0)
        argp_error(state, "--%s is '%s'; it must be a positive number", option, text);
    return value;
}

double option_parse_deadline(const struct argp_state *state, const char *text)
{
    return get_monotonic_seconds() + option_parse_positive(state, "time-limit", text);
}

void option_reject_type(const struct argp_state *state, const char *text, const char *more_names)
{
    const char *names = "";
    for (size_t i = 0; i < SCALAR_TYPE_COUNT; i++)
        names = pool_format("%s%s%s (%s)", names, i ? ", " : "", scalar_types[i].name, scalar_types[i].short_name);
    argp_error(state, "unknown type '%s'; the types are %s%s", text, names, more_names);
}

const scalar_type *option_parse_type(const struct argp_state *state, const char *text)
{
    const scalar_type *const type = scalar_find_type(text);
    if (!type)
        option_reject_type(state, text, "");
    return type;
}

static bool scan_float(const scalar_type *type, const char *text, uint64_t *bits)
{
    char *end = nullptr;
    errno = 0;
    // strtof() parses a float, because strtod() and a conversion would round the value twice.
    const double value = type->bytes == sizeof(float) ? (double)strtof(text, &end) : strtod(text, &end);
    *bits = scalar_encode_float(type, value);
    const bool is_literal_infinity = isinf(value) && errno == 0;
    return end != text && !*end && (!isinf(scalar_decode_float(type, *bits)) || is_literal_infinity);
}

// -1 sets all bits in any integer type. A 0x or 0b prefix specifies the bit pattern.
static bool scan_integer(const scalar_type *type, const char *text, uint64_t *bits)
{
    const bool negative = *text == '-', is_signed = type->kind == SCALAR_SIGNED;
    uint64_t magnitude = 0;
    int base = 0;
    const char *const rest = scan_number(text + (negative || *text == '+'), &magnitude, &base);
    const uint64_t all_bits = scalar_encode_integer(type, -1);
    const uint64_t max = negative                  ? (is_signed ? all_bits / 2 + 1 : 1)
                         : is_signed && base == 10 ? all_bits / 2
                                                   : all_bits;
    *bits = (negative ? 0 - magnitude : magnitude) & all_bits;
    return rest && !*rest && magnitude <= max;
}

bool option_scan_value(const scalar_type *type, const char *text, uint64_t *bits)
{
    return type->kind == SCALAR_FLOAT ? scan_float(type, text, bits) : scan_integer(type, text, bits);
}

uint64_t option_parse_value(const struct argp_state *state, const char *option, const scalar_type *type,
                            const char *text)
{
    uint64_t bits = 0;
    if (!option_scan_value(type, text, &bits))
        argp_error(state, "%s is '%s', which is not a value of type %s", option, text, type->name);
    return bits;
}

slm_strategy option_parse_strategy(const struct argp_state *state, const char *text)
{
    for (slm_strategy strategy = SLM_STRATEGY_AUTO; strategy <= SLM_STRATEGY_TILES; strategy++)
        if (!strcasecmp(text, slm_strategy_name(strategy)))
            return strategy;
    argp_error(state, "--strategy is '%s'; it must be auto, registers or tiles", text);
    return SLM_STRATEGY_AUTO;
}

void option_require(const struct argp_state *state, bool condition, const char *message)
{
    if (!condition)
        argp_error(state, "%s", message);
}

void option_parse_element(const struct argp_state *state, int key, const char *text, size_t *elem_bytes)
{
    const scalar_type *const type = key == OPTION_TYPE ? option_parse_type(state, text) : nullptr;
    const size_t bytes = type ? type->bytes : option_parse_number(state, "elem-bytes", text, 1, SLM_MAX_ELEM_BYTES);
    if (*elem_bytes && *elem_bytes != bytes)
        argp_error(state, "--type and --elem-bytes specify conflicting element sizes: %zu and %zu bytes", *elem_bytes,
                   bytes);
    *elem_bytes = bytes;
}
