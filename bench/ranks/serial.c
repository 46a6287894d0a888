#include <string.h>

#include "ranks.h"

ranks_t ranks_initialize(void)
{
    return (ranks_t){.count = 1};
}

void ranks_finalize(void)
{
}

void ranks_reduce_sum([[maybe_unused]] double *values, [[maybe_unused]] int count)
{
}

char *ranks_gather_text(const char *text)
{
    return strdup(text);
}
