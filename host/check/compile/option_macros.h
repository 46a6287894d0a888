// The macros that -D and -U build options set. Each driver has its own rules for quotes and backslashes, so only the
// names are parsed here. The driver reports the definitions, through the query program of device_macros.c.
#pragma once

#include <stdio.h>

#include "check/compile/subprocess.h"

// Writes `format`, which has one %.*s, for the name of each -D and -U in `options`.
void slm_write_option_macros(FILE *out, const char *format, const char *options);

// Like slm_write_option_macros(), but writes `format` for every identifier in `options`, quoted or not.
void slm_write_option_identifiers(FILE *out, const char *format, const char *options);

bool slm_is_option_macro(const char *options, const char *name, size_t name_length);

// Writes string literals that the driver's preprocessor expands to one line NAME=BODY or NAME(PARAMETERS)=BODY for each
// macro that `options` defines. The output requires SLM__QUOTE_VALUE, and undefines every identifier in `options`.
void slm_write_option_macro_query(FILE *out, const char *options);

// Appends Clang's -D option for one output line of the macro query. Overwrites `body`.
slm_status slm_add_option_macro(slm_command *command, const char *head, char *body);
