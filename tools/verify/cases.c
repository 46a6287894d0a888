#include "verify/cases.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

void verify_add_case_bytes(verify_list *list, const verify_case *new_case, const void *data, size_t bytes)
{
    if (list->filter && !strcasestr(new_case->name, list->filter))
        return;
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 64;
        verify_case *const grown = reallocarray(list->cases, capacity, sizeof *grown);
        if (!grown) {
            list->out_of_memory = true;
            return;
        }
        list->cases = grown;
        list->capacity = capacity;
    }
    list->cases[list->count] = *new_case;
    memcpy(list->cases[list->count++].data, data, bytes);
}

slm_status verify_list_cases(bool full, const char *filter, verify_list *list)
{
    *list = (verify_list){.filter = filter};
    verify_add_core_cases(list);
    verify_add_plan_cases(list, full);
    if (full) {
        verify_add_move_cases(list);
        verify_add_access_cases(list);
        verify_add_register_cases(list);
        verify_add_tile_cases(list);
        verify_add_atomic_cases(list);
        verify_add_group_cases(list);
        verify_add_algorithm_cases(list);
        verify_add_program_cases(list);
    }
    if (list->out_of_memory)
        return slm_fail_out_of_memory("the case list");
    if (list->count == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "no case has '%s' in its name; --list prints the case names", filter);
    return SLM_OK;
}

verify_outcome verify_fail_with_error(verify_env *env)
{
    fprintf(env->details, "%s\n", slm_last_error());
    env->call_failed = true;
    return VERIFY_FAILED;
}
