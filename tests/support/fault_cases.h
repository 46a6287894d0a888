// Runs a file of test cases, each with one injected error and a fixed variant. A case is declared in one of two ways:
//
//   CASE(name, kind, detail)     a separate kernel, with FAULT as a macro
//   KERNEL(name)                 a kernel that contains WHEN cases
//   WHEN(name, kind, variable)   a branch that a kernel argument selects, with FAULT as another argument
//
// WHEN avoids one PoCL build for each case and variant. The erroneous line ends with "// expected-error". A line that
// is out of case order, as in a helper function, ends with "// expected-error:" and the names of its cases.
#pragma once

#include "support.h"

typedef struct {
    char name[64], kernel[64];
    char kind[16];   // a slm_fault_kind without its prefix, or NONE
    char detail[64]; // for a WHEN case, the variable that the diagnostic names, or NONE
    uint32_t branch; // the line number of the WHEN; 0 for a CASE
    size_t line;
} error_case;

extern error_case error_cases[];
extern size_t error_case_count;

// Parses tests/kernels/`file_name`. test_each_error_is_reported() fails if it has fewer than `min_count` cases.
void load_error_cases(const char *file_name, size_t min_count);

// Omits the BARRIER cases if has_unchecked_barriers() is true.
void test_each_error_is_reported(void **state);
void test_each_fixed_variant_matches_unchecked(void **state);

// Loads the cases, defines KERNEL, WHEN, ITEM and SYNC for them, and runs the program's registered tests. Then runs the
// two tests above, and runs every test whose name starts with test_each_ on Oclgrind. Returns the number of failed
// tests.
int run_error_case_tests(const char *file_name, size_t min_count);
