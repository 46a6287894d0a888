#include "support/junit.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "support/output_file.h"

// Returns a copy of `text`, which the caller frees, with '?' for each non-printable byte. A driver log or a kernel
// source may contain escape sequences and other bytes that are invalid in XML.
static char *sanitize_text(const char *text)
{
    char *const copy = text ? strdup(text) : nullptr;
    for (char *c = copy; c && *c; c++)
        if ((*c < ' ' && *c != '\n' && *c != '\t') || *c > '~')
            *c = '?';
    return copy;
}

static void set_attribute_to_first_line(mxml_node_t *node, const char *attribute, const char *text)
{
    char *const copy = sanitize_text(text);
    if (copy)
        mxmlElementSetAttrf(node, attribute, "%.*s", (int)strcspn(copy, "\n"), copy);
    free(copy);
}

junit_suite junit_begin_suite(const char *name)
{
    junit_suite suite = {.document = mxmlNewXML("1.0")};
    suite.node = mxmlNewElement(suite.document, "testsuite");
    set_attribute_to_first_line(suite.node, "name", name);
    return suite;
}

void junit_add_case(junit_suite *suite, const junit_case *test_case)
{
    static const char *const elements[] = {
        [JUNIT_FAILED] = "failure", [JUNIT_SKIPPED] = "skipped", [JUNIT_ERROR] = "error"};
    mxml_node_t *const node = mxmlNewElement(suite->node, "testcase");
    set_attribute_to_first_line(node, "classname", test_case->group);
    set_attribute_to_first_line(node, "name", test_case->name);
    mxmlElementSetAttrf(node, "time", "%.3f", test_case->seconds);
    suite->seconds += test_case->seconds;
    suite->counts[test_case->outcome]++;
    if (test_case->outcome == JUNIT_PASSED)
        return;
    mxml_node_t *const reason = mxmlNewElement(node, elements[test_case->outcome]);
    set_attribute_to_first_line(reason, "message", test_case->details);
    char *const details = sanitize_text(test_case->details);
    if (details)
        mxmlNewOpaque(reason, details);
    free(details);
}

slm_status junit_save(junit_suite *suite, const char *file)
{
    size_t total = 0;
    for (size_t outcome = 0; outcome < JUNIT_OUTCOME_COUNT; outcome++)
        total += suite->counts[outcome];
    mxmlElementSetAttrf(suite->node, "tests", "%zu", total);
    mxmlElementSetAttrf(suite->node, "failures", "%zu", suite->counts[JUNIT_FAILED]);
    mxmlElementSetAttrf(suite->node, "skipped", "%zu", suite->counts[JUNIT_SKIPPED]);
    mxmlElementSetAttrf(suite->node, "errors", "%zu", suite->counts[JUNIT_ERROR]);
    mxmlElementSetAttrf(suite->node, "time", "%.3f", suite->seconds);
    char *const text = mxmlSaveAllocString(suite->document, nullptr);
    const slm_status status = text ? output_save(file, text, strlen(text)) : slm_fail_out_of_memory("the JUnit report");
    free(text);
    mxmlDelete(suite->document);
    return status;
}
