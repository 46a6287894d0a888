#include "bench/views.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

enum { MAX_RANK = 8, TTC_SHAPES = 3, TTC_GRANULE = 16 };

static const size_t elem_sizes[] = {1, 2, 3, 4, 8};

// The 57 cases of the TTC and HPTT papers by Paul Springer et al.: three float shapes for each permutation.
static const struct {
    size_t rank, axes[6], shapes[TTC_SHAPES][6];
} ttc_cases[] = {
    {2, {1, 0}, {{7264, 7264}, {1216, 43408}, {43408, 1216}}},
    {3, {1, 0, 2}, {{384, 384, 368}, {384, 64, 2144}, {2307, 64, 368}}},
    {3, {0, 2, 1}, {{355, 384, 384}, {59, 384, 2320}, {59, 2320, 384}}},
    {3, {2, 1, 0}, {{384, 355, 384}, {384, 59, 2320}, {2320, 59, 384}}},
    {4, {2, 1, 0, 3}, {{96, 75, 96, 80}, {96, 75, 16, 464}, {582, 75, 16, 80}}},
    {4, {3, 0, 2, 1}, {{75, 96, 75, 96}, {75, 96, 12, 608}, {75, 608, 12, 96}}},
    {4, {2, 0, 3, 1}, {{75, 96, 75, 96}, {75, 96, 12, 608}, {75, 608, 12, 96}}},
    {4, {1, 0, 3, 2}, {{75, 75, 96, 96}, {75, 12, 96, 608}, {75, 12, 608, 96}}},
    {4, {3, 2, 1, 0}, {{96, 75, 75, 96}, {96, 75, 12, 608}, {608, 75, 12, 96}}},
    {5, {1, 3, 2, 0, 4}, {{48, 28, 28, 48, 32}, {48, 28, 28, 8, 176}, {298, 28, 28, 8, 32}}},
    {5, {4, 0, 3, 2, 1}, {{28, 48, 28, 28, 48}, {28, 48, 28, 4, 352}, {28, 352, 28, 4, 48}}},
    {5, {1, 3, 0, 4, 2}, {{28, 28, 48, 28, 48}, {28, 28, 48, 4, 352}, {28, 28, 352, 4, 48}}},
    {5, {2, 0, 4, 1, 3}, {{28, 28, 28, 48, 48}, {28, 28, 4, 48, 352}, {28, 28, 4, 352, 48}}},
    {5, {4, 3, 2, 1, 0}, {{48, 28, 28, 28, 48}, {48, 28, 28, 4, 352}, {352, 28, 28, 4, 48}}},
    {6, {4, 1, 0, 3, 2, 5}, {{15, 15, 32, 15, 32, 16}, {15, 15, 32, 15, 10, 48}, {15, 15, 103, 15, 10, 16}}},
    {6, {1, 4, 0, 5, 3, 2}, {{15, 15, 32, 15, 15, 32}, {15, 15, 32, 15, 5, 112}, {15, 15, 112, 15, 5, 32}}},
    {6, {2, 0, 4, 1, 5, 3}, {{15, 15, 15, 32, 15, 32}, {15, 15, 15, 32, 5, 112}, {15, 15, 15, 112, 5, 32}}},
    {6, {1, 5, 4, 0, 3, 2}, {{15, 15, 32, 15, 15, 32}, {15, 15, 32, 15, 5, 112}, {15, 15, 112, 15, 5, 32}}},
    {6, {5, 4, 3, 2, 1, 0}, {{32, 15, 15, 15, 15, 32}, {32, 15, 15, 15, 5, 112}, {112, 15, 15, 15, 5, 32}}},
};

size_t get_max_view_span(const gold_views *views)
{
    return size_max(gold_views_get_span(views, views->src_strides), gold_views_get_bytes(views));
}

static named_views make_permutation(size_t elem_bytes, size_t rank, const size_t *shape, const size_t *axes)
{
    named_views result = {.views = gold_make_permutation(elem_bytes, rank, shape, axes)};
    snprintf(result.name, sizeof result.name, "%zuB", elem_bytes);
    for (size_t i = 0; i < 2 * rank; i++) {
        const size_t used = strlen(result.name);
        snprintf(result.name + used, sizeof result.name - used, "%s%zu",
                 i % rank == 0 ? " "
                 : i < rank    ? "x"
                               : "",
                 i < rank ? shape[i] : axes[i - rank]);
    }
    return result;
}

