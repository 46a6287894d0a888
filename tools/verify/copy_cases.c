#include "verify/copy_cases.h"

static const double scales[] = {1 / 58.395, 1 / 57.12, 255}, biases[] = {-2.1179, 0.5, -1.8044};

// Each row compiles up to two programs. In the "even-" rows, all destination rows have the same cache-line alignment.
const verify_copy_row verify_copy_rows[] = {
    // These views cover the block kernels of the "lines" method.
    {"even-transpose", {2, 2, {148, 352}, {2, 296}, {}, {}}},
    {"odd-transpose", {1, 2, {301, 411}, {1, 301}, {}, {}}},
    {"even-pages-apart", {4, 2, {1024, 48}, {4, 4096}, {}, {}}},
    {"odd-reversal", {4, 3, {131, 5, 67}, {4, 524, 2620}, {}, {}}},
    {"even-turn", {3, 2, {150, 320}, {-3, 450}, {}, {}}},
    {"odd-turn", {3, 2, {177, 263}, {3, -531}, {}, {}}},
    {"even-to-planes", {1, 2, {3, 49152}, {1, 3}, {}, {}}},
    {"odd-to-planes", {1, 2, {3, 50021}, {1, 3}, {}, {}}},
    {"pixel-shuffle", {2, 3, {2, 20011, 2}, {80044, 2, 40022}, {}, {}}},
    {"mirror", {1, 2, {29, 4999}, {4999, -1}, {}, {}}},
    {"mirror", {3, 2, {31, 1501}, {4503, -3}, {}, {}}},
    {"crop-upside-down", {1, 2, {47, 3001}, {-3040, 1}, {3011, 1}, {}}},
    {"attention-heads", {2, 4, {3, 5, 97, 48}, {46560, 96, 480, 2}, {}, {}}},
    // These views cover the block kernels of the "stage" method.
    {"small-matrices", {4, 3, {1001, 7, 5}, {140, 4, 28}, {}, {}}},
    {"narrow-matrices", {2, 3, {37, 16, 128}, {4096, 2, -32}, {}, {}}},
    {"rgb-to-bgr", {1, 2, {50021, 3}, {3, -1}, {}, {}}},
    {"structs", {20, 2, {83, 89}, {20, 1660}, {}, {}}},
    {"stream-of-matrices", {2, 3, {2003, 7, 12}, {168, 2, 14}, {}, {}}},
    {"stream-of-pixels", {1, 2, {100003, 3}, {4, -1}, {}, {}}},
    {"stream-of-structs", {20, 2, {5003, 3}, {60, -20}, {}, {}}},
    // These views cover high ranks, zero strides, and a non-contiguous destination.
    {"six-axes", {8, 6, {3, 5, 7, 4, 9, 5}, {8, 10080, 24, 840, 50400, 168}, {}, {}}},
    {"broadcast", {2, 3, {37, 41, 43}, {2, 0, 74}, {}, {}}},
    {"every-other", {4, 2, {101, 203}, {4, 404}, {-1624, 8}, {}}},
    // Conversions with per-run, per-element and uniform scale factors, and each rounding path.
    {"pixels", {1, 2, {20011, 3}, {3, 1}, {}, {SLM_UCHAR, SLM_HALF, scales, biases, 3, 3, 1}}},
    {"bgr-to-planes", {1, 2, {3, 20011}, {-1, 3}, {}, {SLM_UCHAR, SLM_FLOAT, scales, biases, 3, 3, 0}}},
    {"to-pixels", {4, 2, {20011, 3}, {4, 80044}, {}, {SLM_FLOAT, SLM_UCHAR, scales, biases, 3, 3, 1}}},
    {"scaled", {2, 1, {50021}, {2}, {}, {SLM_HALF, SLM_LONG, scales, nullptr, 1, 0, 0}}},
    {"wide-integers", {8, 2, {5003, 3}, {24, 8}, {}, {SLM_LONG, SLM_FLOAT, scales, biases, 3, 3, 1}}},
    {"transpose", {8, 2, {131, 203}, {8, 1048}, {}, {.src_type = SLM_DOUBLE, .dst_type = SLM_HALF}}},
    {"every-other", {8, 2, {31, 203}, {1624, -8}, {812, 4}, {.src_type = SLM_LONG, .dst_type = SLM_BFLOAT16}}},
    {0},
};

gold_views verify_get_copy_views(const verify_copy_row *row)
{
    gold_views views = row->views;
    if (views.dst_strides[0] == 0)
        gold_pack_destination(&views);
    return views;
}
