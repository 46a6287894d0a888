// Stream compaction: selects the random keys in the lower half of the key range. Usage: compact [KEYS]
#include "keys.h"

enum { ITEMS = 128 };
static constexpr uint32_t LIMIT = 1U << 31;

int main(int argc, char **argv)
{
    const job work = make_job(argc, argv);
    slm_context *context = nullptr;
    check_status(slm_context_create(nullptr, &context));
    slm_kernel *const count_kept = load_kernel(context, "compact", "count_kept");
    slm_kernel *const move_kept = load_kernel(context, "compact", "move_kept");

    // Oclgrind 21.10 treats a previous kernel's output as uninitialized, unless the buffer was created from host data.
    uint32_t kept_by_group[MAX_GROUPS] = {};
    slm_buffer *src = nullptr, *dst = nullptr, *counts = nullptr;
    check_status(slm_buffer_create(context, SLM_UINT, work.count, work.keys, &src));
    check_status(slm_buffer_create(context, SLM_UINT, work.count, nullptr, &dst));
    check_status(slm_buffer_create(context, SLM_UINT, work.groups, kept_by_group, &counts));

    double milliseconds = 0;
    for (int run = 0; run < work.runs; run++) {
        const double start = synchronize_and_get_time(context);
        const slm_arg in = slm_arg_array(src), out = slm_arg_array(dst), limit = slm_arg_uint(LIMIT);
        const slm_arg count = slm_arg_uint(work.count), partition_size = slm_arg_uint(work.partition_size);
        launch_job(count_kept, &work, ITEMS, (slm_arg[]){slm_arg_array(counts), in, count, partition_size, limit}, 5);
        launch_job(move_kept, &work, ITEMS, (slm_arg[]){out, in, slm_arg_array(counts), count, partition_size, limit},
                   6);
        check_status(slm_buffer_read(counts, SLM_UINT, kept_by_group, work.groups, nullptr));
        milliseconds = synchronize_and_get_time(context) - start;
    }
    check_status(slm_buffer_read(dst, SLM_UINT, work.results, work.count, nullptr));
    size_t kept = 0;
    for (size_t group = 0; group < work.groups; group++)
        kept += kept_by_group[group];
    if (work.runs > 1)
        printf("compact: %zu of %u keys in %.1f ms\n", kept, work.count, milliseconds);

    // After the selected keys, the buffer must still contain zeros.
    size_t mismatch_count = 0, next = 0;
    for (size_t i = 0; i < work.count; i++)
        if (work.keys[i] < LIMIT)
            mismatch_count += work.results[next++] != work.keys[i];
    mismatch_count += next != kept;
    while (next < work.count)
        mismatch_count += work.results[next++] != 0;

    slm_buffer_destroy(counts);
    slm_buffer_destroy(dst);
    slm_buffer_destroy(src);
    slm_kernel_destroy(move_kept);
    slm_kernel_destroy(count_kept);
    slm_context_destroy(context);
    free(work.results);
    free(work.keys);
    return report_result("compact", mismatch_count);
}
