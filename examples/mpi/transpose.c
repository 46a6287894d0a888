// Transposes a matrix whose rows are distributed over MPI ranks:   mpirun -n 4 transpose [ROWS COLS]
//
// Each rank splits its rows into one block per rank. With two ranks, where ' marks a transposed block:
//
//   rank 0   A B     pack     A'    MPI_Alltoall    A'    unpack    A' C'
//                     ->      B'         ->         C'      ->
//   rank 1   C D              C'                    B'              B' D'
//                             D'                    D'
#include <limits.h>
#include <mpi.h>
#include <slm/slm.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITERATIONS = 10 };

[[noreturn]] static void abort_job(const char *cause)
{
    fprintf(stderr, "%s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void check_status(slm_status status)
{
    if (status != SLM_OK)
        abort_job(slm_last_error());
}

static size_t parse_size(const char *text)
{
    char *end = nullptr;
    const long size = strtol(text, &end, 10);
    if (*end || size < 1 || size > INT_MAX)
        abort_job("usage: transpose [ROWS COLS], with sizes from 1 to 2^31 - 1");
    return (size_t)size;
}

static double *allocate_doubles(size_t count)
{
    double *const memory = calloc(count, sizeof *memory);
    if (!memory)
        abort_job("out of memory");
    return memory;
}

int main(int argc, char **argv)
{
    int rank = 0, rank_count = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (argc != 1 && argc != 3)
        abort_job("usage: transpose [ROWS COLS]");
    const size_t ranks = (size_t)rank_count;
    const size_t rows = argc == 3 ? parse_size(argv[1]) : 300 * ranks;
    const size_t cols = argc == 3 ? parse_size(argv[2]) : 200 * ranks;
    if (rows % ranks != 0 || cols % ranks != 0)
        abort_job("ROWS and COLS must be multiples of the number of ranks");
    const size_t block_rows = rows / ranks, block_cols = cols / ranks, block_size = block_rows * block_cols;
    if (block_size > INT_MAX)
        abort_job("a block has more elements than MPI_Alltoall can count; use more ranks");

    // [block_rows][ranks][block_cols] -> [ranks][block_cols][block_rows] -> [block_cols][ranks][block_rows]
    const slm_permute_params pack_params = {.elem_bytes = sizeof(double),
                                            .rank = 3,
                                            .shape = (size_t[]){block_rows, ranks, block_cols},
                                            .axes = (size_t[]){1, 2, 0}};
    const slm_permute_params unpack_params = {.elem_bytes = sizeof(double),
                                              .rank = 3,
                                              .shape = (size_t[]){ranks, block_cols, block_rows},
                                              .axes = (size_t[]){1, 0, 2}};
    slm_context *context = nullptr;
    slm_plan *pack = nullptr, *unpack = nullptr;
    check_status(slm_context_create(nullptr, &context));
    check_status(slm_plan_permute(context, &pack_params, &pack));
    check_status(slm_plan_permute(context, &unpack_params, &unpack));

    // Each element's value is its index in the global matrix.
    const size_t count = ranks * block_size, bytes = count * sizeof(double);
    double *const matrix = allocate_doubles(count), *const received = allocate_doubles(count),
                  *const result = allocate_doubles(count);
    for (size_t i = 0; i < count; i++)
        matrix[i] = (double)((size_t)rank * count + i);

    double best_seconds = 0;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        // Until the unpack step, `result` serves as the send buffer.
        check_status(slm_plan_run(pack, result, bytes, matrix, bytes));
        MPI_Alltoall(result, (int)block_size, MPI_DOUBLE, received, (int)block_size, MPI_DOUBLE, MPI_COMM_WORLD);
        check_status(slm_plan_run(unpack, result, bytes, received, bytes));
        double seconds = MPI_Wtime() - start;
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        best_seconds = iteration == 0 || seconds < best_seconds ? seconds : best_seconds;
    }

    unsigned long mismatch_count = 0;
    for (size_t col = 0; col < block_cols; col++)
        for (size_t row = 0; row < rows; row++)
            mismatch_count += result[col * rows + row] != (double)(row * cols + (size_t)rank * block_cols + col);
    MPI_Allreduce(MPI_IN_PLACE, &mismatch_count, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && mismatch_count == 0)
        printf("transpose: right; %zu x %zu on %zu ranks in %.3f ms\n", rows, cols, ranks, 1e3 * best_seconds);
    else if (rank == 0)
        printf("transpose: %lu results are wrong\n", mismatch_count);

    free(result);
    free(received);
    free(matrix);
    slm_plan_destroy(unpack);
    slm_plan_destroy(pack);
    slm_context_destroy(context);
    MPI_Finalize();
    return mismatch_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
