// Determines which accesses a checked launch did not check. For a rewritten kernel, the rewriter reports the result.
// Otherwise there are three inputs: the source tokens, the driver's static local memory size, and the launch state. The
// tokens and the size are complementary: the tokens show a variable that the compiler eliminated, and the size includes
// a variable that is declared in an included file.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "check/check.h"
#include "check/compile/instrumented_source.h"
#include "runtime/tokens.h"

static_assert((int)SLM_UNSEEN_ARGUMENTS == SLM__UNCHECKED_ARGUMENTS &&
                  (int)SLM_UNSEEN_POINTERS == SLM__UNCHECKED_POINTERS &&
                  (int)SLM_UNSEEN_BARRIERS == SLM__UNCHECKED_BARRIERS &&
                  (int)SLM_UNSEEN_CALLS == SLM__UNCHECKED_CALLS && (int)SLM_UNSEEN_BUFFERS == SLM__UNCHECKED_BUFFERS &&
                  (int)SLM_UNSEEN_GLOBAL_RACES == SLM__UNCHECKED_RACES,
              "the host and device coverage flags must be equal");

static bool is_local_keyword(const slm_token *token)
{
    return slm_token_equals(token, "local") || slm_token_equals(token, "__local");
}

// Returns whether `name` ends a parameter declaration such as `local slm_storage *const name`.
static bool is_local_pointer_declaration(const slm_token *name)
{
    bool is_local = false, is_pointer = false;
    for (const slm_token *token = name - 1; slm_token_is_name(token) || slm_token_equals(token, "*"); token--) {
        is_local |= is_local_keyword(token);
        is_pointer |= slm_token_equals(token, "*");
    }
    return is_local && is_pointer && (slm_token_equals(name + 1, ",") || slm_token_equals(name + 1, ")"));
}

// Returns the last token of the function definition or prototype that contains `token`.
static const slm_token *find_function_end(const slm_token *token)
{
    for (int depth = 0; token->length > 0; token++) {
        depth += slm_token_equals(token, "{") - slm_token_equals(token, "}");
        if (depth <= 0 && (slm_token_equals(token, "}") || slm_token_equals(token, ";")))
            break;
    }
    return token;
}

static bool is_from_local_argument(const slm_token *name)
{
    return slm_token_equals(name - 1, "(") && slm_token_equals(name - 2, "slm_from_local") &&
           slm_token_equals(name + 1, ",");
}

// Returns whether the `local` parameter `name` may be used other than through slm_from_local(). Scans every function
// that has such a parameter, and every macro.
static bool may_access_parameter_directly(const slm_token *tokens, const char *name)
{
    const slm_token *scope_end = nullptr;
    for (const slm_token *token = tokens + 1; token->length > 0; token++) {
        if (!slm_token_equals(token, name))
            continue;
        if (is_local_pointer_declaration(token))
            scope_end = find_function_end(token);
        else if ((token->directive || (scope_end && token < scope_end)) && !is_from_local_argument(token) &&
                 !slm_token_equals(token - 1, "."))
            return true;
    }
    // If the source does not declare the parameter, assume that the kernel accesses it directly.
    return !scope_end;
}

// Returns whether `token` starts a non-pointer declaration such as `local uint bins[16]`.
static bool is_local_variable_declaration(const slm_token *token)
{
    if (!is_local_keyword(token) || !slm_token_is_name(token + 1) || token[1].directive != token->directive)
        return false;
    const char *const directive = token->directive;
    while (token->length > 0 && token->directive == directive && !strchr("*[;,=)", *token->text))
        token++;
    return token->directive != directive || !slm_token_equals(token, "*");
}

static bool has_local_variable(const slm_token *token, const slm_token *end)
{
    while (token < end && !is_local_variable_declaration(token))
        token++;
    return token < end;
}

// Returns whether `macro` is used in the token range [first, end), or in a directive other than its definition.
static bool may_expand_macro_in_range(const slm_token *tokens, const slm_token *macro, const slm_token *first,
                                      const slm_token *end)
{
    for (const slm_token *token = tokens + 1; token->length > 0; token++)
        if (token->length == macro->length && !memcmp(token->text, macro->text, macro->length) &&
            (token->directive ? token->directive != macro->directive : token >= first && token < end))
            return true;
    return false;
}

// PoCL 6 reports no static local memory, so variables that a macro declares must be found in the tokens too.
static bool has_macro_local_variable(const slm_token *tokens, const slm_token *first, const slm_token *end)
{
    for (const slm_token *token = tokens + 1; token->length > 0; token++) {
        if (token->directive != token->text || !slm_token_equals(token + 1, "define") || !slm_token_is_name(token + 2))
            continue;
        const slm_token *directive_end = token;
        while (directive_end->directive == token->directive)
            directive_end++;
        if (has_local_variable(token, directive_end) && may_expand_macro_in_range(tokens, token + 2, first, end))
            return true;
    }
    return false;
}

