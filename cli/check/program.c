#include "cli/check/program.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/text.h"
#include "cli/check/processes.h"
#include "results/pool.h"
#include "support/output_path.h"

// The exit statuses that a POSIX shell uses.
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

// Loading a driver and building a kernel last several sample intervals. The grace period applies to descendant
// processes that outlive the program.
constexpr int SAMPLE_INTERVAL_MS = 10;
constexpr int GRACE_PERIOD_SECONDS = 2;

static slm_status fail_with_errno(const char *action)
{
    return slm_fail(SLM_ERR_DRIVER, "cannot %s: %s", action, strerror(errno));
}

// Resolves `name` relative to the directory of this executable.
static bool find_installed_file(const char *name, char path[PATH_MAX])
{
    char unresolved[PATH_MAX];
    return realpath("/proc/self/exe", unresolved) && path_set_base_name(unresolved, name) && realpath(unresolved, path);
}

// The loader dispatches a call to the last layer of OPENCL_LAYERS first. slm's layer is prepended, so that the user's
// layers intercept only the program's calls.
static slm_status add_layer(void)
{
    char layer[PATH_MAX];
    if (!find_installed_file("slm-layer.so", layer) && !find_installed_file("../lib/slm/slm-layer.so", layer))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "slm-layer.so was not found in the executable's directory or in ../lib/slm relative to "
                        "it; reinstall slm");
    if (strchr(layer, ':'))
        return slm_fail(SLM_ERR_ARGUMENT, "OpenCL cannot load '%s', since that path has a colon; move slm", layer);
    const char *const others = getenv("OPENCL_LAYERS");
    if (others && strstr(others, layer))
        return SLM_OK;
    const char *const list = others && *others ? pool_format("%s:%s", layer, others) : layer;
    return setenv("OPENCL_LAYERS", list, true) ? fail_with_errno("set the environment") : SLM_OK;
}

// Removes the bundled libraries that packaging/launcher.sh added to LD_LIBRARY_PATH for slm.
static slm_status restore_library_path(void)
{
    const char *const original_path = getenv("SLM_OUTER_LIBRARY_PATH");
    const bool failed = original_path &&
                        (*original_path ? setenv("LD_LIBRARY_PATH", original_path, true) : unsetenv("LD_LIBRARY_PATH"));
    return failed ? fail_with_errno("set the environment") : SLM_OK;
}

static slm_status prepare_environment(const char *socket_name, const check_summary *summary)
{
    SLM_TRY(restore_library_path());
    const struct {
        const char *name, *value; // a NULL value unsets the variable
    } settings[] = {
        {FINDINGS_SOCKET_VARIABLE, socket_name},
        {FINDINGS_TARGET_VARIABLE, summary->target},
        {FINDINGS_ALLOWED_RACES_VARIABLE, summary->allowed_races},
        {FINDINGS_REJECT_BINARIES_VARIABLE, summary->rejects_binaries ? "1" : nullptr},
        {FINDINGS_KERNELS_VARIABLE, summary->selected_kernels.serialized},
        {FINDINGS_SKIPPED_KERNELS_VARIABLE, summary->skipped_kernels.serialized},
        {FINDINGS_LAUNCH_COUNT_VARIABLE, pool_format("%zu", summary->launch_count)},
        {FINDINGS_DISABLED_CHECKS_VARIABLE, pool_format("%u", summary->disabled_checks)},
        {FINDINGS_SUPPRESSIONS_VARIABLE, summary->suppressions.serialized},
        {FINDINGS_CACHE_VARIABLE, summary->cache_directory},
        {"SLM_OUTER_LIBRARY_PATH", nullptr},
        // A program that uses libslm would otherwise be instrumented twice.
        {"SLM_CHECK", nullptr},
        // These libraries cache binaries on disk, and a binary cannot be instrumented.
        {"PYOPENCL_NO_CACHE", "1"},
        {"OPENCV_OPENCL_CACHE_ENABLE", "0"},
        {"VIENNACL_CACHE_PATH", nullptr},
        // For tinygrad. Its narrower switch, CCACHE=0, would break makefiles that use $(CCACHE) as a command.
        {"CACHELEVEL", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].value ? setenv(settings[i].name, settings[i].value, true) : unsetenv(settings[i].name))
            return fail_with_errno("set the environment");
    return add_layer();
}

static slm_status start_listening(int listener, const check_summary *summary)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0)
        return fail_with_errno("generate a socket name");
    const char *const name = pool_format("slm-check-%016" PRIx64, number);
    const struct sockaddr_un address = make_findings_address(name);
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 || listen(listener, SOMAXCONN) != 0)
        return fail_with_errno("listen for findings");
    return prepare_environment(name, summary);
}

// Records a failure in `summary` instead of exiting, so the program does not block. A failure causes exit status 2.
[[gnu::format(printf, 2, 3)]] static void append_failure(check_summary *summary, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const message = pool_vformat(format, arguments);
    va_end(arguments);
    summary->failure = summary->failure ? pool_format("%s; %s", summary->failure, message) : message;
}

static slm_status receive_finding(int connection, process_monitor *monitor, check_summary *summary)
{
    slm_string_stream message;
    SLM_TRY(slm_string_stream_open(&message));
    char chunk[1 << 16], *bytes = nullptr;
    for (ssize_t chunk_bytes = 0; (chunk_bytes = TEMP_FAILURE_RETRY(read(connection, chunk, sizeof chunk))) > 0;)
        fwrite(chunk, 1, (size_t)chunk_bytes, message.file);
    SLM_TRY(slm_string_stream_close(&message, SLM_OK, &bytes));
    if (message.bytes >= sizeof(finding_header) && ((const finding_header *)bytes)->kind == FINDING_LOADED)
        process_monitor_record_connection(monitor, query_peer_credentials(connection).pid);
    const slm_status status = check_summary_add_finding(summary, bytes, message.bytes);
    free(bytes);
    return status;
}

