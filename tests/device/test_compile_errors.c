// Tests that each misuse of the device header causes exactly one descriptive error, and that its fixed variant
// compiles.
#include "support.h"

typedef struct {
    const char *name, *message, *invalid, *fixed;
} misuse;

#define NOT_AN_ARRAY "not a pointer or a native vector"
#define NOT_A_TILE "a tile must be an array of vectors"
#define NOT_A_REGION "a region must be an slm_t"
#define NOT_AN_OFFSET "must be one integer"
#define NOT_GLOBAL "pointer to global memory"
#define CONST "the destination is const"
#define CONSTANT "constant memory is read-only"

static const misuse misuses[] = {
    {"pointer_as_vector", NOT_AN_ARRAY, "float *p = f8; simd_fill(p, 0);", "float (*p)[8] = &f8; simd_fill(*p, 0);"},
    {"pointer_in_block", NOT_AN_ARRAY, "slm_block_store(slm, 0, floats);", "slm_block_store(slm, 0, f8);"},
    {"pointer_as_offsets", "in an array", "uint *p = u8; float v[2]; slm_gather(v, slm, p);",
     "slm_gather(f8, slm, u8);"},
    {"native_vector", NOT_AN_ARRAY, "float8 v = 0; simd_store(floats, v);", "simd_store(floats, f8);"},
    {"lanes_of_pointer", NOT_AN_ARRAY, "*floats = simd_lanes(floats);", "*floats = simd_lanes(f8);"},
    {"gather_lanes", "unequal lane counts", "slm_gather(f4, slm, u8);", "slm_gather(f8, slm, u8);"},
    {"scatter_lanes", "unequal lane counts", "slm_scatter_masked(slm, u8, f4, 1);",
     "slm_scatter_masked(slm, u8, f8, 1);"},
    {"convert_lanes", "unequal lane counts", "simd_convert(f4, u8);", "simd_convert(f8, u8);"},
    {"load_type", "element types differ", "simd_load(u8, floats);", "simd_load(f8, floats);"},
    {"store_type", "element types differ", "simd_store_partial(floats, u8, 3);", "simd_store_partial(floats, f8, 3);"},
    {"copy_type", "element types differ", "simd_copy(f8, u8);", "float v[8]; simd_copy(v, f8);"},
    {"half_is_distinct", "element types differ", "ushort v[2]; simd_load(v, (global slm_half *)floats);",
     "slm_half v[2]; simd_load(v, (global slm_half *)floats);"},
    {"float_offsets", "offsets must be integers", "slm_gather(u8, slm, f8);",
     "ushort o[8] = {0}; slm_gather(u8, slm, o);"},
    {"too_many_masked_lanes", "at most 64 lanes", "uint v[65] = {0}; slm_gather_masked(v, slm, v, 1);",
     "uint v[64] = {0}; slm_gather_masked(v, slm, v, 1);"},
    {"block_of_vectors", "must be scalars", "float4 v[2] = {0}; slm_block_store(slm, 0, v);",
     "slm_block_store(slm, 0, f8);"},
    {"unaligned_argument", "local slm_storage *", "slm_from_local((local uint *)slm_pointer(slm), 16);",
     "slm_bytes(slm_from_local((local slm_storage *)slm_pointer(slm), 16));"},
    {"pointer_as_operand", NOT_AN_ARRAY, "simd_merge(u8, floats, 1);", "simd_merge(u8, 7, 1);"},
    {"operand_lanes", "unequal lane counts", "slm_atomic_add(f8, slm, u8, f4);", "slm_atomic_add(f8, slm, u8, f4[0]);"},
    {"operand_type", "element types differ", "slm_atomic_add(f8, slm, u8, u8);", "slm_atomic_add(u8, slm, u8, u8);"},
    {"too_many_atomic_lanes", "at most 64 lanes", "uint v[65] = {0}; slm_atomic_inc_masked(v, slm, v, 1);",
     "uint v[65] = {0}; slm_atomic_inc(v, slm, v);"},
    {"too_many_compared_lanes", "at most 64 lanes", "uint v[65] = {0}; *floats = simd_compare(v, <, 1);",
     "*floats = simd_compare(u8, <, 1);"},
    {"atomic_on_bytes", "16, 32 or 64 bits", "slm_scalar_atomic(uchar, SLM_ADD, slm, 0, 1);",
     "slm_scalar_atomic(ushort, SLM_ADD, slm, 0, 1);"},
    {"atomic_bits_of_floats", "a bit operation needs integers", "slm_atomic_xor(f8, slm, u8, f8);",
     "slm_atomic_max(f8, slm, u8, f8);"},
    {"atomic_bits_of_halves", "a bit operation needs integers",
     "slm_atomic_update(slm_half, SLM_OR, slm, u8, slm_half_from_float(1));",
     "slm_atomic_update(slm_half, SLM_ADD, slm, u8, slm_half_from_float(1));"},
    {"reduce_bits_of_floats", "a bit operation needs integers", "*floats = simd_reduce(f8, SLM_AND);",
     "*floats = simd_reduce(u8, SLM_AND);"},
    {"group_bits_of_floats", "a bit operation needs integers", "*floats = slm_group_reduce(slm, f8[0], SLM_XOR);",
     "*floats = slm_group_reduce(slm, u8[0], SLM_XOR);"},
    {"direct_load_of_8", "1, 2, 4, 12 or 16 bytes", "slm_load_direct(slm, 0, floats, 8);",
     "slm_load_direct(slm, 0, floats, 12);"},
    {"direct_load_by_sizeof", "1, 2, 4, 12 or 16 bytes", "slm_load_direct(slm, 0, floats, sizeof f8);",
     "slm_load_direct(slm, 0, floats, sizeof f4);"},
    {"direct_load_into_global", NOT_A_REGION, "slm_load_direct(floats, 0, floats, 4);",
     "slm_load_direct(slm, 0, floats, 4);"},
    {"copy_into_private", NOT_A_REGION, "slm_copy_async(float, f8, 0, floats, 8);",
     "slm_copy_async(float, slm, 0, floats, 8);"},
    {"copy_of_another_type", "element types of a copy differ", "slm_copy_async(int, slm, 0, floats, 8);",
     "slm_copy_async(float, slm, 0, floats, 8);"},
    {"channel_rows", "one row for each channel", "float vv[2][8]; slm_gather_rgba(vv, slm, u8, SLM_RGBA);",
     "float vv[2][8]; slm_gather_rgba(vv, slm, u8, SLM_G | SLM_A);"},
    {"channel_size", "a channel has 4 bytes", "short vv[1][8]; slm_gather_rgba(vv, slm, u8, SLM_R);",
     "int vv[1][8]; slm_gather_rgba(vv, slm, u8, SLM_R);"},
    {"swizzle_past_its_period", "powers of two", "simd_arrange(u8, SLM_SWIZZLED(96, 4, 16));",
     "simd_arrange(u8, SLM_SWIZZLED(96, 4, 8));"},
    {"padding_without_a_period", "at least 1 byte", "simd_arrange(u8, SLM_PADDED(0, 4));",
     "simd_arrange(u8, SLM_PADDED(12, 4));"},
    {"view_past_the_end", "out of range", "simd_select(f4, f8, SIMD_VIEW(4, 2, 2));",
     "simd_select(f4, f8, SIMD_VIEW(4, 2, 1));"},
    {"assigned_view_past_the_end", "out of range", "simd_assign(f8, SIMD_VIEW(4, 3, 0), f4);",
     "simd_assign(f8, SIMD_VIEW(4, 1, 4), f4);"},
    {"subview_past_its_view", "out of range",
     "simd_select(f4, f8, SIMD_SUBVIEW(SIMD_VIEW(4, 1, 0), SIMD_VIEW(4, 1, 1)));",
     "simd_select(f4, f8, SIMD_SUBVIEW(SIMD_VIEW(5, 1, 0), SIMD_VIEW(4, 1, 1)));"},
    {"view_not_within", "out of range", "*floats = SIMD_VIEW_WITHIN(SIMD_VIEW(4, 2, 0), SIMD_VIEW(2, 2, 1));",
     "*floats = SIMD_VIEW_WITHIN(SIMD_VIEW(4, 2, 0), SIMD_VIEW(2, 2, 2));"},
    {"view_backwards", "no negative stride", "simd_select(f4, f8, SIMD_VIEW(4, -1, 7));",
     "simd_select(f4, f8, SIMD_VIEW(4, 0, 7));"},
    {"view_lanes", "unequal lane counts", "simd_select(f4, f8, SIMD_VIEW(3, 1, 0));",
     "simd_select(f4, f8, SIMD_VIEW(4, 1, 0));"},
    {"replicate_past_the_end", "out of range", "simd_replicate(f8, f4, SIMD_VIEW(2, 1, 0), 1);",
     "simd_replicate(f8, f4, SIMD_VIEW(1, 1, 3), 0);"},
    {"replicate_in_part", "must be a multiple", "simd_replicate(f8, f4, SIMD_VIEW(3, 1, 0), 0);",
     "simd_replicate(f8, f4, SIMD_VIEW(4, 1, 0), 0);"},
    {"bit_cast_size", "equal size", "simd_bit_cast(f4, u8);", "simd_bit_cast(f8, u8);"},
    {"convert_half", "simd_to_half", "slm_half h[8]; simd_convert(h, f8);", "slm_half h[8]; simd_to_half(h, f8);"},
    {"half_from_integers", "one vector of float", "slm_half h[8]; simd_to_half(h, u8);",
     "slm_half h[8]; simd_to_half(h, f8);"},
    {"transpose_shape", "is T[C][R]", "float a[2][3] = {0}, b[2][3]; simd_transpose(b, a);",
     "float a[2][3] = {0}, b[3][2]; simd_transpose(b, a);"},
    {"tile_shapes", "shapes are incompatible", "float a[2][3] = {0}, c[2][3] = {0}; simd_tile_mad(c, a, a);",
     "float a[2][3] = {0}, b[3][3] = {0}; simd_tile_mad(a, a, b);"},
    {"tile_accumulator", "accumulator must be float", "float a[1][1] = {0}; int c[1][1] = {0}; simd_tile_mad(c, a, a);",
     "float a[1][1] = {0}; simd_tile_mad(a, a, a);"},
    {"tile_of_integers", "must hold float, slm_half or half",
     "int a[1][1] = {0}; float c[1][1] = {0}; simd_tile_mad(c, a, a);",
     "slm_half a[1][1] = {0}; float c[1][1] = {0}; simd_tile_mad(c, a, a);"},
    {"empty_region", "at least one byte", "slm_init(none, 0);", "slm_init(one, 1);"},
    {"swapped_load", NOT_AN_ARRAY, "simd_load(floats, f8);", "simd_load(f8, floats);"},
    {"swapped_store", NOT_AN_ARRAY, "simd_store(f8, floats);", "simd_store(floats, f8);"},
    {"load_from_local", NOT_GLOBAL, "simd_load(f8, slm_pointer(slm));", "simd_load(f8, floats + 1);"},
    {"load_from_private", NOT_GLOBAL, "simd_load(f4, f8);", "simd_load(f4, in);"},
    {"load_from_region", NOT_GLOBAL, "simd_load(f8, slm);", "slm_block_load(f8, slm, 0);"},
    {"load_from_value", NOT_GLOBAL, "simd_load(f8, floats[0]);", "simd_load(f8, &floats[0]);"},
    {"store_to_const", CONST, "simd_store(in, f8);", "simd_load(f8, in);"},
    {"store_to_constant", CONSTANT, "simd_store(weights, f8);", "simd_load(f8, weights);"},
    {"scatter_to_constant", CONSTANT, "simd_scatter(weights, u8, f8);", "simd_gather(f8, weights, u8);"},
    {"tile_to_constant", CONSTANT, "simd_surface s = {8, 8, 32}; simd_store_2d(weights, s, 0, 0, tile);",
     "simd_surface s = {8, 8, 32}; simd_load_2d(tile, weights, s, 0, 0);"},
    {"atomic_on_constant", CONSTANT, "simd_atomic_load(f8, weights, u8);", "simd_atomic_load(f8, floats, u8);"},
    {"constant_load_type", "element types differ", "simd_load(u8, weights);",
     "simd_load(u8, (constant uint *)weights);"},
    {"load_into_const", CONST, "simd_load(fixed, floats);", "simd_store(floats, fixed);"},
    {"tiles_as_vector", "not an array of tiles", "float t[2][2][2]; simd_load(t, floats);", "simd_load(tile, floats);"},
    {"const_tile", CONST, "const float t[2][2] = {0}; simd_load(t, floats);",
     "const float t[2][2] = {0}; simd_store(floats, t);"},
    {"tile_lanes", "unequal lane counts", "simd_merge(f8, tile, 1);", "float t[2][4] = {0}; simd_merge(f8, t, 1);"},
    {"global_atomic_on_region", NOT_GLOBAL, "simd_atomic_add(f8, slm, u8, 1);", "simd_atomic_add(f8, floats, u8, 1);"},
    {"global_atomic_on_const", CONST, "simd_atomic_update(float, SLM_ADD, in, u8, 1);",
     "simd_atomic_update(float, SLM_ADD, floats, u8, 1);"},
    {"global_atomic_type", "element types differ", "simd_scalar_atomic(int, SLM_ADD, floats, 0, 1);",
     "simd_scalar_atomic(float, SLM_ADD, floats, 0, 1);"},
    {"global_channel_rows", "one row for each channel", "simd_gather_rgba(tile, in, u8, SLM_RGBA);",
     "simd_gather_rgba(tile, in, u8, SLM_G | SLM_A);"},
    {"vector_in_2d_view", NOT_A_TILE, "simd_select_2d(f4, f8, SIMD_VIEW(1, 1, 0), SIMD_VIEW(4, 1, 0));",
     "simd_select_2d(f4, tile, SIMD_VIEW(1, 1, 0), SIMD_VIEW(4, 1, 0));"},
    {"rows_past_the_end", "out of range", "simd_assign_2d(tile, SIMD_VIEW(2, 1, 1), SIMD_VIEW(2, 1, 0), f4);",
     "simd_assign_2d(tile, SIMD_VIEW(2, 1, 0), SIMD_VIEW(2, 1, 6), f4);"},
    {"number_as_view", "must come from SIMD_VIEW", "simd_select(f4, f8, 2);",
     "simd_select(f4, f8, SIMD_VIEW(4, 1, 2));"},
    {"float_distance", "shift must be one integer", "simd_select_at(f4, f8, SIMD_VIEW(4, 1, 0), f8[0]);",
     "simd_select_at(f4, f8, SIMD_VIEW(4, 1, 0), u8[0]);"},
    {"moved_into_const", CONST, "simd_assign_at(fixed, SIMD_VIEW(4, 1, 0), 1, f4);",
     "simd_select_at(f4, fixed, SIMD_VIEW(4, 1, 0), 1);"},
    {"computed_lanes", "unequal lane counts", "simd_compute(f8, f8, +, f4);", "simd_compute(f8, f8, +, f4[0]);"},
    {"computed_type", "element types differ", "simd_map(f8, sqrt, u8);", "simd_map(f8, sqrt, fixed);"},
    {"computed_into_const", CONST, "simd_map(fixed, fma, f8, 2, f8);", "simd_map(f8, fma, fixed, 2, f8);"},
    {"computed_into_pointer", NOT_AN_ARRAY, "simd_update(floats, +=, f8);", "simd_update(f8, +=, (float)u8[0]);"},
    {"computed_halves", "no arithmetic", "slm_half h[8] = {0}; simd_compute(h, h, +, h);",
     "simd_compute(f8, f8, +, f8);"},
    {"fraction_for_integers", "truncated to an integer", "simd_update(u8, *=, 0.5f);", "simd_update(f8, *=, 0.5f);"},
    {"part_past_the_end", "out of range", "simd_update(f4, +=, SIMD_PART(f8, SIMD_VIEW(4, 2, 2)));",
     "simd_update(f4, +=, SIMD_PART(f8, SIMD_VIEW(4, 2, 1)));"},
    {"part_lanes", "unequal lane counts", "simd_update(SIMD_PART(f8, SIMD_VIEW(4, 2, 0)), =, f8);",
     "simd_update(SIMD_PART(f8, SIMD_VIEW(4, 2, 0)), =, f4);"},
    {"variable_part", "must be constants", "simd_update(f4, +=, SIMD_PART(f8, SIMD_VIEW(4, 1, u8[0])));",
     "simd_update(SIMD_PART_2D(tile, SIMD_VIEW(2, 1, 0), SIMD_VIEW(2, 1, 0)), +=, f4);"},
    {"part_in_a_store", NOT_AN_ARRAY, "simd_store(floats, SIMD_PART(f8, SIMD_VIEW(4, 1, 0)));",
     "simd_select(f4, f8, SIMD_VIEW(4, 1, 0)); simd_store(floats, f4);"},
    {"scalar_as_vector", NOT_AN_ARRAY, "float x; simd_load(x, floats);", "float x[1]; simd_load(x, floats);"},
    {"swapped_block_load", NOT_A_REGION, "slm_block_load(slm, 0, f8);", "slm_block_load(f8, slm, 0);"},
    {"swapped_block_store", NOT_A_REGION, "slm_block_store(f8, slm, 0);", "slm_block_store(slm, 0, f8);"},
    {"offset_after_vector", NOT_AN_ARRAY, "slm_block_store(slm, f8, 0);", "slm_block_store(slm, 0, f8);"},
    {"pointer_as_region", NOT_A_REGION, "slm_block_load(f8, slm_pointer(slm), 0);", "slm_block_load(f8, slm, 0);"},
    {"float_offset", NOT_AN_OFFSET, "slm_block_load(f8, slm, 1.5f);", "slm_block_load(f8, slm, (bool)u8[0]);"},
    {"offsets_for_a_block", NOT_AN_OFFSET, "slm_block_load(f8, slm, u8);", "slm_block_load(f8, slm, u8[0]);"},
    {"block_into_const", CONST, "slm_block_load(fixed, slm, 0);", "slm_block_store(slm, 0, fixed);"},
    {"one_offset_for_a_gather", "one for each lane", "slm_gather(f8, slm, 4);", "slm_gather(f8, slm, u8);"},
    {"offsets_before_region", NOT_A_REGION, "slm_gather(f8, u8, slm);", "slm_gather(f8, slm, u8);"},
    {"gather_into_const", CONST, "slm_gather(fixed, slm, u8);", "slm_scatter(slm, u8, fixed);"},
    {"vector_as_runs", NOT_A_TILE, "slm_gather_vs(f8, slm, u8);",
     "const float vv[2][8] = {0}; slm_scatter_vs(slm, u8, vv);"},
    {"vector_as_mask", "a mask must be one integer", "slm_gather_masked(f8, slm, u8, u8);",
     "slm_gather_masked(f8, slm, u8, simd_compare(u8, >, 0));"},
    {"global_gather_from_region", NOT_GLOBAL, "simd_gather(f8, slm, u8);", "slm_gather(f8, slm, u8);"},
    {"scatter_to_const", CONST, "simd_scatter(in, u8, f8);", "simd_gather(f8, in, u8);"},
    {"scalar_from_pointer", NOT_A_REGION, "*floats = slm_scalar_load(float, floats, 0);",
     "*floats = slm_scalar_load(float, slm, 0);"},
    {"scalar_at_float_offset", NOT_AN_OFFSET, "slm_scalar_store(float, slm, f8[0], 4);",
     "slm_scalar_store(float, slm, 4, f8[0]);"},
    {"slice_of_pointer", NOT_A_REGION, "slm_slice(floats, 0, 4);", "slm_slice(slm, 0, 4);"},
    {"flags_for_a_barrier", NOT_A_REGION, "slm_barrier(CLK_LOCAL_MEM_FENCE);", "slm_barrier(slm);"},
    {"variable_region_size", "is a constant", "slm_init(more, get_local_size(0));",
     "const uint n = 64; slm_init(more, n);"},
    {"region_from_global", "local slm_storage *", "slm_from_local(floats, 16);",
     "local slm_storage a[1]; slm_from_local(a, 16);"},
    {"scalar_as_old_values", NOT_AN_ARRAY, "uint x; slm_atomic_add(x, slm, u8, 1);",
     "uint x = slm_scalar_atomic(uint, SLM_ADD, slm, 0, 1);"},
    {"one_offset_for_an_update", "one for each lane", "slm_atomic_update(uint, SLM_ADD, slm, 0, 1);",
     "slm_atomic_update(uint, SLM_ADD, slm, u8, 1);"},
    {"atomic_product", "operator is SLM_ADD", "slm_atomic_update(uint, SLM_MUL, slm, u8, 1);",
     "slm_atomic_update(uint, SLM_XOR, slm, u8, 1);"},
    {"atomic_on_pointer", NOT_A_REGION, "slm_scalar_atomic(uint, SLM_ADD, floats, 0, 1);",
     "slm_scalar_atomic(uint, SLM_ADD, slm, 0, 1);"},
    {"swapped_reduction", "one value from each", "slm_group_reduce(f8[0], slm, SLM_ADD);",
     "slm_group_reduce(slm, f8[0], SLM_ADD);"},
    {"vector_across_a_group", "one value from each", "slm_group_reduce(slm, f8, SLM_ADD);",
     "slm_group_reduce(slm, simd_reduce(f8, SLM_ADD), SLM_ADD);"},
    {"vector_across_a_subgroup", "one value from each", "slm_subgroup_scan_inclusive(slm, f8, SLM_ADD);",
     "slm_subgroup_scan_inclusive(slm, f8[0], SLM_ADD);"},
    {"subgroup_bits_of_floats", "a bit operation needs integers", "slm_subgroup_scan_exclusive(slm, f8[0], SLM_OR, 0);",
     "slm_subgroup_scan_exclusive(slm, u8[0], SLM_OR, 0);"},
    {"vector_as_a_vote", "a vote expects", "slm_subgroup_ballot(slm, f8);", "slm_subgroup_ballot(slm, f8[0]);"},
    {"swapped_exchange", NOT_A_REGION, "slm_group_to_striped(slm, f8);", "slm_group_to_striped(f8, slm);"},
    {"scan_bits_of_floats", "a bit operation needs integers", "slm_group_scan_lanes_exclusive(f8, slm, SLM_OR, 0);",
     "simd_scan_exclusive(u8, SLM_OR, 0);"},
    {"scan_const", CONST, "simd_scan_inclusive(fixed, SLM_ADD);", "simd_scan_inclusive(f8, SLM_ADD);"},
    {"swapped_compaction", NOT_A_REGION, "slm_group_compact(slm, f8, 1);", "slm_group_compact(f8, slm, 1);"},
    {"compress_by_vector", "a mask must be one integer", "simd_compress(f8, u8);", "simd_compress(f8, u8[0]);"},
    {"sort_lanes", "unequal lane counts", "slm_group_sort_pairs(u8, f4, slm);", "slm_group_sort_pairs(u8, f8, slm);"},
    {"sort_native_vectors", "must be scalars", "float4 v[2] = {0}; slm_group_sort(v, slm);",
     "slm_group_sort(f4, slm);"},
    {"sort_by_real_bits", "are integers", "slm_group_sort_bits(u8, slm, 0, 0.5f);",
     "slm_group_sort_bits(u8, slm, 0, 5);"},
    {"sort_too_many", "at most 65536 keys", "*floats = SLM_SORT_BYTES(uchar, 65, 1024);",
     "*floats = SLM_SORT_BYTES(uchar, 64, 1024);"},
    {"histogram_of_floats", "a vector of integers", "slm_group_histogram(slm, 8, f8);",
     "slm_group_histogram(slm, 8, u8);"},
    {"vector_as_tile", NOT_A_TILE, "slm_block_load_2d_transposed(f8, slm, 0, 32);",
     "const float vv[2][2] = {0}; slm_block_store_2d_transposed(slm, 0, 8, vv);"},
    {"width_as_surface", "must be a simd_surface", "simd_load_2d(tile, floats, 8, 0, 0);",
     "simd_load_2d(tile, floats, ((simd_surface){8, 8, 32}), 0, 0);"},
    {"tile_to_const", CONST, "simd_surface s = {8, 8, 32}; simd_store_2d(in, s, 0, 0, tile);",
     "simd_surface s = {8, 8, 32}; simd_load_2d(tile, in, s, 0, 0);"},
    {"fill_const", CONST, "simd_fill(fixed, 0);", "simd_copy(f8, fixed);"},
    {"swapped_fill", NOT_AN_ARRAY, "simd_fill(0, f8);", "simd_fill(f8, 0);"},
    {"fill_with_vector", "expected one scalar", "simd_fill(f8, f4);", "simd_fill(f8, f4[0]);"},
    {"iota_of_halves", "no arithmetic", "slm_half h[8]; simd_iota(h, 0, 1);", "simd_iota(f8, 0, 1);"},
    {"copy_of_halves", "element types differ", "slm_half h[8]; simd_copy(h, f8);",
     "slm_half h[8], g[8] = {0}; simd_copy(h, g);"},
    {"reduce_pointer", NOT_AN_ARRAY, "*floats = simd_reduce(floats, SLM_ADD);",
     "*floats = simd_reduce(fixed, SLM_ADD);"},
    {"copy_from_private", NOT_GLOBAL, "slm_copy_async(float, slm, 0, f8, 8);", "slm_copy_async(float, slm, 0, in, 8);"},
    {"variable_view", "must be constants", "simd_select(f4, f8, SIMD_VIEW(4, 1, u8[0]));",
     "const int start = 1; simd_select(f4, f8, SIMD_VIEW(4, 1, start));"},
};

