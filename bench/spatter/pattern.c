#include "pattern.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"

typedef struct {
    const char *text, *cursor;
} pattern_parser;

static slm_status report_syntax_error(const pattern_parser *parser, const char *what)
{
    return slm_fail(SLM_ERR_ARGUMENT, "character %td of '%.60s': expected %s", parser->cursor - parser->text + 1,
                    parser->text, what);
}

static void skip_spaces(pattern_parser *parser)
{
    while (isspace((unsigned char)*parser->cursor))
        parser->cursor++;
}

// Consumes `token`, which must be uppercase, if the input matches it case-insensitively.
static bool consume_token(pattern_parser *parser, const char *token)
{
    skip_spaces(parser);
    size_t length = 0;
    while (token[length] && toupper((unsigned char)parser->cursor[length]) == token[length])
        length++;
    parser->cursor += token[length] ? 0 : length;
    return !token[length];
}

static slm_status read_number(pattern_parser *parser, const char *name, size_t min, size_t max, size_t *value)
{
    skip_spaces(parser);
    // On lists of millions of indices this loop is 3x faster than strtoull(). It stops before `number` can overflow.
    const char *end = parser->cursor;
    size_t number = 0;
    for (; *end >= '0' && *end <= '9' && number <= max; end++)
        number = 10 * number + (size_t)(*end - '0');
    *value = number;
    if (end == parser->cursor || *end == '.' || *value < min || *value > max) {
        (void)report_syntax_error(parser, name);
        return slm_fail(SLM_ERR_ARGUMENT, "%s, an integer from %zu to %zu", slm_last_error(), min, max);
    }
    parser->cursor = end;
    return SLM_OK;
}

static slm_status read_field(pattern_parser *parser, const char *name, size_t max, size_t *value)
{
    char description[48];
    snprintf(description, sizeof description, "':' and %s", name);
    return consume_token(parser, ":") ? read_number(parser, name, 1, max, value)
                                      : report_syntax_error(parser, description);
}

slm_status spatter_pattern_allocate(spatter_pattern *pattern, size_t length)
{
    if (length == 0 || length > SPATTER_MAX_INDICES)
        return slm_fail(SLM_ERR_ARGUMENT, "the pattern has %zu indices; it must have 1 to %d", length,
                        SPATTER_MAX_INDICES);
    pattern->indices = calloc(length, sizeof(size_t));
    pattern->length = length;
    return pattern->indices ? SLM_OK : slm_fail_out_of_memory("a pattern");
}

static slm_status read_list(pattern_parser *parser, const char *name, size_t max, spatter_pattern *list)
{
    size_t length = 1;
    for (const char *c = parser->cursor; *c && *c != ':'; c++)
        length += *c == ',';
    SLM_TRY(spatter_pattern_allocate(list, length));
    for (size_t j = 0; j < length; j++)
        SLM_TRY(j == 0 || consume_token(parser, ",") ? read_number(parser, name, 0, max, &list->indices[j])
                                                     : report_syntax_error(parser, "','"));
    return SLM_OK;
}

static slm_status report_index_overflow(const pattern_parser *parser)
{
    return slm_fail(SLM_ERR_ARGUMENT, "'%.60s' exceeds the maximum index %zu", parser->text, SPATTER_MAX_NUMBER);
}

static slm_status read_uniform(pattern_parser *parser, spatter_pattern *pattern)
{
    size_t length = 0, stride = 0;
    SLM_TRY(read_field(parser, "the length", SPATTER_MAX_INDICES, &length));
    SLM_TRY(read_field(parser, "the stride", SPATTER_MAX_NUMBER, &stride));
    if (stride > SPATTER_MAX_NUMBER / length)
        return report_index_overflow(parser);
    if (consume_token(parser, ":")) {
        pattern->delta = length * stride;
        if (!consume_token(parser, "NR"))
            SLM_TRY(read_number(parser, "NR or the delta", 0, SPATTER_MAX_NUMBER, &pattern->delta));
    }
    SLM_TRY(spatter_pattern_allocate(pattern, length));
    for (size_t j = 0; j < length; j++)
        pattern->indices[j] = j * stride;
    return SLM_OK;
}

