// Queries on types: the address space, the size, and the byte ranges that hold data.
#pragma once

#include <stdint.h>

#include "rewrite/tree.h"

// The values that clang_getAddressSpace() returns. An rvalue has SPACE_NONE.
typedef enum { SPACE_NONE, SPACE_GLOBAL, SPACE_LOCAL, SPACE_CONSTANT, SPACE_PRIVATE, SPACE_GENERIC } address_space;

CXType get_cursor_type(CXCursor cursor);
address_space get_address_space(CXType type);
// Whether `space` is global, constant, local or generic memory, in which every access is checked.
bool space_is_checked(address_space space);
// Returns the name of the device header's constant for `space`.
const char *get_address_space_macro(address_space space);

bool type_is_array(CXType type);
bool type_is_vector(CXType type);
// Whether `type` is a number, a vector, a pointer, a struct or a union, and not an opaque type such as clk_event_t.
bool type_is_data(CXType type);
// Whether `type` is a pointer, or an array, which decays to a pointer.
bool type_is_pointer_like(CXType type);
CXType get_pointee_type(CXType type);
// Returns the address space to which `type` points, or SPACE_NONE if `type` is neither a pointer nor an array.
address_space get_pointee_address_space(CXType type);
size_t get_type_bytes(CXType type);
size_t get_type_alignment(CXType type);

// Whether `declaration`, a variable or a parameter, is a pointer. libclang reports an array type for a parameter `float
// a[]`, and for any variable whose type is derived from that parameter.
bool declares_pointer(CXCursor declaration);

// The bytes of an object that an access reads or writes, as ranges in ascending order.
enum { MAX_BYTE_RANGES = 16 };
typedef struct {
    struct {
        size_t first, bytes;
    } ranges[MAX_BYTE_RANGES];
    size_t count;
    bool inexact; // there is a single range, which may include uninitialized bytes, as in a union
} byte_ranges;

// Returns the data bytes of `type`, excluding struct padding and the fourth lane of a three-element vector.
byte_ranges get_type_byte_ranges(CXType type);
// Returns the bytes of `vector` that `swizzles`, a string such as ".hi.xy", selects.
byte_ranges get_swizzle_byte_ranges(CXType vector, const char *swizzles);