static void accept_connection(int listener, process_monitor *monitor, check_summary *summary)
{
    const int connection = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    if (connection < 0)
        return;
    if (!is_peer_same_user(connection))
        process_monitor_record_rejection(monitor, query_peer_credentials(connection).pid);
    else if (receive_finding(connection, monitor, summary) != SLM_OK && !summary->failure)
        append_failure(summary, "%s", slm_last_error());
    close(connection);
}

// Reads the signalfd `signals`, and forwards each signal sent by another process to `program`, unless `program` is 0.
// The terminal delivers its signals to `program` directly.
static void read_signals(int signals, pid_t program, check_summary *summary)
{
    for (struct signalfd_siginfo received; read(signals, &received, sizeof received) == sizeof received;) {
        if (received.ssi_signo == SIGCHLD || received.ssi_code == SI_KERNEL)
            continue;
        if (received.ssi_signo != FINDINGS_LOSS_SIGNAL && program > 0)
            kill(program, (int)received.ssi_signo);
        if (received.ssi_signo == FINDINGS_LOSS_SIGNAL && !summary->failure)
            append_failure(
                summary,
                "not checked: process %u could not create a socket for its findings; raise its limit of open files",
                received.ssi_pid);
    }
}

// Handles the pending signals, and returns whether `program` has exited.
static bool reap_program(int signals, pid_t program, check_summary *summary)
{
    read_signals(signals, program, summary);
    // This process is a subreaper, so waitpid() also returns orphaned descendants.
    int status = 0;
    pid_t exited = 0;
    while ((exited = waitpid(-1, &status, WNOHANG)) > 0 && exited != program)
        continue;
    if (exited != program)
        return false;
    summary->program_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    summary->program_status = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}

// Reaps the child processes that have exited, and returns whether any child is still running.
static bool has_children(void)
{
    pid_t exited = 0;
    while ((exited = waitpid(-1, nullptr, WNOHANG)) > 0)
        continue;
    return exited == 0;
}

static void monitor_program(pid_t program, int listener, int signals, check_summary *summary)
{
    process_monitor monitor = {};
    struct pollfd descriptors[] = {{.fd = listener, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    bool has_exited = false;
    double next_sample_time = 0, deadline = 0;
    while (!has_exited || (has_children() && get_monotonic_seconds() < deadline)) {
        if (get_monotonic_seconds() >= next_sample_time) {
            process_monitor_sample(&monitor);
            next_sample_time = get_monotonic_seconds() + SAMPLE_INTERVAL_MS * 1e-3;
        }
        if (poll(descriptors, has_exited ? 1 : COUNT_OF(descriptors), SAMPLE_INTERVAL_MS) <= 0)
            continue;
        if (descriptors[0].revents)
            accept_connection(listener, &monitor, summary);
        if (!has_exited && descriptors[1].revents && (has_exited = reap_program(signals, program, summary)))
            deadline = get_monotonic_seconds() + GRACE_PERIOD_SECONDS;
    }
    // Drain the pending connections. The loop is bounded, since a surviving descendant may continue to connect.
    for (int remaining = SOMAXCONN + 1; remaining > 0 && poll(descriptors, 1, 0) > 0; remaining--)
        accept_connection(listener, &monitor, summary);
    process_monitor_finish(&monitor);
    if (*monitor.unreached_names)
        append_failure(summary,
                       "not checked: %s used OpenCL without the layer. Such a process has lost OPENCL_LAYERS or "
                       "SLM_LAYER_SOCKET from its environment, runs as another user, or has a libOpenCL.so.1 without "
                       "layers; ocl-icd 2.3 and Khronos's loader have them",
                       monitor.unreached_names);
    if (*monitor.running_names)
        append_failure(summary, "not checked to the end: %s used OpenCL, and was still running %d s after the program",
                       monitor.running_names, GRACE_PERIOD_SECONDS);
}

static void spawn_and_monitor_program(char **command, const sigset_t *program_mask, int listener, int signals,
                                      check_summary *summary)
{
    // As a subreaper, this process remains the ancestor of any orphaned descendant.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, program_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t program = 0;
    summary->start_error = posix_spawnp(&program, command[0], nullptr, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    if (summary->start_error) {
        summary->program_status = summary->start_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
        return;
    }
    monitor_program(program, listener, signals, summary);
}

slm_status check_run_program(char **command, check_summary *summary)
{
    const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, FINDINGS_LOSS_SIGNAL};
    sigset_t blocked, original_mask;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(&blocked, handled[i]);
    // If SIGCHLD were inherited as ignored, the program's exit status would be lost.
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked, &original_mask);
    const int signals = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const slm_status status =
        signals < 0 || listener < 0 ? fail_with_errno("listen for findings") : start_listening(listener, summary);
    if (status == SLM_OK)
        spawn_and_monitor_program(command, &original_mask, listener, signals, summary);
    // Consume the pending signals, so that a signal that terminated the program does not also terminate `slm check`.
    read_signals(signals, 0, summary);
    close(listener);
    close(signals);
    sigprocmask(SIG_SETMASK, &original_mask, nullptr);
    return status;
}
