#include "verify/worker.h"
#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/device.h"
#include "runtime/error.h"
#include "support/child_process.h"
#include "verify/batch.h"
#include "verify/runner.h"

static void send_event(int socket, worker_message *message, worker_event event)
{
    message->event = event;
    child_send(socket, message, sizeof *message);
}

static void send_error(int socket, worker_event event, slm_status status)
{
    worker_message message = {.status = status};
    snprintf(message.text, sizeof message.text, "%s", slm_last_error());
    send_event(socket, &message, event);
}

// Derives the seed from the case name, so that a case's data does not depend on the filter.
static gold_random derive_case_seed(const char *name, uint64_t seed)
{
    for (gold_random mixer = seed; *name; name++, mixer = seed)
        seed = gold_generate_bits(&mixer) + (unsigned char)*name;
    return seed;
}

static bool has_extension(const slm_device_info *device, const char *name)
{
    return strcmp(name, VERIFY_SUBGROUPS) == 0 ? slm_device_has_subgroups(device)
                                               : slm_device_has_extension(device->id, name);
}

static bool lacks_extension(slm_context *context, const char *extensions, worker_message *message)
{
    char name[64];
    for (int used = 0; sscanf(extensions, "%63s%n", name, &used) == 1; extensions += used) {
        if (!has_extension(slm_context_device(context), name)) {
            message->outcome = VERIFY_SKIPPED;
            snprintf(message->text, sizeof message->text, "the device lacks %s", name);
            return true;
        }
    }
    return false;
}

static void run_request(int socket, slm_context *context, const verify_list *list, uint64_t seed,
                        worker_request request)
{
    const verify_case *const test_case = &list->cases[request.index];
    worker_message message = {};
    if (lacks_extension(context, test_case->extensions, &message)) {
        send_event(socket, &message, WORKER_DONE);
        return;
    }
    verify_env env = {.context = context, .random = derive_case_seed(test_case->name, seed)};
    const slm_status status =
        test_case->source ? verify_build_batch_kernel(context, list, request.index, request.isolated, &env.kernel)
                          : SLM_OK;
    if (status != SLM_OK) {
        send_error(socket, WORKER_BUILD_FAILED, status);
        return;
    }
    send_event(socket, &message, WORKER_BUILT);
    env.details = fmemopen(message.text, sizeof message.text - 1, "w");
    if (!env.details)
        abort();
    message.outcome = test_case->run(&env, test_case->data);
    message.call_failed = env.call_failed;
    fclose(env.details);
    slm_kernel_destroy(env.kernel);
    send_event(socket, &message, WORKER_DONE);
}

void worker_serve_requests(int socket, void *run_data)
{
    const verify_run *const run = run_data;
    slm_context *context = nullptr;
    const slm_status status = slm_context_create(&run->context, &context);
    if (status != SLM_OK) {
        send_error(socket, WORKER_NO_DEVICE, status);
        return;
    }
    slm_context_force_device(context);
    context->rewrites_internal_kernels = run->rewrites_plans;
    send_event(socket, &(worker_message){.device = *slm_context_device(context)}, WORKER_READY);
    worker_request request;
    while (child_receive(socket, &request, sizeof request))
        run_request(socket, context, run->list, run->seed, request);
    slm_context_destroy(context);
}
