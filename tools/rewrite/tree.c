#include "rewrite/tree.h"

#include <stdlib.h>
#include <string.h>

#include "rewrite/types.h"

static const char *consume_string(CXString string)
{
    const char *const text = scratch_format("%s", clang_getCString(string));
    clang_disposeString(string);
    return text;
}

static size_t get_location_offset(CXSourceLocation location)
{
    unsigned offset = 0;
    clang_getFileLocation(location, nullptr, nullptr, nullptr, &offset);
    return offset;
}

static bool is_location_in_source(CXSourceLocation location)
{
    CXFile file = nullptr;
    clang_getFileLocation(location, &file, nullptr, nullptr, nullptr);
    return file && strcmp(consume_string(clang_getFileName(file)), "source.cl") == 0;
}

const char *get_cursor_name(CXCursor cursor)
{
    return consume_string(clang_getCursorSpelling(cursor));
}

const char *get_type_name(CXType type)
{
    return consume_string(clang_getTypeSpelling(type));
}

size_t get_cursor_offset(CXCursor cursor)
{
    return get_location_offset(clang_getCursorLocation(cursor));
}

bool try_evaluate_integer(CXCursor cursor, long long *value)
{
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    const bool is_integer = clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_integer)
        *value = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_integer;
}

long long evaluate_integer_constant(CXCursor cursor)
{
    long long value = 0;
    try_evaluate_integer(cursor, &value);
    return value;
}

static enum CXChildVisitResult find_attribute(CXCursor cursor, [[maybe_unused]] CXCursor parent, CXClientData data)
{
    bool (*const *const predicate)(size_t) = data;
    return clang_isAttribute(cursor.kind) && (*predicate)(get_cursor_offset(cursor)) ? CXChildVisit_Break
                                                                                     : CXChildVisit_Continue;
}

bool cursor_has_attribute(CXCursor declaration, bool (*predicate)(size_t offset))
{
    return clang_visitChildren(declaration, find_attribute, &predicate);
}

static bool is_address_space_conversion(size_t offset)
{
    return text_is_word(offset, "to_global") || text_is_word(offset, "to_local") || text_is_word(offset, "to_private");
}

// Clang gives the callee of to_global(p) no location, so the call, and any node that starts with it, starts at `p`.
static void fix_start_offset(node *n)
{
    for (size_t bracket; source_text[bracket = text_find_previous_token(n->start)] == '(' &&
                         is_address_space_conversion(text_find_previous_token(bracket)) &&
                         text_skip_brackets(bracket) <= n->end;)
        n->start = text_find_previous_token(bracket);
}

static node make_node(CXCursor cursor)
{
    const CXSourceRange extent = clang_getCursorExtent(cursor);
    node created = {.cursor = cursor,
                    .start = get_location_offset(clang_getRangeStart(extent)),
                    .end = get_location_offset(clang_getRangeEnd(extent))};
    if (cursor.kind == CXCursor_VarDecl || (cursor.kind == CXCursor_FunctionDecl && !clang_isCursorDefinition(cursor)))
        created.end = text_skip_attributes(created.end);
    if (clang_isExpression(cursor.kind))
        fix_start_offset(&created);
    return created;
}

// Counts the children of the node `data`, and also stores them if its `children` array is allocated.
static enum CXChildVisitResult add_child(CXCursor cursor, CXCursor parent, CXClientData data)
{
    node *const owner = data;
    if (clang_isReference(cursor.kind) || clang_isAttribute(cursor.kind) ||
        (clang_isTranslationUnit(parent.kind) && !is_location_in_source(clang_getCursorLocation(cursor))))
        return CXChildVisit_Continue;
    const node child = make_node(cursor);
    if (child.start < owner->start || child.end > owner->end || child.start >= child.end)
        return CXChildVisit_Continue;
    if (owner->children)
        owner->children[owner->child_count] = child;
    owner->child_count++;
    return CXChildVisit_Continue;
}

static int compare_source_ranges(const void *left, const void *right)
{
    const node *const x = left, *const y = right;
    return x->start != y->start ? (x->start > y->start) - (x->start < y->start) : (x->end > y->end) - (x->end < y->end);
}

// Makes the children's ranges disjoint: Clang lists a struct definition as a sibling of the variable that contains it,
// and starts each declarator of a list at the shared type. Drops a nested child, and trims an overlapping one.
static void find_children(node *n)
{
    clang_visitChildren(n->cursor, add_child, n);
    n->children = scratch_allocate(n->child_count, sizeof(node));
    n->child_count = 0;
    clang_visitChildren(n->cursor, add_child, n);
    qsort(n->children, n->child_count, sizeof(node), compare_source_ranges);
    size_t kept_count = 0, end = 0;
    for (size_t i = 0; i < n->child_count; i++) {
        node child = n->children[i];
        if (child.end <= end)
            continue;
        child.start = child.start < end ? end : child.start;
        end = child.end;
        n->children[kept_count++] = child;
    }
    n->child_count = kept_count;
}

