// Writes test results as a JUnit XML file.
#pragma once

#include <mxml.h>
#include <slm/slm.h>

typedef enum { JUNIT_PASSED, JUNIT_FAILED, JUNIT_SKIPPED, JUNIT_ERROR, JUNIT_OUTCOME_COUNT } junit_outcome;

typedef struct {
    const char *group, *name;
    double seconds;
    junit_outcome outcome;
    const char *details; // optional; the first line is the message
} junit_case;

typedef struct {
    mxml_node_t *document, *node;
    double seconds; // the sum over the cases
    size_t counts[JUNIT_OUTCOME_COUNT];
} junit_suite;

junit_suite junit_begin_suite(const char *name);
void junit_add_case(junit_suite *suite, const junit_case *test_case);
// Writes `suite` to `file` and frees `suite`.
slm_status junit_save(junit_suite *suite, const char *file);