// In the first kernel of a program, `statements` is on line 4.
static void write_kernel(FILE *source, const char *name, const char *statements)
{
    fprintf(source,
            "kernel void %s(global float *floats, global const float *in, constant float *weights) {\n"
            "    slm_init(slm, 1024); float f4[4] = {0}, f8[8] = {0}, tile[2][8] = {0}; uint u8[8] = {0};\n"
            "    const float fixed[8] = {0};\n"
            "    %s\n"
            "}\n",
            name, statements);
}

// Builds one program with a kernel for each of the `count` rows.
static slm_status compile_cases(const misuse *rows, size_t count, bool invalid)
{
    char *text = nullptr;
    size_t bytes = 0;
    FILE *const source = open_memstream(&text, &bytes);
    fputs("#include <slm/device.h>\n#line 1\n", source);
    for (size_t i = 0; i < count; i++)
        write_kernel(source, rows[i].name, invalid ? rows[i].invalid : rows[i].fixed);
    fclose(source);
    slm_kernel *kernel = nullptr;
    const slm_status status = slm_kernel_create(
        context, &(slm_kernel_params){.source = text, .name = rows->name, .file_name = "mine.cl"}, &kernel);
    slm_kernel_destroy(kernel);
    free(text);
    return status;
}

static void test_misuse_reports_one_error(void **state)
{
    const misuse *row = *state;
    assert_status(compile_cases(row, 1, true), SLM_ERR_BUILD, "error: ");
    const char *const error = strstr(slm_last_error(), "error: ");
    if (strstr(error + 1, "error: "))
        fail_msg("more than one error: %s", error);
    char *const first_line = strndup(error, strcspn(error, "\n"));
    assert_contains(first_line, "mine.cl:4:");
    assert_contains(first_line, "slm: ");
    assert_contains(first_line, row->message);
    free(first_line);
}

