// Deinterleaves x, y and z coordinates with a user-defined kernel.
#include "example.h"

enum { GROUPS = 100, COUNT = GROUPS * 48 };

int main(void)
{
    static float points[COUNT], planes[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        points[i] = (float)i;
    run_kernel("deinterleave", (slm_launch_params){.groups = {GROUPS}, .group_size = {3}},
               (array){SLM_FLOAT, planes, sizeof planes}, (array){SLM_FLOAT, points, sizeof points});

    size_t mismatch_count = 0;
    for (size_t i = 0; i < COUNT; i++)
        mismatch_count += planes[i - i % 48 + i % 3 * 16 + i % 48 / 3] != points[i];
    return report_result("deinterleave", mismatch_count);
}
