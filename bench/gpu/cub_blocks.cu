// Times CUB's block primitives on the workloads of `slm bench operations`, and validates each output on the host.
// Prints one line per primitive: the name of slm's row, a tab, and GB/s read and written.
//
//   cub_blocks BYTES
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <numeric>
#include <random>
#include <vector>

namespace
{

constexpr int ITEMS = 128, LANES = 8, WARP_LANES = 32, ROUNDS = 15;
using words = std::vector<unsigned>;

// vector_t is aligned so that each thread loads and stores 16 bytes per instruction, as slm's kernels do.
struct alignas(16) vector_t {
    unsigned lanes[LANES];
};

__device__ size_t get_global_index()
{
    return blockIdx.x * static_cast<size_t>(ITEMS) + threadIdx.x;
}

// Broadcasts the sum to every thread, as slm's reduction does.
__global__ __launch_bounds__(ITEMS) void reduce_block(unsigned *out, const unsigned *in)
{
    __shared__ unsigned total;
    const unsigned sum = cub::BlockReduce<unsigned, ITEMS>().Sum(in[get_global_index()]);
    if (threadIdx.x == 0)
        total = sum;
    __syncthreads();
    out[get_global_index()] = total;
}

__global__ __launch_bounds__(ITEMS) void scan_block(unsigned *out, const unsigned *in)
{
    cub::BlockScan<unsigned, ITEMS, cub::BLOCK_SCAN_WARP_SCANS>().InclusiveSum(in[get_global_index()],
                                                                               out[get_global_index()]);
}

__global__ __launch_bounds__(ITEMS) void scan_warp(unsigned *out, const unsigned *in)
{
    __shared__ cub::WarpScan<unsigned>::TempStorage storage[ITEMS / WARP_LANES];
    cub::WarpScan<unsigned>(storage[threadIdx.x / WARP_LANES])
        .InclusiveSum(in[get_global_index()], out[get_global_index()]);
}

__global__ __launch_bounds__(ITEMS) void exchange_block(vector_t *out, const vector_t *in)
{
    vector_t v = in[get_global_index()];
    cub::BlockExchange<unsigned, ITEMS, LANES>().BlockedToStriped(v.lanes, v.lanes);
    out[get_global_index()] = v;
}

__global__ __launch_bounds__(ITEMS) void scan_lanes(vector_t *out, const vector_t *in)
{
    vector_t v = in[get_global_index()];
    cub::BlockScan<unsigned, ITEMS, cub::BLOCK_SCAN_WARP_SCANS>().InclusiveSum(v.lanes, v.lanes);
    out[get_global_index()] = v;
}

__global__ __launch_bounds__(ITEMS) void sort_block(vector_t *out, const vector_t *in)
{
    vector_t v = in[get_global_index()];
    cub::BlockRadixSort<unsigned, ITEMS, LANES>().Sort(v.lanes);
    out[get_global_index()] = v;
}

// Host reference functions. Each transforms the input of one warp or thread block, in place, into the expected output.
void compute_reduction(words &segment)
{
    std::fill(segment.begin(), segment.end(), std::accumulate(segment.begin(), segment.end(), 0U));
}

void compute_prefix_sum(words &segment)
{
    std::partial_sum(segment.begin(), segment.end(), segment.begin());
}

void compute_striped_layout(words &segment)
{
    const words blocked = segment;
    for (size_t i = 0; i < segment.size(); i++)
        segment[i] = blocked[i % LANES * ITEMS + i / LANES];
}

void sort_keys(words &segment)
{
    std::sort(segment.begin(), segment.end());
}

void check_cuda(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    std::exit(2);
}

struct bench_buffers {
    words input;
    unsigned *src, *dst;
};

// Validates every 97th segment, to limit the time spent sorting on the host.
bool is_output_correct(const bench_buffers &buffers, size_t segment_words, void (*gold)(words &))
{
    words output(buffers.input.size());
    check_cuda(cudaMemcpy(output.data(), buffers.dst, output.size() * sizeof(unsigned), cudaMemcpyDeviceToHost));
    for (size_t offset = 0; offset < output.size(); offset += 97 * segment_words) {
        words segment(&buffers.input[offset], &buffers.input[offset] + segment_words);
        gold(segment);
        if (!std::equal(segment.begin(), segment.end(), &output[offset]))
            return false;
    }
    return true;
}

template <typename T>
void measure_kernel(const bench_buffers &buffers, const char *name, void (*kernel)(T *, const T *),
                    size_t segment_words, void (*gold)(words &))
{
    const size_t bytes = buffers.input.size() * sizeof(unsigned);
    cudaEvent_t start, end;
    check_cuda(cudaEventCreate(&start));
    check_cuda(cudaEventCreate(&end));
    float milliseconds[ROUNDS];
    for (float &elapsed : milliseconds) {
        // The memset also occupies the GPU during the kernel launch, which hides the launch latency.
        check_cuda(cudaMemsetAsync(buffers.dst, 0, bytes));
        check_cuda(cudaEventRecord(start));
        kernel<<<bytes / sizeof(T) / ITEMS, ITEMS>>>(reinterpret_cast<T *>(buffers.dst),
                                                     reinterpret_cast<const T *>(buffers.src));
        check_cuda(cudaEventRecord(end));
        check_cuda(cudaEventSynchronize(end));
        check_cuda(cudaEventElapsedTime(&elapsed, start, end));
    }
    if (!is_output_correct(buffers, segment_words, gold)) {
        std::fprintf(stderr, "CUB's result for '%s' differs from the host reference\n", name);
        std::exit(1);
    }
    std::sort(milliseconds, milliseconds + ROUNDS);
    std::printf("%s\t%.1f\n", name, 2e-6 * static_cast<double>(bytes) / milliseconds[ROUNDS / 2]);
}

} // namespace

int main(int argc, char **argv)
{
    const size_t groups = argc == 2 ? std::strtoull(argv[1], nullptr, 10) / (ITEMS * sizeof(vector_t)) : 0;
    if (groups == 0) {
        std::fprintf(stderr, "usage: cub_blocks BYTES, with at least %zu\n", ITEMS * sizeof(vector_t));
        return 2;
    }
    bench_buffers buffers = {words(groups * ITEMS * LANES), nullptr, nullptr};
    std::generate(buffers.input.begin(), buffers.input.end(), std::mt19937());
    const size_t bytes = buffers.input.size() * sizeof(unsigned);
    check_cuda(cudaMalloc(&buffers.src, bytes));
    check_cuda(cudaMalloc(&buffers.dst, bytes));
    check_cuda(cudaMemcpy(buffers.src, buffers.input.data(), bytes, cudaMemcpyHostToDevice));

    measure_kernel(buffers, "group: reduce", reduce_block, ITEMS, compute_reduction);
    measure_kernel(buffers, "group: scan", scan_block, ITEMS, compute_prefix_sum);
    measure_kernel(buffers, "group: exchange", exchange_block, ITEMS * LANES, compute_striped_layout);
    measure_kernel(buffers, "sub-group: subgroup_scan", scan_warp, WARP_LANES, compute_prefix_sum);
    measure_kernel(buffers, "algorithms: scan_lanes", scan_lanes, ITEMS * LANES, compute_prefix_sum);
    measure_kernel(buffers, "algorithms: sort", sort_block, ITEMS * LANES, sort_keys);
}
