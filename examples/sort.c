// Sorts random keys on the device:   sort [KEYS]
#include "keys.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, ITEMS = DIGITS };

static int compare_keys(const void *lhs, const void *rhs)
{
    const uint32_t a = *(const uint32_t *)lhs, b = *(const uint32_t *)rhs;
    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    const job work = make_job(argc, argv);
    slm_context *context = nullptr;
    check_status(slm_context_create(nullptr, &context));
    slm_kernel *const count_digits = load_kernel(context, "sort", "count_digits");
    slm_kernel *const move_keys = load_kernel(context, "sort", "move_keys");

    // Oclgrind 21.10 treats a previous kernel's output as uninitialized, unless the buffer was created from host data.
    static const uint32_t zeros[MAX_GROUPS * DIGITS];
    slm_buffer *buffers[2] = {}, *counts = nullptr;
    for (size_t i = 0; i < 2; i++)
        check_status(slm_buffer_create(context, SLM_UINT, work.count, work.keys, &buffers[i]));
    check_status(slm_buffer_create(context, SLM_UINT, work.groups * DIGITS, zeros, &counts));

    double milliseconds = 0;
    for (int run = 0; run < work.runs; run++) {
        check_status(slm_buffer_write(buffers[0], SLM_UINT, work.keys, work.count, nullptr));
        const double start = synchronize_and_get_time(context);
        // The passes alternate between the two buffers, and the last pass writes buffers[0].
        for (uint32_t pass = 0; pass < 32 / DIGIT_BITS; pass++) {
            const slm_arg in = slm_arg_array(buffers[pass % 2]), out = slm_arg_array(buffers[1 - pass % 2]);
            const slm_arg count = slm_arg_uint(work.count), partition_size = slm_arg_uint(work.partition_size);
            const slm_arg bit = slm_arg_uint(pass * DIGIT_BITS);
            launch_job(count_digits, &work, ITEMS, (slm_arg[]){slm_arg_array(counts), in, count, partition_size, bit},
                       5);
            launch_job(move_keys, &work, ITEMS, (slm_arg[]){out, in, slm_arg_array(counts), count, partition_size, bit},
                       6);
        }
        milliseconds = synchronize_and_get_time(context) - start;
    }
    check_status(slm_buffer_read(buffers[0], SLM_UINT, work.results, work.count, nullptr));
    if (work.runs > 1)
        printf("sort: %u keys in %.1f ms\n", work.count, milliseconds);

    size_t mismatch_count = 0;
    qsort(work.keys, work.count, sizeof *work.keys, compare_keys);
    for (size_t i = 0; i < work.count; i++)
        mismatch_count += work.results[i] != work.keys[i];

    slm_buffer_destroy(counts);
    slm_buffer_destroy(buffers[1]);
    slm_buffer_destroy(buffers[0]);
    slm_kernel_destroy(move_keys);
    slm_kernel_destroy(count_digits);
    slm_context_destroy(context);
    free(work.results);
    free(work.keys);
    return report_result("sort", mismatch_count);
}
