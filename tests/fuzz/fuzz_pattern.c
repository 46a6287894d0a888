// libFuzzer target for Spatter's pattern syntax (`make fuzz`).
#include <stdlib.h>
#include <string.h>

#include "bench/spatter/pattern.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = strndup((const char *)data, bytes);
    spatter_pattern pattern = {};
    if (spatter_pattern_parse(text, &pattern) == SLM_OK) {
        for (size_t j = 0; j < pattern.length; j++)
            if (pattern.indices[j] > SPATTER_MAX_NUMBER)
                abort();
        if (pattern.length == 0 || pattern.delta > SPATTER_MAX_NUMBER ||
            (pattern.length < 9999 && spatter_pattern_compress(&pattern) != SLM_OK))
            abort();
    }
    free(pattern.indices);
    free(text);
    return 0;
}
