// Prints printf calls, which fibers log and replay; see include/slm/device/checked/printf.h.
#include "rewrite/print.h"

typedef struct printf_call {
    const node *call;
    size_t index;
    struct printf_call *next;
} printf_call;

static printf_call *calls;

void print_printf_call(const node *call)
{
    printf_call *const added = scratch_allocate(1, sizeof *added);
    *added = (printf_call){call, calls ? calls->index + 1 : 0, calls};
    calls = added;
    emit_text("SLM__PRINTF(%zu", added->index);
    for (const node *argument = call->children + 1; argument <= get_last_child(call); argument++) {
        emit_text(is_pointer_expression(argument) ? ", SLM__PRINTF_POINTER(" : ", (");
        print_node(argument);
        emit_text(")");
    }
    emit_text(")");
}

// Writes a struct whose members have the types of printf's arguments after the default argument promotions.
static void write_argument_struct(FILE *out, const printf_call *entry)
{
    fputs("typedef struct __attribute__((__packed__)) {", out);
    for (size_t i = 1; i < entry->call->child_count; i++) {
        const node *const argument = &entry->call->children[i];
        CXString type = clang_getTypeSpelling(clang_getCanonicalType(get_cursor_type(argument->cursor)));
        fprintf(out, " __typeof__(%s) slm__%zu;",
                is_pointer_expression(argument) ? "uintptr_t" : clang_getCString(type), i);
        clang_disposeString(type);
    }
    fprintf(out, " } slm__printf_arguments_%zu;\n", entry->index);
}

static void write_replay_case(FILE *out, const printf_call *entry)
{
    fprintf(out, "case %zu: { global const slm__printf_arguments_%zu *const slm__values = slm__arguments; printf(",
            entry->index, entry->index);
    for (size_t i = 1; i < entry->call->child_count; i++)
        fprintf(out, "%s%sslm__values->slm__%zu", i > 1 ? ", " : "",
                is_pointer_expression(&entry->call->children[i]) ? "(constant char *)" : "", i);
    fputs("); break; }\n", out);
}

void write_printf_definitions(FILE *out)
{
    fputs("#ifdef SLM__LOGS_PRINTF\n", out);
    for (const printf_call *entry = calls; entry; entry = entry->next)
        write_argument_struct(out, entry);
    fputs("SLM_INLINE void slm__replay_printf(uint slm__index, global const void *slm__arguments)\n"
          "{\nswitch (slm__index) {\n",
          out);
    for (const printf_call *entry = calls; entry; entry = entry->next)
        write_replay_case(out, entry);
    fputs("}\n}\n#endif\n", out);
}