static slm_status read_gaps(pattern_parser *parser, spatter_pattern *pattern, spatter_pattern *locations,
                            spatter_pattern *gaps)
{
    size_t length = 0;
    SLM_TRY(read_field(parser, "the length", SPATTER_MAX_INDICES, &length));
    SLM_TRY(consume_token(parser, ":") ? read_list(parser, "a gap location", SPATTER_MAX_NUMBER, locations)
                                       : report_syntax_error(parser, "':' and the gap locations"));
    SLM_TRY(consume_token(parser, ":") ? read_list(parser, "a gap", SPATTER_MAX_NUMBER, gaps)
                                       : report_syntax_error(parser, "':' and the gaps"));
    if (gaps->length != 1 && gaps->length != locations->length)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "'%.60s' has %zu gaps for %zu location(s); expected one gap, or one per location", parser->text,
                        gaps->length, locations->length);
    SLM_TRY(spatter_pattern_allocate(pattern, length));
    // As in Spatter, locations are matched in order. A location that is out of order or out of range disables all
    // remaining gaps.
    size_t next = 0;
    for (size_t j = 0; j < length; j++) {
        const bool at_gap = next < locations->length && locations->indices[next] == j;
        pattern->indices[j] = at_gap ? gaps->indices[next++ % gaps->length] : 1;
    }
    pattern->unused_gap_count = locations->length - next;
    if (pattern->indices[0] == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "'%.60s' starts at index -1: a gap at location 0 must be at least 1",
                        parser->text);
    for (size_t j = 0, index = SIZE_MAX; j < length; j++)
        if ((pattern->indices[j] = index += pattern->indices[j]) > SPATTER_MAX_NUMBER)
            return report_index_overflow(parser);
    return SLM_OK;
}

static slm_status read_mostly_stride_one(pattern_parser *parser, spatter_pattern *pattern)
{
    spatter_pattern locations = {}, gaps = {};
    const slm_status status = read_gaps(parser, pattern, &locations, &gaps);
    free(locations.indices);
    free(gaps.indices);
    return status;
}

static slm_status read_laplacian(pattern_parser *parser, spatter_pattern *pattern)
{
    size_t dimensions = 0, order = 0, problem_size = 0;
    SLM_TRY(read_field(parser, "the dimensions", SPATTER_MAX_INDICES, &dimensions));
    SLM_TRY(read_field(parser, "the order", SPATTER_MAX_INDICES, &order));
    SLM_TRY(read_field(parser, "the problem size", SPATTER_MAX_NUMBER, &problem_size));
    size_t centre = order;
    for (size_t d = 1; d < dimensions; d++)
        if (!size_multiply(centre, problem_size, &centre) || centre > SPATTER_MAX_NUMBER / 2)
            return report_index_overflow(parser);
    const size_t arm = dimensions * order;
    SLM_TRY(spatter_pattern_allocate(pattern, 2 * arm + 1));
    pattern->indices[arm] = centre;
    for (size_t k = 0, step = 1; k < arm; k++) {
        step *= k > 0 && k % order == 0 ? problem_size : 1;
        pattern->indices[arm + 1 + k] = centre + (k % order + 1) * step;
        pattern->indices[arm - 1 - k] = centre - (k % order + 1) * step;
    }
    pattern->delta = 1;
    return SLM_OK;
}

slm_status spatter_pattern_parse(const char *text, spatter_pattern *pattern)
{
    pattern_parser parser = {text, text};
    SLM_TRY(consume_token(&parser, "UNIFORM")     ? read_uniform(&parser, pattern)
            : consume_token(&parser, "MS1")       ? read_mostly_stride_one(&parser, pattern)
            : consume_token(&parser, "LAPLACIAN") ? read_laplacian(&parser, pattern)
            : isalpha((unsigned char)*parser.cursor)
                ? report_syntax_error(&parser, "UNIFORM, MS1, LAPLACIAN or a list of indices")
                : read_list(&parser, "an index", SPATTER_MAX_NUMBER, pattern));
    skip_spaces(&parser);
    return *parser.cursor ? report_syntax_error(&parser, "the end") : SLM_OK;
}

static int compare_pages(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

// A no-op destructor: the tree's keys point into one array, which is freed separately.
static void skip_key_destruction([[maybe_unused]] void *key)
{
}

slm_status spatter_pattern_compress(spatter_pattern *pattern)
{
    enum { PAGE_INDICES = 4096 / sizeof(double) };
    size_t *const pages = malloc(pattern->length * sizeof *pages);
    void *tree = nullptr;
    size_t j = 0;
    for (size_t count = 0; pages && j < pattern->length; j++) {
        pages[count] = pattern->indices[j] / PAGE_INDICES;
        size_t *const *const found = tsearch(&pages[count], &tree, compare_pages);
        if (!found)
            break;
        pattern->indices[j] = (size_t)(*found - pages) * PAGE_INDICES + pattern->indices[j] % PAGE_INDICES;
        count += *found == &pages[count];
    }
    tdestroy(tree, skip_key_destruction);
    free(pages);
    return j == pattern->length ? SLM_OK : slm_fail_out_of_memory("a pattern's pages");
}
