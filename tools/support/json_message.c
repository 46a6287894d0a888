#include "support/json_message.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sizes.h"

// The socket limits the size of a packet, so a message is sent as its length followed by chunks of CHUNK_BYTES.
constexpr size_t CHUNK_BYTES = KIB(32);

void json_message_send(int socket, json_t *message)
{
    char *const text = json_dumps(message, JSON_COMPACT);
    const size_t bytes = text ? strlen(text) : 0;
    child_send(socket, &bytes, sizeof bytes);
    for (size_t offset = 0; offset < bytes; offset += CHUNK_BYTES)
        child_send(socket, text + offset, size_min(CHUNK_BYTES, bytes - offset));
    free(text);
    json_decref(message);
}

json_t *json_message_receive(int socket)
{
    size_t bytes = 0;
    char *const text = child_receive(socket, &bytes, sizeof bytes) ? malloc(bytes + 1) : nullptr;
    bool received = text;
    for (size_t offset = 0; offset < bytes && received; offset += CHUNK_BYTES)
        received = child_receive(socket, text + offset, size_min(CHUNK_BYTES, bytes - offset));
    json_t *const message = received ? json_loadb(text, bytes, 0, nullptr) : nullptr;
    free(text);
    return message;
}

typedef struct {
    json_t *(*work)(const void *data);
    const void *data;
} child_task;

static void run_child_task(int socket, void *data)
{
    const child_task *const task = data;
    json_message_send(socket, task->work(task->data));
}

slm_status run_json_task_in_child(json_t *(*work)(const void *data), const void *data, const char *during,
                                  double timeout_seconds, json_t **out)
{
    *out = nullptr;
    child_process child;
    SLM_TRY(child_start(run_child_task, &(child_task){work, data}, &child));
    struct pollfd socket = {.fd = child.socket, .events = POLLIN};
    const int timeout_ms = (int)fmin(ceil(1000 * timeout_seconds), INT_MAX);
    if (TEMP_FAILURE_RETRY(poll(&socket, 1, timeout_ms)) == 0)
        return child_kill_and_report(&child, during, timeout_seconds);
    *out = json_message_receive(child.socket);
    if (!*out)
        return child_kill_and_report(&child, during, 0);
    child_stop(&child, true);
    return SLM_OK;
}
