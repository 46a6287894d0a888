// Converts interleaved RGB pixels to three planes with a plan.
#include <slm/slm.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    const char pixels[] = "rgbRGBrgbRGB";
    char planes[sizeof pixels] = "";

    // Each of 4 pixels is a vector of 3 lanes, and lane j is scattered to plane j.
    const slm_reshuffle_params params = {.direction = SLM_SCATTER, .elem_bytes = 1, .lanes = 3, .stride = 4};
    slm_context *context = nullptr;
    slm_plan *plan = nullptr;
    if (slm_context_create(nullptr, &context) != SLM_OK || slm_plan_reshuffle(context, &params, &plan) != SLM_OK ||
        slm_plan_run(plan, planes, sizeof planes, pixels, strlen(pixels)) != SLM_OK)
        fprintf(stderr, "%s\n", slm_last_error());
    slm_plan_destroy(plan);
    slm_context_destroy(context);

    const bool is_correct = strcmp(planes, "rRrRgGgGbBbB") == 0;
    printf("planar: %s\n", is_correct ? "right" : planes);
    return !is_correct;
}
