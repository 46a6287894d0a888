#include "support/child_process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

enum { EXIT_TIMEOUT_MS = 5000 };

slm_status child_start(void (*work)(int socket, void *data), void *data, child_process *child)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return slm_fail(SLM_ERR_MEMORY, "cannot create a socket for a worker process: %s", strerror(errno));
    fflush(nullptr);
    const pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // PR_SET_PDEATHSIG sends no signal if the parent has already exited.
        if (getppid() != parent)
            _exit(EXIT_FAILURE);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        close(sockets[0]);
        work(sockets[1], data);
        exit(EXIT_SUCCESS);
    }
    const int fork_errno = errno;
    close(sockets[1]);
    if (pid < 0) {
        close(sockets[0]);
        return slm_fail(SLM_ERR_MEMORY, "cannot start a worker process: %s", strerror(fork_errno));
    }
    *child = (child_process){pid, sockets[0]};
    return SLM_OK;
}

void child_send(int socket, const void *message, size_t bytes)
{
    send(socket, message, bytes, MSG_NOSIGNAL);
}

bool child_receive(int socket, void *message, size_t bytes)
{
    return TEMP_FAILURE_RETRY(recv(socket, message, bytes, 0)) == (ssize_t)bytes;
}

int child_stop(child_process *child, bool is_idle)
{
    if (is_idle) {
        shutdown(child->socket, SHUT_WR);
        poll(&(struct pollfd){.fd = child->socket, .events = POLLIN}, 1, EXIT_TIMEOUT_MS);
    }
    kill(child->pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    close(child->socket);
    *child = (child_process){};
    return status;
}

slm_status child_kill_and_report(child_process *child, const char *during, double hung_seconds)
{
    const int status = child_stop(child, false);
    if (hung_seconds > 0)
        return slm_fail(SLM_ERR_DRIVER, "the driver hung while %s: timed out after %g s", during, hung_seconds);
    if (WIFSIGNALED(status))
        return slm_fail(SLM_ERR_DRIVER, "the driver crashed while %s: %s", during, strsignal(WTERMSIG(status)));
    return slm_fail(SLM_ERR_DRIVER, "the driver terminated the process with exit status %d while %s",
                    WEXITSTATUS(status), during);
}
