// Permutes a batch of images from NHWC to NCHW, and then copies a mirrored crop of one plane.
#include "example.h"

enum { N = 2, H = 30, W = 40, C = 3, TOP = 5, LEFT = 7, ROWS = 10, COLS = 20 };

int main(void)
{
    static float nhwc[N][H][W][C], nchw[N][C][H][W], crop[ROWS][COLS];
    for (int i = 0; i < N * H * W * C; i++)
        nhwc[i / (H * W * C)][i / (W * C) % H][i / C % W][i % C] = (float)i;

    const slm_permute_params to_planes = {
        .elem_bytes = sizeof(float), .rank = 4, .shape = (size_t[]){N, H, W, C}, .axes = (size_t[]){0, 3, 1, 2}};
    const slm_copy_params mirrored = {.elem_bytes = sizeof(float),
                                      .rank = 2,
                                      .shape = (size_t[]){ROWS, COLS},
                                      .src_strides_bytes = (ptrdiff_t[]){W * sizeof(float), -(ptrdiff_t)sizeof(float)}};
    slm_context *context = nullptr;
    slm_plan *permute = nullptr, *copy = nullptr;
    check_status(slm_context_create(nullptr, &context));
    check_status(slm_plan_permute(context, &to_planes, &permute));
    check_status(slm_plan_copy(context, &mirrored, &copy));
    check_status(slm_plan_run(permute, nchw, sizeof nchw, nhwc, sizeof nhwc));
    // The source pointer is the crop's lowest address, although each row is read from right to left.
    check_status(
        slm_plan_run(copy, crop, sizeof crop, &nchw[1][2][TOP][LEFT], ((ROWS - 1) * W + COLS) * sizeof(float)));
    slm_plan_destroy(copy);
    slm_plan_destroy(permute);
    slm_context_destroy(context);

    size_t mismatch_count = 0;
    for (int i = 0; i < N * H * W * C; i++)
        mismatch_count += nchw[i / (H * W * C)][i % C][i / (W * C) % H][i / C % W] != (float)i;
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLS; col++)
            mismatch_count += crop[row][col] != nhwc[1][TOP + row][LEFT + COLS - 1 - col][2];
    return report_result("permute", mismatch_count);
}