// Scales `shape` uniformly to about `elems` elements. Axes are processed in `order`, and each axis compensates for the
// rounding error of the preceding axes.
static void scale_shape(size_t rank, size_t *shape, const size_t *order, const size_t *granules, size_t elems)
{
    double remaining = (double)elems;
    for (size_t i = 0; i < rank; i++) {
        double rest = 1;
        for (size_t j = i; j < rank; j++)
            rest *= (double)shape[order[j]];
        size_t *const size = &shape[order[i]];
        const double exact_size = (double)*size * pow(remaining / rest, 1 / (double)(rank - i));
        *size = size_max((size_t)lround(exact_size / (double)granules[order[i]]) * granules[order[i]],
                         size_max(granules[order[i]], 2));
        remaining /= (double)*size;
    }
}

// The original cases are about 200 MiB. In a scaled case, each operand's innermost extent remains a multiple of 16.
static named_views make_ttc_case(size_t index, size_t bytes, size_t elem_bytes, [[maybe_unused]] gold_random *random)
{
    const size_t rank = ttc_cases[index / TTC_SHAPES].rank, *const axes = ttc_cases[index / TTC_SHAPES].axes;
    size_t shape[MAX_RANK], order[MAX_RANK], granules[MAX_RANK], count = 0;
    memcpy(shape, ttc_cases[index / TTC_SHAPES].shapes[index % TTC_SHAPES], rank * sizeof *shape);
    for (int inner = 1; inner >= 0; inner--) {
        for (size_t axis = 0; axis < rank; axis++) {
            if ((axis == rank - 1 || axis == axes[rank - 1]) == inner) {
                order[count++] = axis;
                granules[axis] = inner ? TTC_GRANULE : 1;
            }
        }
    }
    elem_bytes = elem_bytes ? elem_bytes : sizeof(float);
    if (bytes < MIB(200) || elem_bytes != sizeof(float))
        scale_shape(rank, shape, order, granules, bytes / elem_bytes);
    return make_permutation(elem_bytes, rank, shape, axes);
}

// Rejects permutations that preserve a pair of adjacent axes, because the two axes would fuse and reduce the rank.
static named_views make_random_case(size_t index, size_t bytes, size_t elem_bytes, gold_random *random)
{
    const size_t rank = 2 + index / COUNT_OF(elem_sizes);
    size_t shape[MAX_RANK] = {}, axes[MAX_RANK] = {}, granules[MAX_RANK] = {};
    for (bool fuses = true; fuses;) {
        for (size_t i = 0; i < rank; i++) {
            const size_t other = gold_generate_in_range(random, 0, i);
            axes[i] = i;
            axes[i] = axes[other];
            axes[other] = i;
            shape[i] = gold_generate_in_range(random, 100, 400);
            granules[i] = 1;
        }
        fuses = false;
        for (size_t i = 1; i < rank; i++)
            fuses |= axes[i] == axes[i - 1] + 1;
    }
    elem_bytes = elem_bytes ? elem_bytes : elem_sizes[index % COUNT_OF(elem_sizes)];
    scale_shape(rank, shape, axes, granules, bytes / elem_bytes);
    // Each operand's innermost extent is odd, so that rows are unaligned.
    shape[rank - 1] |= 1;
    shape[axes[rank - 1]] |= 1;
    return make_permutation(elem_bytes, rank, shape, axes);
}

static named_views make_square_case(size_t index, size_t bytes, size_t elem_bytes, [[maybe_unused]] gold_random *random)
{
    elem_bytes = elem_bytes ? elem_bytes : elem_sizes[index];
    const size_t extent = size_round_down_pow2((size_t)sqrt(2 * (double)bytes / (double)elem_bytes));
    return make_permutation(elem_bytes, 2, (size_t[]){extent, extent}, (size_t[]){1, 0});
}

// An extent of 0 is inferred from the benchmark size. Two zero extents form an image with a 9:16 aspect ratio.
typedef struct {
    const char *name;
    size_t elem_bytes, rank, shape[6], axes[6];
    unsigned flipped; // bit i is set if output axis i is reversed
    size_t cropped;   // number of elements removed from each end of the last two axes
} application_shape;