TEST(test_fixed_variants_compile)
{
    assert_ok(compile_cases(misuses, COUNT_OF(misuses), false));
}

// Clang's generic SPIR target simulates a device with and without cl_khr_int64_base_atomics.
TEST(test_64_bit_atomics_require_extension)
{
    const char *const command =
        "printf '#include <slm/device.h>\\nkernel void k(void) { slm_init(slm, 8); "
        "slm_scalar_atomic(long, SLM_ADD, slm, 0, 1); }' | clang -x cl -cl-std=CL1.2 -Xclang -finclude-default-header "
        "--target=spir64 -Iinclude -fsyntax-only - -Xclang -cl-ext=-all,+cl_khr_fp16";
    assert_shell(1, "need cl_khr_int64_base_atomics", "%s", command);
    assert_shell(0, "", "%s,+cl_khr_int64_base_atomics", command);
}

// Each preprocessed line has the same file name and line number in the output of `slm header` as in the include files.
TEST(test_inlined_header_preserves_line_numbers)
{
    const char *const settings[] = {"", "-DSLM_CHECKED=1 -DSLM__FIBERS=0", "-DSLM_CHECKED=1 -DSLM__FIBERS=1"};
    const char *const command =
        "%s | clang -x cl -cl-no-stdinc -E -I\"$SLM_BUILD/include\" %s - | awk '/^# [0-9]/ { line = $2; "
        "file = $3; sub(/.*\\//, \"\", file); next } /SLM|slm/ { print file, line } { line++ }'";
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        char *const in_files =
            strdup(assert_shell(0, "region.h", command, "echo '#include <slm/device.h>'", settings[i]));
        assert_string_equal(assert_shell(0, "", command, "\"$SLM_BUILD/slm\" header", settings[i]), in_files);
        free(in_files);
    }
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(misuses); i += get_sample_interval())
        register_test(
            (struct CMUnitTest){misuses[i].name, test_misuse_reports_one_error, .initial_state = (void *)&misuses[i]});
    return run_registered_tests(open_context, close_context);
}