static void read_operator(node *n, size_t start, size_t end)
{
    start = text_skip_space(start);
    for (size_t i = 0;
         i < sizeof n->operator_text - 1 && start + i < end && strchr("+-*/%&|^~!<>=,.", source_text[start + i]); i++)
        n->operator_text[i] = source_text[start + i];
}

// libclang reports many different expressions as CXCursor_UnexposedExpr.
static node_kind classify_unexposed_node(node *n)
{
    const node *const first = n->children;
    if (n->child_count == 3 && text_is_word(n->start, "__builtin_choose_expr")) {
        n->children += evaluate_integer_constant(first->cursor) ? 1 : 2;
        n->child_count = 1;
        return NODE_CHOICE;
    }
    if (n->child_count != 1 || first->start != n->start)
        return NODE_OTHER;
    read_operator(n, first->end, n->end);
    return first->end == n->end ? NODE_WRAPPER : *n->operator_text ? NODE_SWIZZLE : NODE_OTHER;
}

// The source text of a node that is expanded from a driver macro, such as INT_MIN, is the macro's name.
static node_kind classify_node(node *n)
{
    const node *const first = n->children;
    switch (n->cursor.kind) {
    case CXCursor_UnexposedExpr:
        return classify_unexposed_node(n);
    case CXCursor_ParenExpr:
        return n->child_count == 1 && source_text[n->start] == '(' ? NODE_WRAPPER : NODE_OTHER;
    case CXCursor_DeclRefExpr: {
        const enum CXCursorKind declared = get_referenced_declaration(n).kind;
        return declared == CXCursor_VarDecl || declared == CXCursor_ParmDecl ? NODE_NAME : NODE_OTHER;
    }
    case CXCursor_ArraySubscriptExpr:
        return NODE_SUBSCRIPT;
    case CXCursor_MemberRefExpr:
        if (n->child_count != 1)
            return NODE_OTHER;
        read_operator(n, first->end, n->end);
        return NODE_MEMBER;
    case CXCursor_UnaryOperator:
        if (n->child_count != 1)
            return NODE_OTHER;
        read_operator(n, first->start > n->start ? n->start : first->end,
                      first->start > n->start ? first->start : n->end);
        return text_is_word(n->start, "__extension__") ? NODE_WRAPPER : NODE_UNARY;
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        if (n->child_count != 2)
            return NODE_OTHER;
        read_operator(n, first->end, first[1].start);
        return NODE_BINARY;
    case CXCursor_ConditionalOperator:
        return n->child_count == 3 ? NODE_CONDITIONAL : NODE_OTHER;
    case CXCursor_CStyleCastExpr:
        return n->child_count > 0 && source_text[n->start] == '(' ? NODE_CAST : NODE_OTHER;
    case CXCursor_CallExpr:
        return n->child_count > 0 && first->end < n->end && !is_address_space_conversion(n->start) ? NODE_CALL
                                                                                                   : NODE_OTHER;
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        return NODE_LOOP;
    case CXCursor_VarDecl:
        return NODE_VARIABLE;
    case CXCursor_FunctionDecl:
        return NODE_FUNCTION;
    case CXCursor_BlockExpr:
        reject_node(n, "a block");
    default:
        return NODE_OTHER;
    }
}

static bool follows_typeof(const node *n)
{
    const size_t before = text_find_previous_token(n->start);
    return text_is_word(before, "typeof") || text_is_word(before, "__typeof__") || text_is_word(before, "__typeof");
}

static bool is_unevaluated(const node *child, const node *parent)
{
    if (parent->unevaluated || follows_typeof(child))
        return true;
    switch (parent->cursor.kind) {
    case CXCursor_VarDecl:
        return child != get_initializer(parent) || clang_Cursor_hasVarDeclGlobalStorage(parent->cursor) == 1;
    case CXCursor_CaseStmt:
        return child != get_last_child(parent);
    case CXCursor_CallExpr:
        return text_is_word(parent->start, "__builtin_classify_type") ||
               text_is_word(parent->start, "__builtin_constant_p");
    case CXCursor_UnaryExpr:
    case CXCursor_GCCAsmStmt:
        return true;
    default:
        return clang_isDeclaration(parent->cursor.kind) && child->cursor.kind != CXCursor_CompoundStmt;
    }
}

// Clang's range for a cast such as (float4)(x), or for any node that ends with one, omits the last parenthesis.
static void fix_end_offset(node *n)
{
    if (n->child_count == 0)
        return;
    const node *const last = get_last_child(n);
    if (n->cursor.kind == CXCursor_CStyleCastExpr && last->start > n->start &&
        source_text[text_find_previous_token(last->start)] == '(')
        n->end = text_skip_brackets(text_find_previous_token(last->start));
    else if (last->end > n->end)
        n->end = last->end;
}

static node program_root;

