// Names and sizes of OpenCL C's scalar types.
#include <slm/slm.h>

static const struct {
    const char *name;
    size_t bytes;
} types[] = {{"untyped", 0}, {"char", 1},  {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"int", 4},      {"uint", 4},
             {"long", 8},    {"ulong", 8}, {"half", 2},  {"float", 4}, {"double", 8}, {"bfloat16", 2}, {"bool", 1}};

const char *slm_type_name(slm_type type)
{
    return types[(unsigned)type <= SLM_BOOL ? type : SLM_UNTYPED].name;
}

size_t slm_type_bytes(slm_type type)
{
    return types[(unsigned)type <= SLM_BOOL ? type : SLM_UNTYPED].bytes;
}
