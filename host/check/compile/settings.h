// The configuration macros that precede the device header in checked mode.
#pragma once

#include <stdio.h>

typedef struct {
    bool fibers, profiled, rewritten, suppresses_races;
    bool without_operations; // the program does not include the header, and may define the same identifiers
} slm_check_settings;

typedef struct {
    char text[256];
} slm_check_settings_text;

static inline slm_check_settings_text slm_format_check_settings(slm_check_settings settings)
{
    slm_check_settings_text out;
    snprintf(out.text, sizeof out.text,
             "#define SLM_CHECKED 1\n#define SLM__FIBERS %d\n#define SLM__PROFILED %d\n#define SLM__REWRITTEN %d\n"
             "#define SLM__WITHOUT_OPERATIONS %d\n#define SLM__SUPPRESSES %d\n",
             settings.fibers, settings.profiled, settings.rewritten, settings.without_operations,
             settings.suppresses_races);
    return out;
}
