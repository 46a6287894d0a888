// Loads a Spatter suite, whose patterns may have millions of indices.
#pragma once

#include <jansson.h>
#include <slm/slm.h>

// Like json_file_load(), but an array pattern may be returned as the equivalent string "a,b,c".
slm_status spatter_file_load(const char *name, json_t **configs);
