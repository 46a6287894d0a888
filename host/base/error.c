#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// MESSAGE_BYTES holds the start of a build log, which contains the first errors.
enum { MESSAGE_BYTES = 8192 };

static thread_local char last_error[MESSAGE_BYTES];

const char *slm_last_error(void)
{
    return last_error;
}

void slm_set_error(const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    memcpy(last_error, message, strlen(message) + 1);
}
