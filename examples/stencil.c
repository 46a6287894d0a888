// A 5 x 5 blur of an image. The pixels are small integers, so each sum is exact.
#include "example.h"

// A work-group computes 60 x 28 pixels.
enum { WIDTH = 203, HEIGHT = 77, GROUPS_X = (WIDTH + 59) / 60, GROUPS_Y = (HEIGHT + 27) / 28 };

static cl_float image[HEIGHT][WIDTH], blurred[HEIGHT][WIDTH];

static float blur_pixel(int x, int y)
{
    static const float weights[] = {1, 4, 6, 4, 1};
    float sum = 0;
    for (int row = y - 2; row <= y + 2; row++)
        for (int col = x - 2; col <= x + 2; col++)
            if (row >= 0 && row < HEIGHT && col >= 0 && col < WIDTH)
                sum += weights[row - y + 2] * weights[col - x + 2] * image[row][col];
    return sum / 256;
}

int main(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            image[y][x] = (float)((x * x + 7 * y * (x + 1)) % 251);
    run_kernel("stencil", (slm_launch_params){.groups = {GROUPS_X, GROUPS_Y}, .group_size = {16, 8}},
               (array){SLM_FLOAT, blurred, sizeof blurred}, (array){SLM_FLOAT, image, sizeof image});

    size_t mismatch_count = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            mismatch_count += blurred[y][x] != blur_pixel(x, y);
    return report_result("stencil", mismatch_count);
}
