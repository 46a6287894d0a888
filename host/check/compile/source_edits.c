// Applies the two source edits that checked mode cannot implement with macros:
//
// - A region argument of a helper function is wrapped in SLM__TAG_CALL_SITE, so that a barrier in the helper can
//   identify its call site. A call that is not visible in the tokens is left unchanged, and reported as unchecked.
// - A kernel's name becomes a macro, so unrelated uses of the same identifier are renamed.
#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "runtime/tokens.h"

enum { MAX_LIST_ELEMENTS = 64 };

// A parenthesized list such as `name(a, b)`. `delimiters` holds the bracket or comma before and after each element.
typedef struct {
    const slm_token *name, *delimiters[MAX_LIST_ELEMENTS + 1];
    size_t count;
} token_list;

// Returns false if no list starts at `name`, or if a preprocessor directive interrupts the list.
static bool parse_list(const slm_token *name, token_list *list)
{
    if (!slm_token_is_name(name) || !slm_token_equals(name + 1, "(") || slm_token_equals(name - 1, "define"))
        return false;
    list->name = name;
    list->delimiters[0] = name + 1;
    list->count = 0;
    int depth = 1;
    for (const slm_token *token = name + 2; depth > 0; token++) {
        if (token->length == 0 || token->directive != name->directive || list->count == MAX_LIST_ELEMENTS)
            return false;
        depth += slm_token_get_nesting_delta(token);
        if (depth == 0 || (depth == 1 && slm_token_equals(token, ",")))
            list->delimiters[++list->count] = token;
    }
    return true;
}

// Returns a bitmask of the list elements that declare a parameter of type slm_t. The mask is 0 for a call.
static uint64_t get_region_parameter_mask(const token_list *list)
{
    uint64_t regions = 0;
    for (size_t i = 0; i < list->count; i++) {
        bool is_region = false;
        const slm_token *token = list->delimiters[i] + 1;
        for (; slm_token_is_name(token); token++)
            is_region |= slm_token_equals(token, "slm_t");
        regions |= (uint64_t)(is_region && token == list->delimiters[i + 1]) << i;
    }
    return regions;
}

static bool has_function_body(const token_list *list)
{
    return slm_token_equals(list->delimiters[list->count] + 1, "{");
}

typedef struct {
    const slm_token *name;
    size_t parameter_count;
    uint64_t regions;
} helper_function;

// Skips functions that return a region, since the result would propagate the callee's call chain to the caller.
static size_t find_helpers(const slm_token *tokens, helper_function *helpers)
{
    size_t count = 0;
    token_list list;
    for (const slm_token *token = tokens + 1; token->length > 0; token++)
        if (parse_list(token, &list) && get_region_parameter_mask(&list) && !slm_token_equals(token - 1, "slm_t") &&
            (has_function_body(&list) || slm_token_equals(list.delimiters[list.count] + 1, ";")) &&
            (slm_token_is_name(token - 1) || slm_token_equals(token - 1, "*") || slm_token_equals(token - 1, ")")) &&
            !slm_token_equals(token, "sizeof"))
            helpers[count++] = (helper_function){token, list.count, get_region_parameter_mask(&list)};
    return count;
}

// If `list` is a call of a helper function, returns a bitmask of its region arguments. Otherwise returns 0.
static uint64_t get_region_argument_mask(const token_list *list, const helper_function *helpers, size_t helper_count)
{
    if (has_function_body(list) || get_region_parameter_mask(list))
        return 0;
    for (const helper_function *helper = helpers; helper < helpers + helper_count; helper++)
        if (helper->parameter_count == list->count && helper->name->length == list->name->length &&
            memcmp(helper->name->text, list->name->text, list->name->length) == 0)
            return helper->regions;
    return 0;
}

// The source edits to apply to one token.
typedef struct {
    bool opens, closes; // an SLM__TAG_CALL_SITE wrapper starts before the token, or ends after it
    bool is_renamed;    // written as __name__, which denotes the same attribute but is not a macro
    unsigned site;      // the call site index; 0 lets the preprocessor assign the index
} token_edit;

