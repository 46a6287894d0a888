#include "layer/instrumented_kernels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "check/compile/instrumented_source.h"
#include "layer/filters.h"
#include "layer/ipc_client.h"
#include "layer/records.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/process.h"

// A lock held while an instrumented kernel is built, so that two threads do not build the same kernel.
static pthread_mutex_t build_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, checker_context) checkers;

static void destroy_checker(checker_context *checker)
{
    slm_context_destroy(checker->context);
    pthread_mutex_destroy(&checker->lock);
    free(checker->disable_reason);
    free(checker->profile);
    free(checker);
}

static slm_status init_checker(checker_context *created)
{
    const char *const target = *layer_settings.profiled_target ? layer_settings.profiled_target : nullptr;
    if (target && !(created->profile = calloc(1, sizeof *created->profile)))
        return slm_fail_out_of_memory("a profile");
    cl_int code = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(created->cl, created->device, 0, &code);
    SLM_TRY(slm_check_cl(code, "create a queue"));
    const slm_status status = slm_context_create(
        &(slm_context_params){.queue = queue, .target = target, .profile = created->profile}, &created->context);
    clReleaseCommandQueue(queue);
    if (status == SLM_OK) {
        created->context->continues_after_errors = true;
        created->context->allows_separate_builds = true;
        created->context->disabled_checks = layer_settings.disabled_checks;
        created->context->allowed_races = layer_settings.allowed_races;
        created->context->suppressions = layer_settings.suppressions;
        created->context->cache_directory = layer_settings.cache_directory;
    }
    return status;
}

static slm_status retain_checker(cl_context cl, cl_device_id device, size_t build_number, checker_context **out)
{
    records_lock();
    for (*out = LIST_FIRST(&checkers); *out; *out = LIST_NEXT(*out, links))
        if ((*out)->cl == cl && (*out)->device == device && (*out)->build_number == build_number)
            break;
    if (*out)
        (*out)->kernel_count++;
    records_unlock();
    if (*out)
        return SLM_OK;

    checker_context *const created = malloc(sizeof *created);
    if (!created)
        return slm_fail_out_of_memory("a context");
    *created = (checker_context){
        .cl = cl, .device = device, .build_number = build_number, .lock = PTHREAD_MUTEX_INITIALIZER, .kernel_count = 1};
    const slm_status status = init_checker(created);
    if (status != SLM_OK) {
        destroy_checker(created);
        return status;
    }
    records_lock();
    LIST_INSERT_HEAD(&checkers, created, links);
    records_unlock();
    *out = created;
    return SLM_OK;
}

// Destroys `checker` with its last instrumented kernel, so that the layer never keeps the application's context alive.
static void release_checker(checker_context *checker)
{
    records_lock();
    const bool is_last = --checker->kernel_count == 0;
    if (is_last)
        LIST_REMOVE(checker, links);
    records_unlock();
    if (is_last)
        destroy_checker(checker);
}

void mark_kernel_unchecked(instrumented_kernel *instrumented)
{
    if (!instrumented->unchecked_reason)
        instrumented->unchecked_reason = strdup(slm_last_error());
}

slm_status check_instrumented_kernel_usable(const instrumented_kernel *instrumented)
{
    if (instrumented->unchecked_reason)
        return slm_fail(SLM_ERR_LIMIT, "%s", instrumented->unchecked_reason);
    if (!instrumented->kernel)
        return slm_fail_out_of_memory("a checked kernel");
    if (instrumented->checker->disable_reason)
        return slm_fail(SLM_ERR_LIMIT, "it shares program-scope variables with a kernel that is not checked: %s",
                        instrumented->checker->disable_reason);
    return SLM_OK;
}

