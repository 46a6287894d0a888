// Computes prefix sums along the rows of a matrix.
#include "example.h"

enum { ROWS = 20, COLS = 1024 };

int main(void)
{
    static cl_int numbers[ROWS][COLS], sums[ROWS][COLS];
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLS; col++)
            numbers[row][col] = (row + 1) * col % 101 - 50;
    run_kernel("scan", (slm_launch_params){.groups = {ROWS}, .group_size = {128}}, (array){SLM_INT, sums, sizeof sums},
               (array){SLM_INT, numbers, sizeof numbers});

    size_t mismatch_count = 0;
    for (int row = 0; row < ROWS; row++)
        for (int col = 0, sum = 0; col < COLS; col++)
            mismatch_count += sums[row][col] != (sum += numbers[row][col]);
    return report_result("scan", mismatch_count);
}
