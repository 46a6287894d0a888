// Computes a histogram of bytes in SLM.
#include "example.h"

enum { BYTES = 1000003 };

int main(void)
{
    static unsigned char bytes[BYTES];
    cl_uint counts[256] = {}, gold[256] = {};
    for (size_t i = 0; i < BYTES; i++)
        gold[bytes[i] = (unsigned char)(i * i >> 7)]++;
    run_kernel("histogram", (slm_launch_params){.groups = {32}, .group_size = {256}},
               (array){SLM_UINT, counts, sizeof counts}, (array){SLM_UCHAR, bytes, sizeof bytes});

    size_t mismatch_count = 0;
    for (size_t i = 0; i < 256; i++)
        mismatch_count += counts[i] != gold[i];
    return report_result("histogram", mismatch_count);
}
