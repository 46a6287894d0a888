#include "array_io/array.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "support/scalar.h"

// The types that --type accepts. NumPy has no bfloat16, and the packages that add it save it as two untyped bytes.
static const struct {
    const char *code, *name;
    slm_type scalar;
} named_types[] = {
    {"i1", "int8", SLM_CHAR},         {"u1", "uint8", SLM_UCHAR},         {"i2", "int16", SLM_SHORT},
    {"u2", "uint16", SLM_USHORT},     {"i4", "int32", SLM_INT},           {"u4", "uint32", SLM_UINT},
    {"i8", "int64", SLM_LONG},        {"u8", "uint64", SLM_ULONG},        {"f2", "float16", SLM_HALF},
    {"f4", "float32", SLM_FLOAT},     {"f8", "float64", SLM_DOUBLE},      {"b1", "bool", SLM_UCHAR},
    {"c8", "complex64", SLM_UNTYPED}, {"c16", "complex128", SLM_UNTYPED},
};

// The aliases that NumPy 1 or 2 accepts on 64-bit Linux, each enclosed in spaces.
static const struct {
    const char *code, *aliases;
} type_aliases[] = {
    {"b1", " ? bool_ bool8 "},
    {"i1", " b byte "},
    {"u1", " B ubyte "},
    {"i2", " h short "},
    {"u2", " H ushort "},
    {"i4", " i intc "},
    {"u4", " I uintc "},
    {"i8", " l q n p int int_ int0 intp long longlong "},
    {"u8", " L Q N P uint uint0 uintp ulong ulonglong "},
    {"f2", " e half "},
    {"f4", " f single "},
    {"f8", " d double float float_ "},
    {"f16", " g longdouble longfloat float128 "},
    {"c8", " F csingle singlecomplex "},
    {"c16", " D cdouble cfloat complex complex_ "},
    {"c32", " G clongdouble clongfloat longcomplex complex256 "},
    {"M8", " M datetime64 "},
    {"m8", " m timedelta64 "},
    {"S1", " c "},
    {"S0", " S a bytes bytes_ bytes0 string_ "},
    {"U0", " U str str_ str0 unicode unicode_ "},
    {"V0", " V void void0 "},
};

// Converts `code`, which has no byte-order prefix, to a kind and a size: "datetime64[s]" becomes "M8[s]".
static array_text normalize_code(const char *code)
{
    const int name_length = (int)strcspn(code, "[");
    array_text delimited_name, normalized;
    snprintf(delimited_name.text, sizeof delimited_name.text, " %.*s ", name_length, code);
    const char *match = nullptr;
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (strcmp(code, named_types[i].name) == 0)
            match = named_types[i].code;
    for (size_t i = 0; i < COUNT_OF(type_aliases) && !strchr(code, ' '); i++)
        if (strstr(type_aliases[i].aliases, delimited_name.text))
            match = type_aliases[i].code;
    snprintf(normalized.text, sizeof normalized.text, "%s%s", match ? match : "", match ? code + name_length : code);
    if (*normalized.text == 'a')
        *normalized.text = 'S';
    return normalized;
}

// Returns array_type.number_bytes for the type with this `kind` and `size`, or 0 if there is no such NumPy type.
static size_t get_number_bytes(char kind, size_t size)
{
    const bool is_integer_size = size == 1 || size == 2 || size == 4 || size == 8;
    switch (kind) {
    case 'b':
        return size == 1;
    case 'i':
    case 'u':
        return is_integer_size ? size : 0;
    case 'f':
        return (is_integer_size && size > 1) || size == 12 || size == 16 ? size : 0;
    case 'c':
        return size == 8 || size == 16 || size == 24 || size == 32 ? size / 2 : 0;
    case 'm':
    case 'M':
        return size == 8 ? size : 0;
    case 'U':
        return 4;
    default:
        return kind == 'S' || kind == 'V';
    }
}

// Whether `text` is a datetime unit such as "[ns]" or "[25s]".
static bool is_time_unit(const char *text)
{
    int end = 0;
    return sscanf(text, "[%*12[0-9A-Za-z]]%n", &end) == 0 && end > 0 && !text[end];
}

bool array_type_parse_code(const char *code, array_type *type)
{
    const bool is_big_endian = *code == '>';
    const array_text normalized = normalize_code(code + (*code && strchr("<>|=", *code)));
    code = normalized.text;
    const char kind = *code;
    if (!kind || !isdigit((unsigned char)code[1]))
        return false;
    char *unit = nullptr;
    const size_t size = strtoull(code + 1, &unit, 10), number_bytes = get_number_bytes(kind, size);
    if (number_bytes == 0 || size > INT32_MAX || (*unit && !(tolower(kind) == 'm' && is_time_unit(unit))))
        return false;
    *type = (array_type){.bytes = kind == 'U' ? size * number_bytes : size,
                         .is_big_endian = is_big_endian && number_bytes > 1,
                         .number_bytes = number_bytes};
    const char *const order = number_bytes == 1 ? "|" : is_big_endian ? ">" : "<";
    snprintf(type->code, sizeof type->code, "%s%c%zu%s", order, kind, size, unit);
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (strcmp(type->code + 1, named_types[i].code) == 0)
            type->scalar = named_types[i].scalar;
    return true;
}

// Returns false for a big-endian bfloat16, whose byte order a .npy header cannot store.
static bool set_byte_order(array_type *type, char prefix)
{
    if (prefix == '>')
        array_type_set_big_endian(type);
    return prefix != '>' || type->scalar != SLM_BFLOAT16;
}

