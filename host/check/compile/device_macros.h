// Queries the device compiler's predefined macros, so that Clang selects the same #if branches as the driver.
#pragma once

#include "check/compile/subprocess.h"

// Appends to `command` a -D or -U option for each macro that `text` may test, matching the device's definition under
// `options`. Appends the macros that `options` defines, as parsed by the driver, to `option_macros`.
slm_status slm_add_device_macros(slm_context *context, const char *text, const char *options, slm_command *command,
                                 slm_command *option_macros);

// Returns the value of the option -D`name` in `command`, or NULL if `command` has no such option.
const char *slm_get_macro_value(const slm_command *command, const char *name);
