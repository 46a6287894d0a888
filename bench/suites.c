#include <strings.h>

#include "base/sizes.h"
#include "bench/bench.h"

// A suite's index seeds its random shapes, so new suites must be appended.
const bench_suite bench_suites[] = {
    {"core", "ESIMD's reshuffles", run_core_suite, true},
    {"random", "random reshuffles with strides up to 16", run_random_suite, false},
    {"wide", "random reshuffles with strides up to 500,000", run_wide_suite, false},
    {"variants", "reshuffles with a mask, and on memory from malloc", run_variants_suite, false},
    {"small", "a 4 KiB call compared with an empty launch", run_small_suite, false},
    {"planning", "a new plan compared with a trivial program", run_planning_suite, false},
    {"transpose", "random transposes of six classes", run_transpose_suite, false},
    {"pattern", "pixels, fields and a stencil", run_pattern_suite, false},
    {"indexed", "gathers and scatters by index", run_indexed_suite, false},
    {"rows", "gathers of rows, as of embeddings", run_rows_suite, false},
    {"scatter-add", "sums by index, with few and many collisions", run_scatter_add_suite, false},
    {"sizes", "a reshuffle and a transpose, from 4 KiB up", run_sizes_suite, true},
    {"stride", "SLM's speed at strides 1 to 64", run_stride_suite, true},
    {"lanes", "SLM's speed by element size and lanes", run_lanes_suite, false},
    {"mask", "SLM's speed by mask density, and at random offsets", run_mask_suite, false},
    {"barrier", "the cost of a barrier", run_barrier_suite, true},
    {"launch", "the cost of a launch", run_launch_suite, true},
    {"operations", "the header's operations compared with raw OpenCL C", run_operations_suite, false},
    {"header", "the header's compile-time overhead", run_header_suite, false},
    {"conflicts", "the bank conflicts of plans on --target", run_conflicts_suite, false},
    {"permute", "permutations, crops, flips and rotations of up to 8 axes", run_permute_suite, false},
    {"convert", "copies and permutations with type conversion", run_convert_suite, false},
    {"memory", "the bandwidth of the device's memory, by size", run_memory_suite, false},
    {"transfers", "copies to and from the host, by size", run_transfers_suite, false},
    {"gathers", "random gathers, by the size of the table", run_gathers_suite, false},
    {"banks", "the strides that show the banks of SLM", run_banks_suite, false},
    {"moves", "ten common permutations and conversions", run_moves_suite, false},
    {"methods", "a sample of moves on each method and tuning configuration", run_methods_suite, false},
    {"axes", "gathers and sums by index on the inner axes of an array", run_axes_suite, false},
};
const size_t bench_suite_count = COUNT_OF(bench_suites);

const bench_suite *bench_find_suite(const char *name)
{
    for (size_t i = 0; i < bench_suite_count; i++)
        if (strcasecmp(name, bench_suites[i].name) == 0)
            return &bench_suites[i];
    return nullptr;
}
