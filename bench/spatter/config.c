#include "config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "bench/timing.h"

typedef enum { GATHER, SCATTER, GS, MULTIGATHER, MULTISCATTER, KERNELS } kernel_kind;
static const char *const kernel_names[KERNELS] = {"gather", "scatter", "gs", "multigather", "multiscatter"};

static const char *const known_keys[] = {"name",  "kernel",       "pattern",       "pattern-gather", "pattern-scatter",
                                         "delta", "delta-gather", "delta-scatter", "count",          "wrap",
                                         "nruns", "pattern-size", "boundary"};

typedef struct {
    json_t *object;
    const spatter_suite *suite;
    size_t pattern_size, boundary;
} config_reader;

static json_t *find_config_value(const config_reader *reader, const char *requested_key)
{
    const char *key;
    json_t *value = json_object_get(reader->object, requested_key);
    if (value)
        return value;
    json_object_foreach(reader->object, key, value)
        if (strcasecmp(key, requested_key) == 0)
            return value;
    return nullptr;
}

static json_t *find_value(const config_reader *reader, const char *key)
{
    json_t *const value = find_config_value(reader, key);
    return value ? value : json_object_get(reader->suite->flags, key);
}

// Returns whether the keys `earlier` and `later` both appear on the command line, in that order.
static bool are_flags_in_order(const config_reader *reader, const char *earlier, const char *later)
{
    json_t *const flags = reader->suite->flags;
    void *iterator = find_config_value(reader, earlier) || find_config_value(reader, later)
                         ? nullptr
                         : json_object_iter_at(flags, earlier);
    while (iterator && strcmp(json_object_iter_key(iterator), later) != 0)
        iterator = json_object_iter_next(flags, iterator);
    return iterator;
}

// Adds the notice `text` unless it is already present. Releases the caller's reference to `text`.
static void add_notice(const config_reader *reader, json_t *text)
{
    json_object_set_new(reader->suite->notices, json_string_value(text), json_true());
    json_decref(text);
}

static bool is_known_key(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(known_keys); i++)
        if (strcasecmp(key, known_keys[i]) == 0)
            return true;
    return false;
}

static void add_key_notices(const config_reader *reader)
{
    const char *key;
    const json_t *value;
    json_object_foreach(reader->object, key, value) {
        if (strcasecmp(key, "seed") == 0 || strcasecmp(key, "local-work-size") == 0)
            add_notice(reader, json_sprintf("key '%s' is not applicable, and is ignored", key));
        else if (!is_known_key(key))
            add_notice(reader, json_sprintf("key '%s' is unknown, and is ignored", key));
    }
    json_object_foreach(reader->suite->flags, key, value) {
        if (find_config_value(reader, key))
            add_notice(reader, json_sprintf("key '%s' in a config overrides the flag", key));
        else if (reader->suite->from_file)
            add_notice(reader,
                       json_sprintf("the flag sets '%s' where a config lacks it; with -f, Spatter ignores it", key));
    }
}

static slm_status prefix_error_with_key(const char *key, slm_status status)
{
    return status == SLM_OK ? SLM_OK : slm_fail(status, "key '%s': %s", key, slm_last_error());
}

static slm_status reject_value(const json_t *value, const char *expected)
{
    char *const text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    slm_set_error("%.60s is not %s", text ? text : "the value", expected);
    free(text);
    return SLM_ERR_ARGUMENT;
}

// Parses `value` as an integer in [min, max]. Accepts floating-point notation such as 1e6, which scripts generate.
static slm_status parse_integer(const json_t *value, size_t min, size_t max, size_t *out)
{
    const double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number) || number < (double)min || number > (double)max) {
        (void)reject_value(value, "an integer");
        return slm_fail(SLM_ERR_ARGUMENT, "%s from %zu to %zu", slm_last_error(), min, max);
    }
    *out = (size_t)number;
    return SLM_OK;
}

