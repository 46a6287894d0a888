#include "rewrite/tables.h"

#include <slm/device/checked/records.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "rewrite/types.h"

typedef struct {
    const char *file;
    unsigned line, family;
} site;

// Suppressed sites are allocated downwards from the end of `sites`, and unsuppressed sites upwards from index 1.
static site sites[SLM__MAX_SITES];
static unsigned next_site = 1, first_suppressed_site = SLM__MAX_SITES;

typedef struct suppression {
    const char *file;
    unsigned long line;
    bool is_from_option, is_ambiguous, is_matched;
    struct suppression *next;
} suppression;
static suppression *suppressions;

enum { MAX_NAMES = 1 << 14 };
static const char *names[MAX_NAMES] = {""};
static unsigned name_count = 1;

typedef struct global_variable {
    CXCursor declaration;
    size_t offset;
    struct global_variable *next;
} global_variable;
static global_variable *global_variables;
static size_t global_variable_bytes;

void suppress_sites(char *const *locations)
{
    for (suppression **link = &suppressions; *locations; locations++, link = &(*link)->next) {
        char *colon = nullptr;
        const unsigned long line = strtoul(*locations + strspn(*locations, "+?"), &colon, 10);
        *link = scratch_allocate(1, sizeof **link);
        **link = (suppression){.file = colon + (*colon != '\0'),
                               .line = line,
                               .is_from_option = **locations == '+',
                               .is_ambiguous = **locations == '?'};
    }
}

static bool match_suppressions(const site *key)
{
    const char *const slash = strrchr(key->file, '/');
    bool is_matched = false;
    for (suppression *entry = suppressions; entry; entry = entry->next)
        if (!entry->is_ambiguous && entry->line == key->line &&
            (strcmp(entry->file, key->file) == 0 ||
             (entry->is_from_option && slash && strcmp(entry->file, slash + 1) == 0)))
            is_matched = entry->is_matched = true;
    return is_matched;
}

void match_suppressions_in(const node *body)
{
    site key = {};
    key.file = get_node_location(body, &key.line);
    for (suppression *entry = suppressions; entry; entry = entry->next)
        entry->is_matched |= !entry->is_ambiguous && entry->line >= key.line &&
                             entry->line <= get_node_last_line(body) && strcmp(entry->file, key.file) == 0;
}

// Returns the index of a site with the same location and family as `key`, or 0.
static unsigned find_site(const site *key)
{
    for (unsigned distance = 1; distance < SLM__MAX_SITES; distance++) {
        const unsigned index = (next_site + SLM__MAX_SITES - distance) % SLM__MAX_SITES;
        const site *const entry = &sites[index];
        if (entry->line == key->line && entry->family == key->family && entry->file &&
            strcmp(entry->file, key->file) == 0)
            return index;
    }
    return 0;
}

unsigned register_site(const node *n, unsigned family, bool may_share)
{
    site key = {.family = family};
    key.file = get_node_location(n, &key.line);
    // A barrier is identified by its site, so the last quarter of the indices is reserved for barriers and new lines.
    const bool is_nearly_full = first_suppressed_site - next_site < SLM__MAX_SITES / 4;
    unsigned index = may_share || (is_nearly_full && family != SLM__FAMILY_BARRIER) ? find_site(&key) : 0;
    if (index)
        return index;
    if (next_site == first_suppressed_site)
        reject_node(n, scratch_format("more than %d barriers and lines that access memory", SLM__MAX_SITES - 1));
    index = match_suppressions(&key) ? --first_suppressed_site : next_site++;
    sites[index] = key;
    return index;
}

unsigned intern_name(const char *name)
{
    for (unsigned index = 1; index < name_count; index++)
        if (strcmp(names[index], name) == 0)
            return index;
    if (name_count == MAX_NAMES)
        return 0;
    names[name_count] = name;
    return name_count++;
}

size_t intern_global_variable(CXCursor variable)
{
    const CXCursor declaration = clang_getCanonicalCursor(variable);
    for (const global_variable *entry = global_variables; entry; entry = entry->next)
        if (clang_equalCursors(entry->declaration, declaration))
            return entry->offset;
    global_variable *const added = scratch_allocate(1, sizeof *added);
    *added = (global_variable){declaration, global_variable_bytes, global_variables};
    global_variables = added;
    global_variable_bytes += size_round_up(get_type_bytes(get_cursor_type(variable)), SLM__MAX_GRANULE_BYTES);
    return added->offset;
}

void tables_write(FILE *out)
{
    fprintf(out, "variables %zu%c", global_variable_bytes, 0);
    fprintf(out, "silent %u%c", first_suppressed_site, 0);
    for (const suppression *entry = suppressions; entry; entry = entry->next)
        if (!entry->is_from_option && !entry->is_matched)
            fprintf(
                out, "unmatched %s:%lu: the comment 'slm: allow race' matches nothing: %s%c", entry->file, entry->line,
                entry->is_ambiguous
                    ? "#line makes its location ambiguous; use a literal number and a distinct file name in each #line"
                    : "no memory access starts on that line",
                0);
    for (unsigned index = 1; index < SLM__MAX_SITES; index++)
        if (sites[index].file)
            fprintf(out, "site %u %u %u %s%c", index, sites[index].family, sites[index].line, sites[index].file, 0);
    for (unsigned index = 0; index < name_count; index++)
        fprintf(out, "name %s%c", names[index], 0);
}
