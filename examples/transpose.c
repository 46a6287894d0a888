// Transposes a matrix through a padded tile in SLM.
#include "example.h"

enum { EXTENT = 256 };

int main(void)
{
    static float in[EXTENT][EXTENT], out[EXTENT][EXTENT];
    for (int i = 0; i < EXTENT * EXTENT; i++)
        in[i / EXTENT][i % EXTENT] = (float)i;
    run_kernel("transpose", (slm_launch_params){.groups = {EXTENT / 32, EXTENT / 32}, .group_size = {32, 8}},
               (array){SLM_FLOAT, out, sizeof out}, (array){SLM_FLOAT, in, sizeof in});

    size_t mismatch_count = 0;
    for (int i = 0; i < EXTENT * EXTENT; i++)
        mismatch_count += out[i % EXTENT][i / EXTENT] != (float)i;
    return report_result("transpose", mismatch_count);
}
