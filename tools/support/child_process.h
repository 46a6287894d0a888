// A child process that makes the driver calls, so that the parent can report a crash or a hang in the driver.
#pragma once

#include <slm/slm.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket; // a SOCK_SEQPACKET socket, which preserves message boundaries
} child_process;

// Forks and calls `work` in the child, whose stdout is redirected to stderr. The caller must never have used OpenCL.
slm_status child_start(void (*work)(int socket, void *data), void *data, child_process *child);

// The parent and the child both call child_send() and child_receive(), which returns false if the peer has exited.
void child_send(int socket, const void *message, size_t bytes);
bool child_receive(int socket, void *message, size_t bytes);

// Terminates `child` and returns its wait status. An idle child may exit normally, so that tools flush their logs.
int child_stop(child_process *child, bool is_idle);

// Terminates a child that has crashed or, if `hung_seconds` is not 0, timed out. Sets the last error accordingly.
slm_status child_kill_and_report(child_process *child, const char *during, double hung_seconds);
