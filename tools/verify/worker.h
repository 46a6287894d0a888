// A child process that runs cases on request, so that a driver crash or hang fails only one case.
#pragma once

#include "verify/cases.h"

typedef struct {
    size_t index;
    bool isolated; // build the case's kernel as a separate program
} worker_request;

typedef enum {
    WORKER_READY,        // the device was opened
    WORKER_NO_DEVICE,    // opening the device failed, and the worker exits
    WORKER_BUILT,        // the program was built, and the case is starting
    WORKER_BUILD_FAILED, // the build failed, and the request is complete
    WORKER_DONE,
} worker_event;

typedef struct {
    worker_event event;
    slm_status status;
    verify_outcome outcome;
    bool call_failed;
    slm_device_info device;
    char text[8192];
} worker_message;

// The worker's entry point. `run_data` points to a verify_run. The first message is WORKER_READY or WORKER_NO_DEVICE.
void worker_serve_requests(int socket, void *run_data);