static const application_shape application_cases[] = {
    {"NCHW to NHWC, 3 channels", 4, 4, {0, 3, 224, 224}, {0, 2, 3, 1}, 0, 0},
    {"NHWC to NCHW, 3 channels", 4, 4, {0, 224, 224, 3}, {0, 3, 1, 2}, 0, 0},
    {"NCHW to NHWC, 64 channels", 4, 4, {0, 64, 56, 56}, {0, 2, 3, 1}, 0, 0},
    {"NHWC to NCHW, 64 channels", 4, 4, {0, 56, 56, 64}, {0, 3, 1, 2}, 0, 0},
    {"NCHW to NHWC, 256 channels", 2, 4, {0, 256, 14, 14}, {0, 2, 3, 1}, 0, 0},
    {"RGB to planes", 1, 3, {0, 0, 3}, {2, 0, 1}, 0, 0},
    {"planes to RGB", 1, 3, {3, 0, 0}, {1, 2, 0}, 0, 0},
    {"attention heads", 2, 4, {0, 512, 12, 64}, {0, 2, 1, 3}, 0, 0},
    {"attention keys", 2, 4, {0, 512, 12, 64}, {0, 2, 3, 1}, 0, 0},
    {"pixel shuffle", 4, 5, {0, 2, 2, 135, 240}, {0, 3, 1, 4, 2}, 0, 0},
    {"pixel unshuffle", 2, 5, {0, 135, 2, 240, 2}, {0, 2, 4, 1, 3}, 0, 0},
    {"patches of RGB", 1, 6, {0, 14, 16, 14, 16, 3}, {0, 1, 3, 2, 4, 5}, 0, 0},
    {"patches of planes", 1, 6, {0, 3, 14, 16, 14, 16}, {0, 2, 4, 1, 3, 5}, 0, 0},
    {"sinograms", 2, 3, {181, 0, 1280}, {1, 0, 2}, 0, 0},
    {"volume reversed", 1, 3, {250, 0, 250}, {2, 1, 0}, 0, 0},
    {"complex transpose", 8, 2, {0, 0}, {1, 0}, 0, 0},
    {"crop", 3, 2, {0, 0}, {0, 1}, 0, 17},
    {"upside down", 3, 2, {0, 0}, {0, 1}, 1, 0},
    {"mirror", 1, 2, {0, 0}, {0, 1}, 2, 0},
    {"mirror", 3, 2, {0, 0}, {0, 1}, 2, 0},
    {"RGB to BGR", 1, 3, {0, 0, 3}, {0, 1, 2}, 4, 0},
    {"quarter turn", 1, 2, {0, 0}, {1, 0}, 1, 0},
    {"quarter turn", 3, 2, {0, 0}, {1, 0}, 2, 0},
    {"quarter turn", 4, 2, {0, 0}, {1, 0}, 1, 0},
};

static named_views make_application_views(const application_shape *spec, size_t bytes, size_t elem_bytes)
{
    const size_t rank = spec->rank, cropped = spec->cropped;
    elem_bytes = elem_bytes ? elem_bytes : spec->elem_bytes;
    size_t shape[MAX_RANK], inferred_axes[2] = {}, inferred_count = 0, elems = bytes / elem_bytes;
    for (size_t axis = 0; axis < rank; axis++) {
        shape[axis] = spec->shape[axis];
        if (shape[axis] == 0)
            inferred_axes[inferred_count++] = axis;
        else
            elems = (elems + shape[axis] / 2) / shape[axis];
    }
    const size_t tiles = size_max((size_t)lround(sqrt((double)elems / (9 * 16))), 4);
    shape[inferred_axes[0]] = inferred_count == 1 ? size_max(elems, 1) : 9 * tiles;
    if (inferred_count == 2)
        shape[inferred_axes[1]] = 16 * tiles;

    named_views result = {.views = gold_make_permutation(elem_bytes, rank, shape, spec->axes)};
    for (size_t axis = 0; axis < rank; axis++) {
        if (spec->flipped >> axis & 1)
            result.views.src_strides[axis] *= -1;
        if (axis + 2 >= rank)
            result.views.shape[axis] -= 2 * cropped;
    }
    gold_pack_destination(&result.views);
    snprintf(result.name, sizeof result.name, "%zuB %s", elem_bytes, spec->name);
    return result;
}

static named_views make_application_case(size_t index, size_t bytes, size_t elem_bytes,
                                         [[maybe_unused]] gold_random *random)
{
    return make_application_views(&application_cases[index], bytes, elem_bytes);
}

static const double scales[] = {1 / 58.395, 1 / 57.12, 1 / 57.375}, biases[] = {-2.1179, -2.0357, -1.8044};

