// The JSON and JUnit output of slm verify.
#pragma once

#include <jansson.h>

#include "verify/runner.h"

// Returns an array with one entry per skip reason: the reason, the number of cases, and the first case's name.
json_t *verify_serialize_skips(const verify_run *run);

void verify_print_json(const verify_run *run);
slm_status verify_save_junit(const verify_run *run, const char *file);
