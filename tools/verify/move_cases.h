// Cases that compare transposes, copies, patterns and indexed moves with the reference ("transpose/", "copy/",
// "convert/", "pattern/", "indexed/").
#pragma once

#include "verify/gold/indexed_view.h"
#include "verify/gold/transpose.h"
#include "verify/gold/view.h"
#include "verify/test_buffers.h"

// Call options for a move. src_shift and dst_shift are byte offsets from an aligned address.
typedef struct {
    slm_strategy strategy;
    bool on_buffers;
    size_t src_shift, dst_shift;
    bool tune;
    bool non_temporal; // forces non-temporal stores in a copy or gather, as for a large output
} verify_call;

typedef struct {
    slm_indexed_params params; // `strategy` is overridden by verify_call.strategy
    size_t count, table_count;
    bool has_duplicates;   // if false, count must be at most table_count
    bool has_out_of_range; // some indices are out of range
} verify_indices;

// The parameters of the "indexed/" cases, terminated by a row whose count is 0.
extern const verify_indices verify_indexed_rows[];
void verify_format_indexed_name(const verify_indices *row, char *name, size_t size);

typedef struct {
    const char *name;
    gold_indexed_view view;
} verify_indexed_view_row;

// The "indexed/" cases on strided views, terminated by a row without a name.
extern const verify_indexed_view_row verify_indexed_view_rows[];
void verify_format_indexed_view_name(const verify_indexed_view_row *row, char *name, size_t size);

// Returns "gather" or "scatter", or for an op, a prefix for the name of its type.
const char *verify_get_indexed_op_name(const slm_indexed_params *params);

typedef struct {
    const slm_indexed_layout *layout; // NULL for packed rows
    void *indices;
    size_t index_bytes; // the size of all indices
    uint8_t *mask;
    size_t count, table_count;
    size_t first_out_of_range; // the expected position, or SIZE_MAX
} verify_index_operands;

// Runs `indexed` from buffers->in to buffers->out, and checks the position of the first out-of-range index.
slm_status verify_run_indexed(verify_env *env, slm_indexed *indexed, const verify_index_operands *operands,
                              bool on_buffers, test_buffers *buffers);

test_buffers test_buffers_init(verify_call call, size_t dst_bytes, size_t src_bytes);
// Sets the expected value of element `dst_index` to element `src_index` of the input. Any of several colliding stores
// may take effect, so pass 0 applies every store, and pass 1 applies only stores that match the device's output.
void verify_set_expected_element(test_buffers *buffers, int pass, size_t size, size_t dst_index, size_t src_index);
// Returns true, and writes the reason to env->details, if Oclgrind would report colliding stores as a data race.
// Elements wider than one store are deduplicated first, so they never race.
bool verify_should_skip_races(verify_env *env, bool collides, size_t elem_bytes);

slm_transpose_params verify_make_transpose_params(const gold_matrices *matrices);
// Returns the copy parameters for `views`. The result contains pointers into `views`.
slm_copy_params verify_make_copy_params(const gold_views *views);

verify_outcome verify_transpose(verify_env *env, const gold_matrices *matrices, verify_call call);
verify_outcome verify_copy(verify_env *env, const gold_views *views, verify_call call);
verify_outcome verify_pattern(verify_env *env, slm_pattern_params params, verify_call call);
verify_outcome verify_indexed_view(verify_env *env, const gold_indexed_view *view, verify_call call);
verify_outcome verify_indexed_move(verify_env *env, const verify_indices *indices, verify_call call);