// All region arguments of a call share one site index. A call inside a macro needs a new index per expansion.
static void mark_calls(const slm_token *tokens, const helper_function *helpers, size_t helper_count, token_edit *edits)
{
    unsigned next_site = SLM__FIRST_CALL_SITE;
    token_list list;
    for (const slm_token *token = tokens + 1; token->length > 0; token++) {
        const uint64_t regions = parse_list(token, &list) ? get_region_argument_mask(&list, helpers, helper_count) : 0;
        if (!regions)
            continue;
        const unsigned site = token->directive || next_site == SLM__MAX_SITES ? 0 : next_site++;
        for (size_t i = 0; i < list.count; i++) {
            const slm_token *const first = list.delimiters[i] + 1, *const last = list.delimiters[i + 1] - 1;
            if (regions >> i & 1 && first <= last) {
                edits[first - tokens] = (token_edit){.opens = true, .site = site};
                edits[last - tokens].closes = true;
            }
        }
    }
}

static bool is_name_in_list(const slm_token *token, const char *names)
{
    for (const char *cursor = names; *cursor; cursor += strcspn(cursor, ";"), cursor += *cursor != '\0')
        if (strcspn(cursor, ";") == token->length && memcmp(cursor, token->text, token->length) == 0)
            return true;
    return false;
}

static bool is_tested_as_macro(const slm_token *token)
{
    const slm_token *const before = token - 1 - slm_token_equals(token - 1, "(");
    return token->directive && (slm_token_equals(before, "ifdef") || slm_token_equals(before, "ifndef") ||
                                slm_token_equals(before, "defined"));
}

// Marks unrelated uses of a kernel's name, such as `#ifdef fast` or `__attribute__((aligned(16)))`.
static void mark_name_collisions(const slm_token *tokens, const char *kernel_names, token_edit *edits)
{
    int attribute_depth = 0;
    for (const slm_token *token = tokens + 1; token->length > 0; token++) {
        if (attribute_depth > 0 || slm_token_equals(token - 1, "__attribute__"))
            attribute_depth += slm_token_get_nesting_delta(token);
        const bool is_attribute = attribute_depth == 2 && slm_token_equals(token + 1, "(");
        edits[token - tokens].is_renamed =
            (is_attribute || is_tested_as_macro(token)) && is_name_in_list(token, kernel_names);
    }
}

static slm_status apply_edits(const slm_token *tokens, const token_edit *edits, size_t count, char **annotated)
{
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    for (size_t i = 1; i < count; i++) {
        const char *const gap = tokens[i - 1].text + tokens[i - 1].length;
        fwrite(gap, 1, (size_t)(tokens[i].text - gap), out.file);
        if (edits[i].opens && edits[i].site)
            fprintf(out.file, "SLM__TAG_CALL_SITE(%u, ", edits[i].site);
        else if (edits[i].opens)
            fputs("SLM__TAG_CALL_SITE(SLM__NEXT_SITE, ", out.file);
        fprintf(out.file, edits[i].is_renamed ? "__%.*s__" : "%.*s", (int)tokens[i].length, tokens[i].text);
        if (edits[i].closes)
            fputc(')', out.file);
    }
    return slm_string_stream_close(&out, SLM_OK, annotated);
}

slm_status slm_annotate_source(const char *source, const char *kernel_names, char **annotated)
{
    slm_token *tokens = nullptr;
    size_t count = 0;
    SLM_TRY(slm_tokenize(source, &tokens, &count));
    helper_function *const helpers = calloc(count, sizeof *helpers);
    token_edit *const edits = calloc(count, sizeof *edits);
    if (helpers && edits) {
        mark_calls(tokens, helpers, find_helpers(tokens, helpers), edits);
        mark_name_collisions(tokens, kernel_names, edits);
    }
    const slm_status status =
        helpers && edits ? apply_edits(tokens, edits, count, annotated) : slm_fail_out_of_memory("a program's source");
    free(edits);
    free(helpers);
    free(tokens);
    return status;
}
