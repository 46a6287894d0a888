#include "cli/verify/report.h"

#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "results/pool.h"
#include "support/junit.h"

json_t *verify_serialize_skips(const verify_run *run)
{
    json_t *const skips = json_array(), *const by_reason = json_object();
    for (size_t i = 0; i < run->list->count; i++) {
        const verify_result *const result = &run->results[i];
        if (result->outcome != VERIFY_SKIPPED || !result->details)
            continue;
        char reason[256];
        snprintf(reason, sizeof reason, "%.*s", (int)strcspn(result->details, "\n"), result->details);
        json_t *skip = json_object_get(by_reason, reason);
        if (!skip) {
            skip = json_pack("{s:o, s:i, s:s}", "reason", cli_make_json_string(reason), "count", 0, "example",
                             run->list->cases[i].name);
            json_array_append_new(skips, skip);
            json_object_set_nocheck(by_reason, reason, skip);
        }
        json_t *const count = json_object_get(skip, "count");
        json_integer_set(count, json_integer_value(count) + 1);
    }
    json_decref(by_reason);
    return skips;
}

void verify_print_json(const verify_run *run)
{
    static const char *const outcome_names[] = {
        [VERIFY_PASSED] = "passed", [VERIFY_FAILED] = "failed", [VERIFY_SKIPPED] = "skipped"};
    json_t *const cases = json_array();
    for (size_t i = 0; i < run->list->count; i++) {
        const verify_result *const result = &run->results[i];
        json_array_append_new(cases, json_pack("{s:s, s:s, s:f, s:o*}", "name", run->list->cases[i].name, "status",
                                               outcome_names[result->outcome], "seconds", result->seconds, "details",
                                               result->details ? cli_make_json_string(result->details) : nullptr));
    }
    json_t *const document = json_pack("{s:s, s:o, s:I}", "version", SLM_VERSION, "device",
                                       cli_serialize_device(&run->device), "seed", (json_int_t)run->seed);
    for (size_t outcome = 0; outcome <= VERIFY_SKIPPED; outcome++)
        json_object_set_new(document, outcome_names[outcome], json_integer((json_int_t)run->counts[outcome]));
    json_object_set_new(document, "cases", cases);
    cli_print_json(document);
}

slm_status verify_save_junit(const verify_run *run, const char *file)
{
    junit_suite suite = junit_begin_suite(pool_format("slm verify on %s", run->device.name));
    for (size_t i = 0; i < run->list->count; i++) {
        static const junit_outcome outcomes[] = {
            [VERIFY_PASSED] = JUNIT_PASSED, [VERIFY_FAILED] = JUNIT_FAILED, [VERIFY_SKIPPED] = JUNIT_SKIPPED};
        const char *const name = run->list->cases[i].name;
        const verify_result *const result = &run->results[i];
        const char *const group = pool_format("slm.%.*s", (int)strcspn(name, "/"), name);
        junit_add_case(&suite, &(junit_case){group, name, result->seconds, outcomes[result->outcome], result->details});
    }
    return junit_save(&suite, file);
}
