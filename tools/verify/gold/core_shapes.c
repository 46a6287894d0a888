#include "verify/gold/core_shapes.h"

const named_shape core_shapes[CORE_SHAPE_COUNT] = {
    {"char", 16, 3},  {"char", 32, 3},  {"short", 8, 8},   {"short", 16, 1},  {"short", 32, 1}, {"int", 8, 2},
    {"int", 8, 3},    {"int", 16, 2},   {"int", 16, 1},    {"int", 32, 1},    {"float", 8, 2},  {"float", 16, 5},
    {"float", 32, 3}, {"double", 8, 2}, {"double", 16, 5}, {"double", 32, 3}, {"long", 8, 2},   {"long", 16, 5},
    {"long", 32, 3},  {"half", 16, 2},  {"char", 1, 3},    {"float", 1, 7},   {"half", 1, 7},
};
