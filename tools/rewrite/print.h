// Prints the instrumented source. Most nodes print as their original text, with their children printed recursively. The
// macros in the output are defined in include/slm/device/checked/instrumentation.h.
//
// An object is the array, variable or argument from which a pointer is derived. Tracing an expression prints it so that
// its evaluation also stores its object in the variable `target`:
//
//   tile[i] + 1   ->   (*(target = SLM__OBJECT(tile, ...), tile))[i] + 1
#pragma once

#include <stdio.h>

#include "rewrite/functions.h"

// print.c
void print_program(const node *program, FILE *out);
void emit_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void emit_source(size_t start, size_t end);
// Returns a unique identifier that contains `stem`.
const char *make_unique_name(const char *stem);

// Prints a statement, a declaration, or an expression whose value is used.
void print_node(const node *n);
// Prints the part of `n` between the source offsets `start` and `end`.
void print_node_range(const node *n, size_t start, size_t end);
// Prints `n`, using `trace` for `child` and print_node() for the other children.
void print_with_traced_child(const node *n, const node *child, void (*trace)(const node *, const char *),
                             const char *target);
// Prints an expression without checks, for use inside typeof.
void print_unevaluated_node(const node *n);
// Prints `TYPE name = `, where TYPE is the value type of the expression `n`.
void print_temporary_declaration(const node *n, const char *name);
// Prints a variable that is initialized with `n`, and returns its name. It is `const`, so a constant remains one.
const char *print_temporary(const node *n, const char *purpose);

// print_pointer.c. For each function below, a NULL `target` disables tracing.
void print_pointer(const node *n, const char *target);
// Prints an lvalue without loading it.
void print_lvalue(const node *n, const char *target);
// Prints a pointer expression, and afterwards stores its object in `destination`, which the expression may still read.
void print_assigned_pointer(const node *n, const char *destination);
// Returns the operand that determines the address of a subscript, member, swizzle or dereference; otherwise NULL.
const node *get_lvalue_base(const node *n);
const node *get_subscript_index(const node *subscript);
bool is_lvalue(const node *n);
bool is_array_lvalue(const node *n);
// Whether `n` is an array member with separate bounds. Excludes one-element arrays, which serve as flexible array
// members, and arrays in unions, whose members overlap.
bool is_bounded_member(const node *n);
// Returns the name of the member `n` for diagnostics, such as "pairs.keys".
const char *format_member_name(const node *n);
// Returns the name of the variable or member from which an lvalue or pointer is derived, or "" if there is none.
const char *get_root_name(const node *n);
// Whether the output looks up an object by address at run time.
bool needs_object_lookup(void);

// print_access.c. Both functions return false and print nothing if `n` does not access checked memory.
bool print_load(const node *n);
bool print_modification(const node *n);
// The arguments of a check of `bytes` bytes at byte offset `first` from `pointer`.
typedef struct {
    address_space space;
    const char *object, *pointer;
    const char *first;
    size_t bytes, alignment;
    unsigned kind, site;
    bool initializes;
    bool loads_struct; // the bytes are part of a struct, which may be partly uninitialized
    const char *value; // the address of the value to store, or NULL
} access_check;
void print_check(const access_check *check);

// print_subscript.c
typedef struct subscript_check {
    const node *subscript, *array;
    const char *index; // the name of the output's variable that receives the index
    struct subscript_check *next;
} subscript_check;
// The checks that an access to an lvalue needs.
typedef struct {
    subscript_check *checks; // outermost dimension first
    bool needs_object;       // the address must also be checked against its object
    bool is_addressable;
} lvalue_bounds;
lvalue_bounds analyze_lvalue_bounds(const node *lvalue, address_space space);
// Whether `n` refers to a variable of a device header macro. Such macros access their private vectors in bounds.
bool uses_header_variable(const node *n);
// Declares the index variables of `checks`. Until end_subscript_checks(), their subscripts assign these variables.
void begin_subscript_checks(const subscript_check *checks);
void end_subscript_checks(void);
// Returns false and prints nothing unless `n` is a subscript of the current checks.
bool print_checked_subscript(const node *n, const char *target);
// Prints each check followed by `&&`.
void print_subscript_checks(const subscript_check *checks, const access_check *access);

// print_image.c. Returns false and prints nothing unless the built-in `name` has image coordinates to check.
bool print_image_access(const node *call, const char *name);

// print_call.c
void print_call(const node *call, bool evaluated);

// print_loop.c
void print_loop(const node *loop);
// Declares the iteration counters of the outermost loops in `n` that contain a barrier.
void declare_iteration_counters(const node *n);

// print_printf.c
void print_printf_call(const node *call);
// Writes the definitions that the printed printf calls require at the start of the output.
void write_printf_definitions(FILE *out);

// print_constant.c
// Prints the `constant` variables that a kernel declares, to hoist them before the kernel.
void print_hoisted_constants(const node *n);
bool declares_hoisted_constants(const node *statement);
// Returns false and prints nothing unless `variable` is a hoisted constant.
bool print_hoisted_constant(const node *variable);
// Returns the name of `variable` in the output.
const char *get_output_name(CXCursor variable);

// print_function.c
// `start` is the end of the previous declaration, since a function's node may exclude its leading attributes.
void print_function(const node *declaration, size_t start);
void print_variable(const node *variable);
void print_return(const node *statement);
// Returns the name of the bounds variable, which holds the object of the pointer `variable`, or NULL if it has none.
const char *get_bounds_variable(CXCursor variable);
// Returns the name that the bounds variable of `variable` has, in any function.
const char *format_bounds_variable(CXCursor variable);
// Whether `parameter` gets an additional hidden parameter for its object.
bool has_bounds_parameter(CXCursor parameter);
bool returns_bounds(const function_info *callee);
