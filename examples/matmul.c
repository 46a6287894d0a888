// Multiplies two matrices through tiles in SLM.
#include "example.h"

enum { N = 100, BLOCKS = (N + 31) / 32 };

int main(void)
{
    // The elements are small integers, so that every sum is exact.
    static float factors[2][N][N], product[N][N];
    for (int i = 0; i < 2 * N * N; i++)
        factors[i / (N * N)][i / N % N][i % N] = (float)(i * i % 23 - 11);
    run_kernel("matmul", (slm_launch_params){.groups = {BLOCKS, BLOCKS}, .group_size = {8, 8}},
               (array){SLM_FLOAT, product, sizeof product}, (array){SLM_FLOAT, factors, sizeof factors});

    size_t mismatch_count = 0;
    for (int i = 0; i < N * N; i++) {
        float sum = 0;
        for (int k = 0; k < N; k++)
            sum += factors[0][i / N][k] * factors[1][k][i % N];
        mismatch_count += product[i / N][i % N] != sum;
    }
    return report_result("matmul", mismatch_count);
}
