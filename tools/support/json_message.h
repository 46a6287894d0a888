// Transfers JSON messages of any size between a process and its child.
#pragma once

#include <jansson.h>

#include "support/child_process.h"

// Sends `message`, which must be an object or an array, and takes ownership of its reference.
void json_message_send(int socket, json_t *message);

// Returns the next message from `socket`, or NULL if the peer has exited.
json_t *json_message_receive(int socket);

// Calls `work(data)` in a child process and stores the result in `*out`. Fails if the child crashes or exceeds
// `timeout_seconds`; `during` describes the task in the error message. The caller must never have used OpenCL.
slm_status run_json_task_in_child(json_t *(*work)(const void *data), const void *data, const char *during,
                                  double timeout_seconds, json_t **out);