// If a macro generates the kernel's declarator, its body cannot be located, so the entire source is scanned.
static bool has_kernel_local_variable(const slm_token *tokens, size_t count, const char *name)
{
    bool is_defined = false;
    for (const slm_token *token = tokens + 1; token->length > 0; token++) {
        if (!slm_token_equals(token, name) || !slm_token_equals(token + 1, "("))
            continue;
        const slm_token *const end = find_function_end(token);
        if (has_local_variable(token, end) || has_macro_local_variable(tokens, token, end))
            return true;
        is_defined |= slm_token_equals(end, "}");
    }
    return !is_defined && has_local_variable(tokens, tokens + count);
}

slm_status slm_scan_unchecked_memory(slm_kernel *kernel, const char *source)
{
    slm_token *tokens = nullptr;
    size_t count = 0;
    SLM_TRY(slm_tokenize(source, &tokens, &count));
    kernel->declares_variables = has_kernel_local_variable(tokens, count, kernel->name);
    for (size_t i = 0; i < kernel->signature.count && !kernel->unchecked_argument; i++) {
        const slm_parameter *const parameter = &kernel->signature.parameters[i];
        if (parameter->space == CL_KERNEL_ARG_ADDRESS_LOCAL && may_access_parameter_directly(tokens, parameter->name))
            kernel->unchecked_argument = parameter->name;
    }
    free(tokens);
    return SLM_OK;
}

enum { REGION_ALIGNMENT = 16 };

// Returns whether the driver reports more static local memory than the regions and its reserved bytes account for. The
// excess must be raw `local` variables.
static bool has_unaccounted_slm(const slm_kernel *kernel, const slm__launch_state *state)
{
    const size_t reserved_bytes =
        size_round_up(kernel->reserved_slm_bytes, state->declared_bytes ? REGION_ALIGNMENT : 1);
    return kernel->checked_slm_bytes > reserved_bytes + state->declared_bytes;
}

void slm_compute_coverage(const slm_kernel *kernel, const slm__launch_state *state, slm_coverage *coverage)
{
    *coverage = (slm_coverage){.checked = true, .unseen = state->unchecked};
    if (kernel->rewritten) {
        const slm_rewritten_kernel *const properties = slm_find_rewritten_kernel(kernel->rewritten, kernel->name);
        coverage->unseen |= properties->unchecked;
        if (!properties->has_barriers && !properties->has_subgroup_barriers)
            coverage->unseen &= ~(unsigned)SLM_UNSEEN_BARRIERS;
    } else if (kernel->declares_variables || has_unaccounted_slm(kernel, state)) {
        coverage->unseen |= SLM_UNSEEN_VARIABLES;
    }
    if (kernel->rewrite_error)
        coverage->unseen |= SLM_UNSEEN_BUFFERS;
    char argument[256] = "a local argument that is passed to slm_from_local() inside an expression";
    if (kernel->unchecked_argument) {
        coverage->unseen |= SLM_UNSEEN_ARGUMENTS;
        snprintf(argument, sizeof argument,
                 "the local argument '%.64s' (use it only as slm_from_local(%.64s, bytes), in the main source file)",
                 kernel->unchecked_argument, kernel->unchecked_argument);
    }
    // The description of each slm_unseen flag, indexed by bit position.
    const char *const descriptions[] = {
        "plain local variables",
        argument,
        kernel->rewritten ? "local memory that is passed to assembly or to an unknown function"
                          : "accesses through slm_pointer()",
        "divergent barriers, which PoCL hides on this device",
        "whether all work-items reached a helper function's barrier by the same call",
        kernel->rewritten
            ? "buffers that a pointer cannot be traced to, or that are passed to assembly or to an unknown function"
            : "the bounds of buffers",
        "data races on global memory, since their shadow does not fit in memory or the launch has too many barriers",
    };
    for (size_t bit = 0; bit < COUNT_OF(descriptions); bit++) {
        const size_t length = strlen(coverage->text);
        if (coverage->unseen >> bit & 1)
            snprintf(coverage->text + length, sizeof coverage->text - length, "%s%s", length ? "; " : "",
                     descriptions[bit]);
    }
    const size_t length = strlen(coverage->text);
    if (kernel->rewrite_error)
        snprintf(coverage->text + length, sizeof coverage->text - length, "; the source was not rewritten: %s",
                 kernel->rewrite_error);
}
