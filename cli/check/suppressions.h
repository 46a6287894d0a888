// Reads, matches and generates suppression files. Each entry is a line of one of these forms:
//
//   KIND KERNEL_GLOB line TEXT
//   KIND KERNEL_GLOB variable NAME
#pragma once

#include "cli/check/sources.h"
#include "layer/findings.h"
#include "results/pool.h"
#include "runtime/checker.h"

typedef struct {
    slm_suppression rule;
    const char *location; // the entry's FILE:LINE
    bool is_matched;
} suppression_entry;

typedef struct {
    LIST(suppression_entry) entries;
    LIST(const char *) texts; // the contents of the loaded files, followed by the generated entries
    const char *serialized;   // `entries` in the format of FINDINGS_SUPPRESSIONS_VARIABLE; NULL if there are none
} suppression_list;

// Appends the entries of `file` to `list`.
slm_status suppressions_load(suppression_list *list, const char *file);

// Marks each entry that matches `finding`, and returns whether any does. `line` is the line of finding->fault.side.
bool suppressions_match(suppression_list *list, const char *kernel, const finding_diagnostic *finding,
                        source_line line);

// Appends to list->texts an entry for `fault`, which this run does not apply. `line` is the line of fault->side.
void suppressions_generate_entry(suppression_list *list, const char *kernel, const slm_fault *fault, source_line line);

slm_status suppressions_save(const suppression_list *list, const char *file);