// The channel axis of each conversion is an output axis.
static const struct {
    application_shape shape;
    slm_conversion convert;
} conversions[] = {
    {{"HWC to CHW", 0, 3, {0, 0, 3}, {2, 0, 1}, 0, 0}, {SLM_UCHAR, SLM_FLOAT, scales, biases, 3, 3, 0}},
    {{"BGR to CHW", 0, 3, {0, 0, 3}, {2, 0, 1}, 1, 0}, {SLM_UCHAR, SLM_HALF, scales, biases, 3, 3, 0}},
    {{"HWC", 0, 3, {0, 0, 3}, {0, 1, 2}, 0, 0}, {SLM_UCHAR, SLM_FLOAT, scales, biases, 3, 3, 2}},
    {{"CHW to HWC", 0, 3, {3, 0, 0}, {1, 2, 0}, 0, 0}, {SLM_FLOAT, SLM_UCHAR, scales, biases, 1, 1, 0}},
    {{"crop", 0, 2, {0, 0}, {0, 1}, 0, 17}, {SLM_USHORT, SLM_FLOAT, scales, nullptr, 1, 0, 0}},
    {{"stereo apart", 0, 2, {0, 2}, {1, 0}, 0, 0}, {SLM_SHORT, SLM_FLOAT, scales, nullptr, 1, 0, 0}},
    {{"heads", 0, 4, {0, 512, 12, 64}, {0, 2, 1, 3}, 0, 0}, {.src_type = SLM_FLOAT, .dst_type = SLM_BFLOAT16}},
    {{"NCHW to NHWC", 0, 4, {0, 64, 56, 56}, {0, 2, 3, 1}, 0, 0}, {.src_type = SLM_FLOAT, .dst_type = SLM_HALF}},
    {{"transpose", 0, 2, {0, 0}, {1, 0}, 0, 0}, {.src_type = SLM_DOUBLE, .dst_type = SLM_FLOAT}},
    {{"packed", 0, 1, {0}, {0}, 0, 0}, {.src_type = SLM_FLOAT, .dst_type = SLM_HALF}},
    {{"packed", 0, 1, {0}, {0}, 0, 0}, {.src_type = SLM_BFLOAT16, .dst_type = SLM_FLOAT}},
    {{"packed", 0, 1, {0}, {0}, 0, 0}, {.src_type = SLM_FLOAT, .dst_type = SLM_DOUBLE}},
    {{"packed", 0, 1, {0}, {0}, 0, 0}, {.src_type = SLM_LONG, .dst_type = SLM_INT}},
    {{"packed", 0, 1, {0}, {0}, 0, 0}, {.src_type = SLM_FLOAT, .dst_type = SLM_INT}},
    {{"packed", 0, 1, {0}, {0}, 0, 0}, {.src_type = SLM_SHORT, .dst_type = SLM_UCHAR}},
};

static named_views make_conversion_case(size_t index, size_t bytes, [[maybe_unused]] size_t elem_bytes,
                                        [[maybe_unused]] gold_random *random)
{
    const slm_conversion *const convert = &conversions[index].convert;
    const size_t src_bytes = slm_type_bytes(convert->src_type), dst_bytes = slm_type_bytes(convert->dst_type);
    named_views result =
        make_application_views(&conversions[index].shape, 2 * bytes / (src_bytes + dst_bytes) * src_bytes, src_bytes);
    result.views.convert = *convert;
    gold_pack_destination(&result.views);
    snprintf(result.name, sizeof result.name, "%s to %s, %s", slm_type_name(convert->src_type),
             slm_type_name(convert->dst_type), conversions[index].shape.name);
    return result;
}

static const struct {
    const char *name;
    named_views (*make)(size_t index, size_t bytes, size_t elem_bytes, gold_random *random);
    size_t index;
} common_cases[] = {
    {"square transpose, f32", make_square_case, 3},      {"NCHW to NHWC, f32", make_application_case, 2},
    {"NHWC to NCHW, 3 x f32", make_application_case, 1}, {"attention heads, f16", make_application_case, 7},
    {"pixel shuffle, f32", make_application_case, 9},    {"RGB to planes, u8", make_application_case, 5},
    {"quarter turn, RGBA", make_application_case, 23},   {"4 axes reversed, f32", make_ttc_case, 24},
    {"6 axes reversed, f32", make_ttc_case, 54},         {"HWC u8 to CHW f32, scaled", make_conversion_case, 0},
};

static named_views make_common_case(size_t index, size_t bytes, [[maybe_unused]] size_t elem_bytes, gold_random *random)
{
    named_views result = common_cases[index].make(common_cases[index].index, bytes, 0, random);
    snprintf(result.name, sizeof result.name, "%s", common_cases[index].name);
    return result;
}

const view_family common_views = {"common", "common moves beside a copy", COUNT_OF(common_cases), make_common_case};

const view_family converted_views = {"convert", "conversions, of which the first six scale", COUNT_OF(conversions),
                                     make_conversion_case};

const view_family view_families[VIEW_FAMILY_COUNT] = {
    {"ttc", "HPTT's 57 cases, by shape and axes", TTC_SHAPES * COUNT_OF(ttc_cases), make_ttc_case},
    {"random", "ranks 2 to 8 with odd sizes, by shape and axes", (MAX_RANK - 1) * COUNT_OF(elem_sizes),
     make_random_case},
    {"squares", "squares whose side is a power of two", COUNT_OF(elem_sizes), make_square_case},
    {"real", "tensors, volumes and images", COUNT_OF(application_cases), make_application_case},
};