// Reads the integer at `key` into *out. Leaves *out unchanged if `key` is missing.
static slm_status read_number(const config_reader *reader, const char *key, size_t min, size_t max, size_t *out)
{
    const json_t *const value = find_value(reader, key);
    return value ? prefix_error_with_key(key, parse_integer(value, min, max, out)) : SLM_OK;
}

static slm_status read_string(const config_reader *reader, const char *key, const char **out)
{
    const json_t *const value = find_value(reader, key);
    *out = json_is_string(value) ? json_string_value(value) : *out;
    return !value || json_is_string(value) ? SLM_OK : prefix_error_with_key(key, reject_value(value, "a string"));
}

static slm_status read_indices(const config_reader *reader, const json_t *value, spatter_pattern *pattern)
{
    if (!value)
        return slm_fail(SLM_ERR_ARGUMENT, "missing, but required by the kernel");
    SLM_TRY(json_is_string(value)  ? spatter_pattern_parse(json_string_value(value), pattern)
            : json_is_array(value) ? spatter_pattern_allocate(pattern, json_array_size(value))
                                   : reject_value(value, "a pattern"));
    for (size_t j = 0; j < json_array_size(value); j++)
        if (parse_integer(json_array_get(value, j), 0, SPATTER_MAX_NUMBER, &pattern->indices[j]) != SLM_OK)
            return slm_fail(SLM_ERR_ARGUMENT, "element %zu: %s", j, slm_last_error());
    if (reader->pattern_size > pattern->length)
        return slm_fail(SLM_ERR_ARGUMENT, "the pattern has %zu indices, fewer than the pattern-size of %zu",
                        pattern->length, reader->pattern_size);
    pattern->length = reader->pattern_size ? reader->pattern_size : pattern->length;
    for (size_t j = 0; j < pattern->length; j++)
        pattern->indices[j] %= reader->boundary;
    return reader->suite->compress ? spatter_pattern_compress(pattern) : SLM_OK;
}

// Reads the keys "pattern<suffix>" and "delta<suffix>".
static slm_status read_pattern(const config_reader *reader, const char *suffix, spatter_pattern *pattern)
{
    char delta_key[32], key[32];
    snprintf(delta_key, sizeof delta_key, "delta%s", suffix);
    snprintf(key, sizeof key, "pattern%s", suffix);
    size_t delta = 8;
    SLM_TRY(read_number(reader, delta_key, 0, SPATTER_MAX_NUMBER, &delta));
    pattern->delta = delta;
    SLM_TRY(prefix_error_with_key(key, read_indices(reader, find_value(reader, key), pattern)));
    // A generator's delta overrides the delta key of a JSON config. On the command line, the later option takes
    // precedence.
    if (are_flags_in_order(reader, key, delta_key))
        pattern->delta = delta;
    if (pattern->unused_gap_count > 0)
        add_notice(reader,
                   json_sprintf("'%s' ignores its last %zu gap(s), as Spatter does: locations must be ascending and "
                                "less than the length",
                                json_string_value(find_value(reader, key)), pattern->unused_gap_count));
    return SLM_OK;
}

// Reads a two-level pattern, and replaces each index i of `inner` with element i of the outer pattern.
static slm_status read_nested_pattern(const config_reader *reader, const char *suffix, spatter_pattern *inner)
{
    spatter_pattern outer = {};
    slm_status status = read_pattern(reader, "", &outer);
    if (status == SLM_OK)
        status = read_pattern(reader, suffix, inner);
    for (size_t j = 0; j < inner->length && status == SLM_OK; j++) {
        if (inner->indices[j] < outer.length)
            inner->indices[j] = outer.indices[inner->indices[j]];
        else
            status =
                slm_fail(SLM_ERR_ARGUMENT, "key 'pattern%s': element %zu is %zu, but 'pattern' has only %zu indices",
                         suffix, j, inner->indices[j], outer.length);
    }
    inner->delta = outer.delta;
    free(outer.indices);
    return status;
}