cl_program get_instrumented_program(const instrumented_kernel *instrumented)
{
    cl_program program = nullptr;
    clGetKernelInfo(instrumented->kernel->cl, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
    return program;
}

static void disable_checker(checker_context *checker)
{
    char *const reason = strdup(slm_last_error()), *expected = nullptr;
    if (!atomic_compare_exchange_strong(&checker->disable_reason, &expected, reason))
        free(reason);
}

bool disable_stateful_kernels(instrumented_kernel *const *list)
{
    bool has_run = false;
    records_lock();
    for (const instrumented_kernel *kernel = *list; kernel; kernel = kernel->next) {
        if (kernel->checker && kernel->checker->has_global_variables) {
            disable_checker(kernel->checker);
            has_run |= kernel->checker->has_run;
        }
    }
    records_unlock();
    return has_run;
}

bool has_selected_stateful_kernel(instrumented_kernel *const *list)
{
    bool is_found = false;
    records_lock();
    for (const instrumented_kernel *kernel = *list; kernel && !is_found; kernel = kernel->next)
        is_found = kernel->checker && kernel->checker->has_global_variables &&
                   (kernel->checker->has_run || !kernel->checker->disable_reason) && is_kernel_selected(kernel->name);
    records_unlock();
    return is_found;
}

static instrumented_kernel *find_kernel(instrumented_kernel *const *list, const program_source *source,
                                        const char *name, cl_device_id device)
{
    records_lock();
    instrumented_kernel *found = *list;
    records_unlock();
    while (found && (found->source != source || found->device != device || strcmp(found->name, name) != 0))
        found = found->next;
    return found;
}

static slm_kernel_params get_kernel_params(const instrumented_kernel *instrumented)
{
    return (slm_kernel_params){.source = instrumented->source->text,
                               .name = instrumented->name,
                               .file_name = instrumented->source->file,
                               .options = instrumented->options,
                               .checked = true};
}

// Rewrites the source into the checker's cache, so that a later build reads no included file. Returns false if the
// build cannot be deferred.
static bool try_defer_build(instrumented_kernel *instrumented, cl_program program)
{
    const slm_kernel_params params = get_kernel_params(instrumented);
    slm_rewritten_program *rewritten = nullptr;
    if (!slm_program_has_argument_info(program) ||
        slm_rewritten_program_get(instrumented->checker->context, &params, &rewritten) != SLM_OK)
        return false;
    instrumented->deferred_source = rewritten;
    return true;
}

static void build_kernel(instrumented_kernel *instrumented, cl_program program)
{
    const slm_kernel_params params = get_kernel_params(instrumented);
    slm_rewritten_program *const deferred = instrumented->deferred_source;
    slm_status status =
        slm_kernel_create_from_program(instrumented->checker->context, &params, program, &instrumented->kernel);
    // The included files were read again if the driver rejected the rewritten source, or if the cache had evicted it.
    if (status == SLM_OK && deferred && instrumented->kernel->rewritten != deferred &&
        (instrumented->source->include_hash == 0 || !get_source_if_current(instrumented->source)))
        status = slm_fail(SLM_ERR_LIMIT, "it includes a file that may have changed since its build");
    if (status != SLM_OK)
        mark_kernel_unchecked(instrumented);
    instrumented->deferred_source = nullptr;
    slm_rewritten_program_release(deferred);
}

static instrumented_kernel *add_kernel(instrumented_kernel **list, const program_source *source, const char *name,
                                       cl_program program, cl_device_id device, size_t build_number, bool may_defer)
{
    cl_context cl = nullptr;
    clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &cl, nullptr);
    instrumented_kernel *const created = malloc(sizeof *created);
    char *const name_copy = strdup(name), *options = nullptr;
    // -w suppresses warnings that the driver has already printed for the original program.
    if (!created || !name_copy || asprintf(&options, "-w %s", source->options) < 0) {
        free(created);
        free(name_copy);
        return nullptr;
    }
    *created = (instrumented_kernel){.source = source, .name = name_copy, .options = options, .device = device};
    if (retain_checker(cl, device, build_number, &created->checker) != SLM_OK)
        mark_kernel_unchecked(created);
    else if (!may_defer || !try_defer_build(created, program))
        build_kernel(created, program);
    records_lock();
    created->next = *list;
    *list = created;
    records_unlock();
    return created;
}

slm_status get_instrumented_kernel(instrumented_kernel **list, const program_source *source, const char *name,
                                   cl_program program, cl_device_id device, instrumented_kernel **out)
{
    // After a fork, the locks may be held by threads that no longer exist.
    SLM_TRY(slm_check_not_forked());
    instrumented_kernel *found = find_kernel(list, source, name, device);
    if (!found || found->deferred_source) {
        pthread_mutex_lock(&build_lock);
        found = find_kernel(list, source, name, device);
        if (!found)
            found = add_kernel(list, source, name, program, device, 0, false);
        else if (found->deferred_source)
            build_kernel(found, program);
        pthread_mutex_unlock(&build_lock);
    }
    *out = found;
    return found ? check_instrumented_kernel_usable(found) : slm_fail_out_of_memory("a checked kernel");
}

// Disables the checker context of `first` unless `added` can be checked and belongs to the same instrumented program.
static void require_shared_variables(const instrumented_kernel *first, const instrumented_kernel *added)
{
    if (!first || !first->checker)
        return;
    first->checker->has_global_variables = true;
    if (first->checker->disable_reason)
        return;
    slm_status status = added ? check_instrumented_kernel_usable(added) : slm_fail_out_of_memory("a checked kernel");
    if (added && status == SLM_OK && get_instrumented_program(added) != get_instrumented_program(first))
        status =
            slm_fail(SLM_ERR_LIMIT, "kernels '%s' and '%s' need separate checked builds", first->name, added->name);
    if (status != SLM_OK)
        disable_checker(first->checker);
}

void build_instrumented_kernels(instrumented_kernel **list, const program_source *source, cl_program program,
                                cl_device_id device, bool has_global_variables)
{
    static size_t build_count;
    char *names = nullptr;
    if (slm_check_not_forked() == SLM_OK && slm_program_get_kernel_names(program, &names) == SLM_OK) {
        pthread_mutex_lock(&build_lock);
        build_count++;
        const instrumented_kernel *first = nullptr;
        for (char *cursor = names; cursor && *cursor;) {
            const char *const name = strsep(&cursor, ";");
            if (!has_global_variables && !is_kernel_selected(name))
                continue;
            const instrumented_kernel *const added =
                add_kernel(list, source, name, program, device, build_count, !has_global_variables);
            first = first ? first : added;
            if (has_global_variables)
                require_shared_variables(first, added);
        }
        pthread_mutex_unlock(&build_lock);
    }
    free(names);
}

void destroy_instrumented_kernels(instrumented_kernel *list)
{
    for (instrumented_kernel *next = nullptr; list; list = next) {
        next = list->next;
        slm_kernel_destroy(list->kernel);
        slm_rewritten_program_release(list->deferred_source);
        if (list->checker)
            release_checker(list->checker);
        free(list->unchecked_reason);
        free(list->name);
        free(list->options);
        free(list);
    }
}
