// Loads a JSON file in UTF-8, or in UTF-16 with a byte-order mark.
#pragma once

#include <jansson.h>
#include <slm/slm.h>

// Loads the file `name`. In an array of objects, a syntax error identifies the object by `element_name` and index.
slm_status json_file_load(const char *name, const char *element_name, json_t **out);
