#include "layer/ipc_client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct layer_settings layer_settings;
static struct sockaddr_un address;
static pid_t command_pid;

static bool send_all_bytes(int connection, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t sent = send(connection, (const char *)data + done, bytes - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

static bool send_finding_with_text(const finding_header *header, finding_kind kind, const void *body, size_t bytes,
                                   const char *text)
{
    finding_header stamped_header = *header;
    stamped_header.kind = kind;
    const int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0) {
        if (command_pid > 0)
            kill(command_pid, FINDINGS_LOSS_SIGNAL);
        return false;
    }
    const bool sent = TEMP_FAILURE_RETRY(connect(connection, (const struct sockaddr *)&address, sizeof address)) == 0 &&
                      is_peer_same_user(connection) &&
                      send_all_bytes(connection, &stamped_header, sizeof stamped_header) &&
                      send_all_bytes(connection, body, bytes) && send_all_bytes(connection, text, strlen(text));
    // A fork in another thread may hold a copy of the descriptor, so close() without shutdown() may not disconnect.
    shutdown(connection, SHUT_WR);
    if (sent && kind == FINDING_LOADED) {
        command_pid = query_peer_credentials(connection).pid;
        // Wait until `slm check` has identified this process and closed the connection, so that no exec() intervenes.
        TEMP_FAILURE_RETRY(read(connection, &(char){}, 1));
    }
    close(connection);
    return sent;
}

bool send_finding(const finding_header *header, finding_kind kind, const void *body, size_t bytes)
{
    return send_finding_with_text(header, kind, body, bytes, "");
}

// Replaces *copy with a copy of the environment variable `name`, or with NULL. Returns false if out of memory.
static bool copy_variable(const char *name, char **copy)
{
    const char *const value = getenv(name);
    free(*copy);
    *copy = value ? strdup(value) : nullptr;
    return !value || *copy;
}

// Returns false if out of memory.
static bool read_suppressions(void)
{
    static char *text;
    free(layer_settings.suppressions);
    layer_settings.suppressions = nullptr;
    if (!copy_variable(FINDINGS_SUPPRESSIONS_VARIABLE, &text))
        return false;
    if (text && !(layer_settings.suppressions = calloc(SLM_MAX_SUPPRESSIONS + 1, sizeof(slm_suppression))))
        return false;
    char *rest = text;
    for (size_t count = 0; rest && count < SLM_MAX_SUPPRESSIONS;) {
        char *fields = strsep(&rest, "\n");
        const slm_fault_kind kind = (slm_fault_kind)strtoul(strsep(&fields, "\t"), nullptr, 10);
        const char *const kernel = strsep(&fields, "\t"), *const variable = strsep(&fields, "\t");
        if (fields)
            layer_settings.suppressions[count++] = (slm_suppression){kind, kernel, variable, fields};
    }
    return true;
}

bool ipc_start_client(void)
{
    const char *const name = getenv(FINDINGS_SOCKET_VARIABLE), *const profiled = getenv(FINDINGS_TARGET_VARIABLE);
    if (!name)
        return false;
    address = make_findings_address(name);
    snprintf(layer_settings.profiled_target, sizeof layer_settings.profiled_target, "%s", profiled ? profiled : "");
    if (!copy_variable(FINDINGS_ALLOWED_RACES_VARIABLE, &layer_settings.allowed_races) ||
        !copy_variable(FINDINGS_CACHE_VARIABLE, &layer_settings.cache_directory) ||
        !copy_variable(FINDINGS_KERNELS_VARIABLE, &layer_settings.kernels) ||
        !copy_variable(FINDINGS_SKIPPED_KERNELS_VARIABLE, &layer_settings.skipped_kernels) || !read_suppressions())
        return false;
    const char *const launch_count = getenv(FINDINGS_LAUNCH_COUNT_VARIABLE);
    layer_settings.launch_count = launch_count ? strtoul(launch_count, nullptr, 10) : 0;
    const char *const disabled_checks = getenv(FINDINGS_DISABLED_CHECKS_VARIABLE);
    layer_settings.disabled_checks = disabled_checks ? (unsigned)strtoul(disabled_checks, nullptr, 10) : 0;
    layer_settings.rejects_binaries = getenv(FINDINGS_REJECT_BINARIES_VARIABLE) != nullptr;
    const finding_header header = make_finding_header("", "");
    return send_finding(&header, FINDING_LOADED, nullptr, 0);
}

finding_header make_finding_header(const char *file, const char *kernel)
{
    finding_header header = {.version = SLM_VERSION};
    snprintf(header.file, sizeof header.file, "%s", file);
    snprintf(header.kernel, sizeof header.kernel, "%s", kernel);
    return header;
}

void send_text_finding(const finding_header *header, finding_kind kind, const char *text)
{
    send_finding(header, kind, text, strlen(text));
}

static finding_operation copy_operation(const char *name)
{
    finding_operation copy = {};
    snprintf(copy.text, sizeof copy.text, "%s", name ? name : "");
    return copy;
}

static void send_diagnostic(void *data, const slm_fault *fault, const slm_fault_details *details, bool is_suppressed)
{
    const launch_identity *const identity = data;
    const finding_diagnostic body = {
        *fault,        *details,        copy_operation(fault->side.operation), copy_operation(fault->other.operation),
        is_suppressed, identity->launch};
    send_finding_with_text(identity->header, FINDING_DIAGNOSTIC, &body, sizeof body, identity->build_options);
}

static void send_warning(void *data, const char *message)
{
    const launch_identity *const identity = data;
    send_text_finding(identity->header, FINDING_WARNING, message);
}

slm_check_listener make_forwarding_listener(launch_identity *identity)
{
    return (slm_check_listener){
        .receive_diagnostic = send_diagnostic, .receive_warning = send_warning, .data = identity};
}

void send_profile(const finding_header *header, const slm_profile *profile)
{
    finding_profile *const body = calloc(1, sizeof *body);
    if (!body)
        return;
    body->total = profile->total;
    body->slm_bytes = profile->slm_bytes;
    body->groups = profile->groups;
    body->incomplete = profile->incomplete;
    for (size_t i = 0; i < profile->line_count; i++) {
        body->lines[i].line = profile->lines[i];
        body->lines[i].operation = copy_operation(profile->lines[i].operation);
    }
    send_finding(header, FINDING_PROFILE, body,
                 offsetof(finding_profile, lines) + profile->line_count * sizeof *body->lines);
    free(body);
}
