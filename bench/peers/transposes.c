// The float transposes of CLBlast and OpenBLAS, and Blosc's byte shuffle. Each call processes one matrix.
#include "bench/peers/peers.h"

#include <cblas.h>
#include <clblast_c.h>

#include "runtime/error.h"

// CLBlast needs one call per matrix, so a batch of millions of small matrices would run for minutes.
enum { MAX_CLBLAST_BATCH = 2000 };

static bool is_float_matrix(const gold_matrices *m)
{
    return m->elem_bytes == sizeof(float) && m->rows <= INT32_MAX && m->cols <= INT32_MAX;
}

static bool clblast_supports_matrices(const gold_matrices *m)
{
    return is_float_matrix(m) && m->batch <= MAX_CLBLAST_BATCH;
}

static slm_status transpose_with_clblast(const gold_matrices *m, cl_command_queue queue, cl_mem dst, cl_mem src)
{
    for (size_t offset = 0; offset < m->batch * m->rows * m->cols; offset += m->rows * m->cols) {
        const CLBlastStatusCode code = CLBlastSomatcopy(CLBlastLayoutRowMajor, CLBlastTransposeYes, m->rows, m->cols, 1,
                                                        src, offset, m->cols, dst, offset, m->rows, &queue, nullptr);
        if (code != CLBlastSuccess)
            return slm_fail(SLM_ERR_DRIVER, "CLBlast failed with status %d", code);
    }
    return SLM_OK;
}

static void transpose_with_openblas(const gold_matrices *m, void *dst, const void *src)
{
    const blasint rows = (blasint)m->rows, cols = (blasint)m->cols;
    for (size_t offset = 0; offset < m->batch * m->rows * m->cols; offset += m->rows * m->cols)
        cblas_somatcopy(CblasRowMajor, CblasTrans, rows, cols, 1, (const float *)src + offset, cols,
                        (float *)dst + offset, rows);
}

// Blosc exports its shuffle only from the static library.
void blosc_internal_shuffle(size_t type_bytes, size_t block_bytes, const uint8_t *src, const uint8_t *dst);

static bool blosc_supports_matrices(const gold_matrices *m)
{
    return m->elem_bytes == 1 && m->cols <= UINT8_MAX;
}

static void transpose_with_blosc(const gold_matrices *m, void *dst, const void *src)
{
    for (size_t offset = 0; offset < m->batch * m->rows * m->cols; offset += m->rows * m->cols)
        blosc_internal_shuffle(m->cols, m->rows * m->cols, (const uint8_t *)src + offset, (uint8_t *)dst + offset);
}

const transpose_peer transpose_peers[MAX_TRANSPOSE_PEERS] = {
    {"CLBlast", "clblast_gbps", "plan/CLBlast", "plan_over_clblast", clblast_supports_matrices, nullptr,
     transpose_with_clblast},
    {"OpenBLAS", "openblas_gbps", "plan/OpenBL.", "plan_over_openblas", is_float_matrix, transpose_with_openblas,
     nullptr},
    {"Blosc", "blosc_gbps", "plan/Blosc", "plan_over_blosc", blosc_supports_matrices, transpose_with_blosc, nullptr},
};