static slm_status read_operands(const config_reader *reader, kernel_kind kernel, size_t wrap, spatter_config *config)
{
    config->dst.wrap = config->src.wrap = config->count;
    if (kernel == GS) {
        SLM_TRY(read_pattern(reader, "-gather", &config->src.pattern));
        SLM_TRY(read_pattern(reader, "-scatter", &config->dst.pattern));
        if (config->src.pattern.length != config->dst.pattern.length)
            return slm_fail(SLM_ERR_ARGUMENT,
                            "key 'pattern-scatter': the pattern has %zu indices, but 'pattern-gather' has %zu",
                            config->dst.pattern.length, config->src.pattern.length);
        return SLM_OK;
    }
    const bool gathers = kernel == GATHER || kernel == MULTIGATHER;
    spatter_operand *const sparse = gathers ? &config->src : &config->dst;
    spatter_operand *const dense = gathers ? &config->dst : &config->src;
    SLM_TRY(kernel < GS ? read_pattern(reader, "", &sparse->pattern)
                        : read_nested_pattern(reader, gathers ? "-gather" : "-scatter", &sparse->pattern));
    const size_t length = sparse->pattern.length;
    *dense = (spatter_operand){
        .pattern = {.length = length, .delta = length}, .wrap = size_min(wrap, config->count), .is_dense = true};
    return SLM_OK;
}

slm_status spatter_config_read(const spatter_suite *suite, size_t index, spatter_config *config)
{
    json_t *const object = json_array_get(suite->configs, index);
    *config = (spatter_config){.name = "", .kernel = "gather", .count = 1024, .runs = 10};
    if (!json_is_object(object))
        return reject_value(object, "an object");
    config_reader reader = {.object = object, .suite = suite};
    add_key_notices(&reader);
    size_t wrap = 1;
    SLM_TRY(read_string(&reader, "name", &config->name));
    SLM_TRY(read_string(&reader, "kernel", &config->kernel));
    SLM_TRY(read_number(&reader, "count", 1, SPATTER_MAX_NUMBER, &config->count));
    SLM_TRY(read_number(&reader, "wrap", 1, SPATTER_MAX_NUMBER, &wrap));
    SLM_TRY(read_number(&reader, "nruns", 1, BENCH_MAX_ROUNDS, &config->runs));
    SLM_TRY(read_number(&reader, "pattern-size", 0, SPATTER_MAX_NUMBER, &reader.pattern_size));
    SLM_TRY(read_number(&reader, "boundary", 0, SPATTER_MAX_NUMBER, &reader.boundary));
    // Use Spatter's default boundary, which limits a suite's memory to 65 GB.
    if (reader.boundary == 0)
        reader.boundary = size_max((65000000000U - 1) / sizeof(double) / json_array_size(suite->configs) / 2, 1);

    kernel_kind kernel = 0;
    while (kernel < KERNELS && strcasecmp(config->kernel, kernel_names[kernel]) != 0)
        kernel++;
    if (kernel == KERNELS)
        return prefix_error_with_key(
            "kernel", reject_value(find_value(&reader, "kernel"), "gather, scatter, gs, multigather or multiscatter"));
    config->kernel = kernel_names[kernel];
    SLM_TRY(read_operands(&reader, kernel, wrap, config));
    const size_t length = config->dst.pattern.length;
    if (!size_multiply(config->count, length * sizeof(double) * (kernel == GS ? 2 : 1), &config->bytes) ||
        config->bytes > INT64_MAX)
        return slm_fail(SLM_ERR_ARGUMENT, "key 'count': %zu times %zu elements overflow size_t", config->count, length);
    return SLM_OK;
}

uint32_t spatter_config_compute_hash(const spatter_config *config)
{
    // The hash is FNV-1a, applied to 64-bit indices instead of bytes.
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t j = 0; j < config->dst.pattern.length; j++) {
        hash = (hash ^ (config->src.is_dense ? j : config->src.pattern.indices[j])) * 0x100000001B3;
        hash = (hash ^ (config->dst.is_dense ? j : config->dst.pattern.indices[j])) * 0x100000001B3;
    }
    return (uint32_t)(hash ^ hash >> 32);
}

void spatter_config_free(spatter_config *config)
{
    free(config->dst.pattern.indices);
    free(config->src.pattern.indices);
}