static bool parse_unprefixed_name(const char *name, array_type *type)
{
    if (!strcasecmp(name, "bfloat16") || !strcasecmp(name, "bf16")) {
        *type = array_type_make_opaque(slm_type_bytes(SLM_BFLOAT16));
        type->scalar = SLM_BFLOAT16;
        return true;
    }
    const scalar_type *const scalar = scalar_find_type(name);
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (!strcasecmp(scalar ? scalar->long_name : name, named_types[i].name))
            return array_type_parse_code(named_types[i].code, type);
    return false;
}

bool array_type_parse_name(const char *name, array_type *type)
{
    if (!*name || !strchr("<>|=", *name))
        return parse_unprefixed_name(name, type);
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (!strcasecmp(name + 1, named_types[i].code))
            return array_type_parse_code(named_types[i].code, type) && set_byte_order(type, *name);
    return parse_unprefixed_name(name + 1, type) && set_byte_order(type, *name);
}

array_type array_type_make_opaque(size_t bytes)
{
    array_type type = {.bytes = bytes, .number_bytes = 1};
    snprintf(type.code, sizeof type.code, "|V%zu", bytes);
    return type;
}

char array_type_get_kind(const array_type *type)
{
    return (type->fields ? "|V" : type->code)[1];
}

bool array_types_are_compatible(const array_type *a, const array_type *b)
{
    if (!a->fields || !b->fields)
        return !a->fields && !b->fields && strcmp(a->code + 1, b->code + 1) == 0;
    return a->fields_bytes == b->fields_bytes && memcmp(a->fields, b->fields, a->fields_bytes) == 0;
}

array_text array_type_format(const array_type *type)
{
    array_text out;
    const char *name = type->scalar == SLM_BFLOAT16 ? slm_type_name(type->scalar) : nullptr;
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        if (strcmp(type->code + 1, named_types[i].code) == 0)
            name = named_types[i].name;
    if (type->fields)
        snprintf(out.text, sizeof out.text, "records of %zu bytes", type->bytes);
    else
        snprintf(out.text, sizeof out.text, name ? "%s" : "'%s'", name ? name : type->code);
    return out;
}

const char *array_type_get_hint(const array_type *type)
{
    const bool may_be_bfloat16 = type->scalar == SLM_UNTYPED && strcmp(type->code, "|V2") == 0;
    return may_be_bfloat16 ? "; for bfloat16, which a .npy header stores as V2, pass --type bf16" : "";
}

void array_type_set_big_endian(array_type *type)
{
    if (type->number_bytes <= 1)
        return;
    type->code[0] = '>';
    type->is_big_endian = true;
}

// With a constant `word_bytes`, each iteration compiles to three instructions.
[[gnu::always_inline]] static inline void swap_words(unsigned char *data, size_t bytes, size_t word_bytes)
{
    for (size_t offset = 0; offset < bytes; offset += word_bytes) {
        uint64_t word = 0;
        memcpy(&word, data + offset, word_bytes);
        word = __builtin_bswap64(word) >> (64 - 8 * word_bytes);
        memcpy(data + offset, &word, word_bytes);
    }
}

static void reverse_bytes(unsigned char *first, unsigned char *last)
{
    for (; first < last; first++, last--) {
        const unsigned char byte = *first;
        *first = *last;
        *last = byte;
    }
}

void array_swap_bytes(const array_type *type, unsigned char *data, size_t bytes)
{
    const size_t size = type->number_bytes;
    if (!type->is_big_endian)
        return;
    if (size == 2)
        swap_words(data, bytes, 2);
    else if (size == 4)
        swap_words(data, bytes, 4);
    else if (size == 8)
        swap_words(data, bytes, 8);
    else
        for (size_t offset = 0; offset < bytes; offset += size)
            reverse_bytes(data + offset, data + offset + size - 1);
}

bool array_shape_get_bytes(const array_shape *shape, size_t first_axis, size_t elem_bytes, size_t *bytes)
{
    bool is_empty = elem_bytes == 0;
    size_t product = size_max(elem_bytes, 1);
    for (size_t axis = first_axis; axis < shape->rank; axis++) {
        const size_t size = shape->sizes[axis];
        is_empty |= size == 0;
        if (size != 0 && size != ARRAY_INFERRED_SIZE && !size_multiply(product, size, &product))
            return false;
    }
    *bytes = is_empty ? 0 : product;
    return product <= ARRAY_MAX_BYTES;
}

size_t array_shape_count_elements(const array_shape *shape, size_t first_axis)
{
    size_t count = 0;
    array_shape_get_bytes(shape, first_axis, 1, &count);
    return count;
}

size_t array_shape_find_inferred_axis(const array_shape *shape)
{
    size_t axis = 0;
    while (axis < shape->rank && shape->sizes[axis] != ARRAY_INFERRED_SIZE)
        axis++;
    return axis;
}

slm_status array_shape_append(array_shape *shape, const array_shape *suffix, size_t first_axis)
{
    for (size_t axis = first_axis; axis < suffix->rank; axis++) {
        if (shape->rank == SLM_MAX_RANK)
            return slm_fail(SLM_ERR_LIMIT, "the result would have more than %d axes", SLM_MAX_RANK);
        shape->sizes[shape->rank++] = suffix->sizes[axis];
    }
    return SLM_OK;
}

bool array_shapes_are_equal(const array_shape *a, const array_shape *b)
{
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

array_text array_shape_format(const array_shape *shape)
{
    array_text out = {"("};
    size_t axis = 0, length = 1;
    for (; axis < shape->rank && length < sizeof out.text - 32; axis++, length = strlen(out.text))
        snprintf(out.text + length, sizeof out.text - length, "%s%td", axis ? ", " : "", (ptrdiff_t)shape->sizes[axis]);
    snprintf(out.text + length, sizeof out.text - length, "%s)", axis < shape->rank ? ", ..." : axis == 1 ? "," : "");
    return out;
}
