// A copy of Clang's syntax tree, whose nodes add source ranges and the operators that libclang does not expose.
#pragma once

#include <clang-c/Index.h>

#include "rewrite/allocator.h"
#include "rewrite/text.h"

typedef enum {
    NODE_OTHER,
    NODE_WRAPPER,   // parentheses or an implicit conversion, equivalent to its only child
    NODE_CHOICE,    // __builtin_choose_expr; its only child is the selected operand
    NODE_NAME,      // a reference to a variable or a parameter
    NODE_SUBSCRIPT, // a[b]
    NODE_MEMBER,    // a.b or a->b
    NODE_SWIZZLE,   // a.xy or a->xy, where `a` is a vector
    NODE_UNARY,
    NODE_BINARY,
    NODE_CONDITIONAL,
    NODE_CAST,
    NODE_CALL,
    NODE_LOOP,
    NODE_VARIABLE, // a variable declaration
    NODE_FUNCTION,
} node_kind;

typedef struct node {
    CXCursor cursor;
    node_kind kind;
    size_t start, end;
    char operator_text[4]; // the operator's spelling, such as "+=" or "->"
    bool unevaluated;      // the node is not evaluated, as in the operand of sizeof or an array length
    bool is_omitted;       // the node is the body of a function that no kernel calls, and its children are not built
    struct node *children; // the child nodes in source order, with disjoint source ranges
    size_t child_count;
} node;

#define FOR_CHILDREN(child, parent) \
    for (const node *(child) = (parent)->children; (child) < (parent)->children + (parent)->child_count; (child)++)

// Parses `source_text` and returns the declarations from offset `first` on. Errors before `first` are ignored: they are
// in the device header's functions, which the driver compiles from the original text. Unreachable functions, which
// are most of a large library, get omitted bodies.
const node *tree_parse(size_t first, const char *const *options, int option_count);

// Builds the syntax tree of `declaration`, which may be in the device header.
const node *build_declaration_tree(CXCursor declaration);

// Returns the tree of the user's function `definition`, or NULL for a function of the device header.
const node *find_user_definition(CXCursor definition);

const node *get_last_child(const node *parent);
// Returns `n`, or its first descendant that is neither NODE_WRAPPER nor NODE_CHOICE.
const node *unwrap_node(const node *n);
bool node_matches(const node *n, node_kind kind, const char *operator_text);
// Whether `n` is an assignment, a compound assignment, an increment or a decrement.
bool is_modification(const node *n);
// Whether `parent` modifies its operand `child`, takes its address, or passes it to assembly.
bool may_write_child(const node *parent, const node *child);
// Returns the initializer of `variable`, or NULL if `variable` is uninitialized.
const node *get_initializer(const node *variable);
// Whether `n` has a pointer or array type.
bool is_pointer_expression(const node *n);

// Returns the declaration to which the name or call `n` refers.
CXCursor get_referenced_declaration(const node *n);
const char *get_cursor_name(CXCursor cursor);
const char *get_type_name(CXType type);
// Returns the source offset of a declaration's name, which uniquely identifies the declaration.
size_t get_cursor_offset(CXCursor cursor);
bool cursor_has_attribute(CXCursor declaration, bool (*predicate)(size_t offset));
long long evaluate_integer_constant(CXCursor cursor);
// Returns false and leaves `*value` unchanged if the expression `cursor` is not an integer constant.
bool try_evaluate_integer(CXCursor cursor, long long *value);

// Returns the file name and sets `*line` to the location of `n` before preprocessing.
const char *get_node_location(const node *n, unsigned *line);
// Returns the line before preprocessing on which `n` ends.
unsigned get_node_last_line(const node *n);
[[noreturn]] void reject_node(const node *n, const char *construct);
