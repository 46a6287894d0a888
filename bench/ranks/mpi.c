// Return codes are not checked, because MPI's default error handler aborts the job.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/sizes.h"
#include "ranks.h"

ranks_t ranks_initialize(void)
{
    int provided = 0, rank = 0, count = 0, rank_on_node = 0;
    MPI_Comm node;
    // The OpenCL driver creates threads, but only the main thread calls MPI.
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    return (ranks_t){(size_t)rank, (size_t)count, (size_t)rank_on_node};
}

void ranks_finalize(void)
{
    MPI_Finalize();
}

void ranks_reduce_sum(double *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// Polls a non-blocking barrier, because blocking MPI calls busy-wait.
static void sleep_at_barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        nanosleep(&(struct timespec){.tv_nsec = 20'000'000}, nullptr);
}

// Aborts the job on failure, because the other ranks would deadlock if one rank returned early.
static void *allocate_or_abort(size_t count, size_t bytes)
{
    void *const memory = calloc(size_max(count, 1), bytes);
    if (!memory) {
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        abort();
    }
    return memory;
}

char *ranks_gather_text(const char *text)
{
    sleep_at_barrier();
    const int bytes = (int)strlen(text) + 1;
    int count = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    int *const sizes = allocate_or_abort((size_t)count, sizeof *sizes);
    int *const starts = allocate_or_abort((size_t)count, sizeof *starts), total = 0;
    MPI_Allgather(&bytes, 1, MPI_INT, sizes, 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < count; total += sizes[rank++])
        starts[rank] = total;
    char *const texts = allocate_or_abort((size_t)total, 1);
    MPI_Allgatherv(text, bytes, MPI_CHAR, texts, sizes, starts, MPI_CHAR, MPI_COMM_WORLD);
    free(starts);
    free(sizes);
    return texts;
}
