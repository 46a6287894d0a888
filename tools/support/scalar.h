// OpenCL's scalar types on the host. A value is represented by its bit pattern, in the low bytes of a uint64_t.
#pragma once

#include <stddef.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes of a value must come first");

typedef enum { SCALAR_SIGNED, SCALAR_UNSIGNED, SCALAR_FLOAT } scalar_kind;

typedef struct {
    const char *name; // the type's name in OpenCL C
    const char *short_name;
    const char *long_name;
    size_t bytes;
    scalar_kind kind;
} scalar_type;

enum { SCALAR_TYPE_COUNT = 11 };
extern const scalar_type scalar_types[SCALAR_TYPE_COUNT];

// Returns the type whose `name`, `short_name` or `long_name` matches, ignoring case, or NULL if no type matches.
const scalar_type *scalar_find_type(const char *name);

uint64_t scalar_load(const scalar_type *type, const void *array, size_t index);
void scalar_store(const scalar_type *type, void *array, size_t index, uint64_t bits);

// The encode and decode functions convert like C casts: integers wrap, and floating-point values round to nearest.
uint64_t scalar_encode_integer(const scalar_type *type, int64_t value);
uint64_t scalar_encode_float(const scalar_type *type, double value);  // `type` must be a floating-point type
int64_t scalar_decode_signed(const scalar_type *type, uint64_t bits); // `type` must be an integer type
double scalar_decode_float(const scalar_type *type, uint64_t bits);   // `type` must be a floating-point type

typedef struct {
    char text[48];
} scalar_text;

// Formats `bits` as a value of `type`. A floating-point value includes its bit pattern, to distinguish NaN payloads.
scalar_text scalar_format(const scalar_type *type, uint64_t bits);
