// Creates the output files of `slm report` whose paths the user did not specify. No existing file is overwritten.
#pragma once

#include <slm/slm.h>

// Returns `html_path` without its extension or, if `html_path` is NULL, a file name with the date and time.
const char *report_choose_stem(const char *html_path);
// Returns an error if report_create_file() would fail for `stem` and `extension`. Does not create a file.
slm_status report_check_file(const char *stem, const char *extension);
// Saves `text` as STEM.EXTENSION or, if that file exists, as STEM-2.EXTENSION and so on. Stores the path in `*path`.
slm_status report_create_file(const char *stem, const char *extension, const char *text, const char **path);
