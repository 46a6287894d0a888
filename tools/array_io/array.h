// The type and the shape of an array in a file, in NumPy's terms.
#pragma once

#include <slm/slm.h>

// The maximum size in bytes of an array, chosen so that the signed sum of a few offsets cannot overflow.
constexpr size_t ARRAY_MAX_BYTES = (size_t)1 << 60;

// Represents -1 in a shape: a dimension that is inferred from the file size.
constexpr size_t ARRAY_INFERRED_SIZE = SIZE_MAX;

typedef struct {
    char code[40]; // a NumPy type code, such as "<f4" or ">M8[ns]"; empty for a record or unknown type
    // The Python list or string literal that describes a record type. Points into a .npy header.
    const char *fields;
    size_t fields_bytes;
    bool fields_are_utf8;
    size_t bytes;
    slm_type scalar;     // SLM_UNTYPED unless the element is a numeric scalar; bool maps to uchar
    bool is_big_endian;  // for a record type: whether any field is big-endian
    size_t number_bytes; // the unit of byte swapping, such as one component of a complex number
} array_type;

typedef struct {
    size_t rank;
    size_t sizes[SLM_MAX_RANK];
} array_shape;

// A fixed-size string that holds a formatted type or shape for an error message.
typedef struct {
    char text[160];
} array_text;

// Parses `code` as numpy.dtype does: "<f8", "<d" or "float64". Returns false unless the type has a fixed size.
bool array_type_parse_code(const char *code, array_type *type);
// Parses `name`, a value of --type, ignoring case. After a byte-order prefix, a NumPy code takes precedence over a
// name:
// ">i8" is a big-endian int64, and ">i16" a big-endian int16.
bool array_type_parse_name(const char *name, array_type *type);
// Returns an untyped element type of `bytes` bytes.
array_type array_type_make_opaque(size_t bytes);

static inline bool array_type_is_known(const array_type *type)
{
    return type->code[0] || type->fields;
}

// Returns NumPy's kind character, such as 'i', 'u', 'f', 'c' or 'b'; 'V' for a record type.
char array_type_get_kind(const array_type *type);
// Whether `a` and `b` differ at most in byte order.
bool array_types_are_compatible(const array_type *a, const array_type *b);
array_text array_type_format(const array_type *type);
// Returns a suffix for an error message about a non-numeric type: "", or a suggestion of --type bf16.
const char *array_type_get_hint(const array_type *type);

// Marks `type` as big-endian, unless `type` is a record type, a single-byte type or an unknown type.
void array_type_set_big_endian(array_type *type);

// Reverses the byte order of the elements in `data` if `type` is big-endian. Record types are not supported.
void array_swap_bytes(const array_type *type, unsigned char *data, size_t bytes);

// Computes the size in bytes of the axes from `first_axis` on; an inferred dimension counts as 1. Returns false above
// ARRAY_MAX_BYTES. As in NumPy, the limit also applies to the nonzero dimensions of an empty array.
bool array_shape_get_bytes(const array_shape *shape, size_t first_axis, size_t elem_bytes, size_t *bytes);
// Returns the product of the dimensions from `first_axis` on. `shape` must pass array_shape_get_bytes().
size_t array_shape_count_elements(const array_shape *shape, size_t first_axis);
// Returns the axis whose size is ARRAY_INFERRED_SIZE, or the rank if there is none.
size_t array_shape_find_inferred_axis(const array_shape *shape);
// Appends the axes of `suffix`, starting at `first_axis`, to `shape`.
slm_status array_shape_append(array_shape *shape, const array_shape *suffix, size_t first_axis);
bool array_shapes_are_equal(const array_shape *a, const array_shape *b);
// Formats `shape` as a Python tuple, truncated if it is too long.
array_text array_shape_format(const array_shape *shape);