static void build_subtree(node *n, bool omits_body)
{
    find_children(n);
    for (node *child = n->children; child < n->children + n->child_count; child++) {
        child->unevaluated = is_unevaluated(child, n);
        child->is_omitted = omits_body && child->cursor.kind == CXCursor_CompoundStmt;
        if (!child->is_omitted)
            build_subtree(child, n == &program_root && child->cursor.kind == CXCursor_FunctionDecl &&
                                     !cursor_has_attribute(child->cursor, text_is_kernel_keyword));
    }
    fix_end_offset(n);
    n->kind = classify_node(n);
}

const node *build_declaration_tree(CXCursor declaration)
{
    node *const root = scratch_allocate(1, sizeof *root);
    *root = make_node(declaration);
    build_subtree(root, false);
    return root;
}

const node *find_user_definition(CXCursor definition)
{
    FOR_CHILDREN(child, &program_root)
        if (clang_equalCursors(child->cursor, definition))
            return child;
    return nullptr;
}

// Builds the omitted body of each function that `n` refers to, directly or through other functions.
static void build_referenced_bodies(const node *n)
{
    const CXCursor referenced =
        n->cursor.kind == CXCursor_DeclRefExpr ? get_referenced_declaration(n) : clang_getNullCursor();
    const node *const function = referenced.kind == CXCursor_FunctionDecl
                                     ? find_user_definition(clang_getCursorDefinition(referenced))
                                     : nullptr;
    node *const body = function ? &function->children[function->child_count - 1] : nullptr;
    if (body && body->is_omitted) {
        body->is_omitted = false;
        build_subtree(body, false);
        build_referenced_bodies(body);
    }
    FOR_CHILDREN(child, n)
        build_referenced_bodies(child);
}

static void reject_parse_errors(CXTranslationUnit unit, size_t first)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        const enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        const CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
        if (severity == CXDiagnostic_Fatal ||
            (severity == CXDiagnostic_Error && get_location_offset(location) >= first)) {
            CXString file;
            unsigned line = 0;
            clang_getPresumedLocation(location, &file, &line, nullptr);
            abort_rewrite("%s:%u: Clang error: %s", consume_string(file), line,
                          consume_string(clang_getDiagnosticSpelling(diagnostic)));
        }
        clang_disposeDiagnostic(diagnostic);
    }
}

const node *tree_parse(size_t first, const char *const *options, int option_count)
{
    struct CXUnsavedFile file = {"source.cl", source_text, strlen(source_text)};
    CXTranslationUnit unit = nullptr;
    if (clang_parseTranslationUnit2(clang_createIndex(false, false), file.Filename, options, option_count, &file, 1,
                                    CXTranslationUnit_KeepGoing, &unit) != CXError_Success)
        abort_rewrite("libclang could not parse the source");
    reject_parse_errors(unit, first);
    text_tokenize_source();
    program_root = (node){.cursor = clang_getTranslationUnitCursor(unit), .start = first, .end = file.Length};
    build_subtree(&program_root, false);
    build_referenced_bodies(&program_root);
    return &program_root;
}

const node *get_last_child(const node *parent)
{
    return &parent->children[parent->child_count - 1];
}

const node *unwrap_node(const node *n)
{
    while (n->kind == NODE_WRAPPER || n->kind == NODE_CHOICE)
        n = n->children;
    return n;
}

bool node_matches(const node *n, node_kind kind, const char *operator_text)
{
    return n->kind == kind && strcmp(n->operator_text, operator_text) == 0;
}

bool is_modification(const node *n)
{
    return node_matches(n, NODE_BINARY, "=") || n->cursor.kind == CXCursor_CompoundAssignOperator ||
           node_matches(n, NODE_UNARY, "++") || node_matches(n, NODE_UNARY, "--");
}

bool may_write_child(const node *parent, const node *child)
{
    return (child == parent->children && (is_modification(parent) || node_matches(parent, NODE_UNARY, "&"))) ||
           parent->cursor.kind == CXCursor_GCCAsmStmt;
}

const node *get_initializer(const node *variable)
{
    const bool has_initializer =
        variable->child_count > 0 && source_text[text_find_previous_token(get_last_child(variable)->start)] == '=';
    return has_initializer ? get_last_child(variable) : nullptr;
}

bool is_pointer_expression(const node *n)
{
    return type_is_pointer_like(get_cursor_type(n->cursor));
}

CXCursor get_referenced_declaration(const node *n)
{
    return clang_getCursorReferenced(n->kind == NODE_CALL ? unwrap_node(n->children)->cursor : n->cursor);
}

const char *get_node_location(const node *n, unsigned *line)
{
    CXString file;
    clang_getPresumedLocation(clang_getRangeStart(clang_getCursorExtent(n->cursor)), &file, line, nullptr);
    return consume_string(file);
}

unsigned get_node_last_line(const node *n)
{
    unsigned line = 0;
    clang_getPresumedLocation(clang_getRangeEnd(clang_getCursorExtent(n->cursor)), nullptr, &line, nullptr);
    return line;
}

void reject_node(const node *n, const char *construct)
{
    unsigned line = 0;
    const char *const file = get_node_location(n, &line);
    abort_rewrite("%s:%u: checked mode cannot follow %s", file, line, construct);
}
