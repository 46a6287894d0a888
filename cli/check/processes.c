#include "cli/check/processes.h"

#include <dirent.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/check/opencl_driver_file.h"

// Linux's PF_FORKNOEXEC flag: the process has not called exec() since fork().
enum { FLAG_FORKED = 0x40 };

// Selected fields of /proc/PID/stat.
typedef struct {
    pid_t parent_pid;
    unsigned flags;
    unsigned long long virtual_bytes;           // virtual memory size; 0 for a zombie process
    unsigned long long code_start, stack_start; // these addresses change on exec()
} process_status;

typedef struct process_entry {
    pid_t pid;
    bool is_descendant, is_listed;
    bool has_driver, is_connected;
    process_status status; // the process's status when its mappings were last read
    char name[64];
    struct process_entry *next;
} process_entry;

static FILE *open_process_file(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

// Reads up to `capacity` - 1 bytes of /proc/PID/`name` into `text`, and null-terminates it.
static void read_process_file(pid_t pid, const char *name, char *text, size_t capacity)
{
    FILE *const file = open_process_file(pid, name);
    text[file ? fread(text, 1, capacity - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

static bool read_status(pid_t pid, process_status *status)
{
    // The field numbers of /proc/PID/stat, as listed in proc(5).
    enum { STATE = 3, PARENT_PID = 4, FLAGS = 9, VIRTUAL_BYTES = 23, CODE_START = 26, STACK_START = 28 };
    char text[1024];
    read_process_file(pid, "stat", text, sizeof text);
    // The command name, which precedes the state field, may contain any character.
    char *cursor = strrchr(text, ')');
    if (!cursor || strlen(cursor) < strlen(") S "))
        return false;
    cursor += strlen(") S");
    unsigned long long fields[STACK_START + 1] = {};
    for (size_t i = STATE + 1; i <= STACK_START; i++)
        fields[i] = strtoull(cursor, &cursor, 10);
    *status = (process_status){(pid_t)fields[PARENT_PID], (unsigned)fields[FLAGS], fields[VIRTUAL_BYTES],
                               fields[CODE_START], fields[STACK_START]};
    return true;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const process_entry *)a)->pid - ((const process_entry *)b)->pid;
}

// Finds or adds the entry for `pid`. Returns NULL if `pid` or an ancestor has just exited; a later sample retries.
// NOLINTNEXTLINE(misc-no-recursion): the recursion depth is bounded by the depth of the process tree
static process_entry *get_process(process_monitor *monitor, pid_t pid)
{
    process_entry *const *const node = tfind(&(process_entry){.pid = pid}, &monitor->index, compare_pids);
    if (node)
        return *node;
    process_status status;
    if (!read_status(pid, &status))
        return nullptr;
    const process_entry *const parent = status.parent_pid > 0 ? get_process(monitor, status.parent_pid) : nullptr;
    process_entry *const added = parent || status.parent_pid == 0 ? malloc(sizeof *added) : nullptr;
    if (!added)
        return nullptr;
    *added = (process_entry){.pid = pid,
                             .is_descendant = parent && (parent->is_descendant || parent->pid == getpid()),
                             .is_listed = true,
                             .next = monitor->processes};
    if (!tsearch(added, &monitor->index, compare_pids)) {
        free(added);
        return nullptr;
    }
    return monitor->processes = added;
}

// Appends the name of `process` to `list`, unless the name is a duplicate or `list` would exceed `capacity` bytes.
static void append_name(char *list, size_t capacity, const process_entry *process)
{
    char quoted[sizeof process->name + 2];
    snprintf(quoted, sizeof quoted, "'%s'", process->name);
    const size_t length = strlen(list);
    if (!strstr(list, quoted) && length + strlen(", ") + strlen(quoted) < capacity)
        snprintf(list + length, capacity - length, "%s%s", length > 0 ? ", " : "", quoted);
}

// Called when `process` has exited or called exec(). Records its name if `process` used OpenCL without the layer.
static void record_program_end(process_monitor *monitor, process_entry *process)
{
    if (process->has_driver && !process->is_connected)
        append_name(monitor->unreached_names, sizeof monitor->unreached_names, process);
    process->has_driver = process->is_connected = false;
}

static void read_name(process_entry *process)
{
    char first_argument[4096];
    read_process_file(process->pid, "cmdline", first_argument, sizeof first_argument);
    if (*first_argument || !*process->name)
        snprintf(process->name, sizeof process->name, "%.63s", *first_argument ? basename(first_argument) : "?");
}

// Returns is_opencl_driver_file(path). The result is cached in `monitor`, because that function reads the file.
static bool is_driver_library(process_monitor *monitor, const char *path)
{
    FOR_EACH(library, monitor->libraries)
        if (strcmp(library->path, path) == 0)
            return library->is_driver;
    const library_entry added = {pool_format("%s", path), is_opencl_driver_file(path)};
    LIST_APPEND(monitor->libraries, added);
    return added.is_driver;
}

typedef struct {
    bool has_driver, has_layer;
} mapped_libraries;

static mapped_libraries read_mappings(process_monitor *monitor, pid_t pid)
{
    mapped_libraries mapped = {};
    FILE *const file = open_process_file(pid, "maps");
    char *line = nullptr;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        char *const path = strchr(line, '/');
        if (!path || !strstr(line, " r-xp "))
            continue;
        *strchrnul(path, '\n') = '\0';
        mapped.has_layer |= strstr(path, "/slm-layer.so") != nullptr;
        mapped.has_driver |= is_driver_library(monitor, path);
    }
    free(line);
    if (file)
        fclose(file);
    return mapped;
}

static bool is_same_program(const process_status *a, const process_status *b)
{
    return a->code_start == b->code_start && a->stack_start == b->stack_start;
}

// Updates `process` from /proc, and returns whether `process` is still running.
static bool sample_process(process_monitor *monitor, process_entry *process)
{
    process_status status, status_after;
    if (!read_status(process->pid, &status) || status.virtual_bytes == 0)
        return false;
    if (!is_same_program(&status, &process->status))
        record_program_end(monitor, process);
    else if (process->is_connected || status.virtual_bytes == process->status.virtual_bytes)
        return true;
    const mapped_libraries mapped = read_mappings(monitor, process->pid);
    read_name(process);
    // A concurrent exit or exec() may have truncated the list of mappings during the read.
    if (!read_status(process->pid, &status_after) || !is_same_program(&status, &status_after))
        return true;
    process->status = status;
    // A forked child inherits its parent's driver and layer mappings, which the parent's entry already records.
    const process_entry *const parent = status.flags & FLAG_FORKED ? get_process(monitor, status.parent_pid) : nullptr;
    if (!parent || !parent->has_driver || parent->is_connected)
        process->has_driver |= mapped.has_driver;
    process->is_connected = status.flags & FLAG_FORKED && mapped.has_layer;
    return true;
}

static void remove_process(process_monitor *monitor, process_entry **link)
{
    process_entry *const removed = *link;
    record_program_end(monitor, removed);
    *link = removed->next;
    tdelete(removed, &monitor->index, compare_pids);
    free(removed);
}

void process_monitor_sample(process_monitor *monitor)
{
    DIR *const directory = opendir("/proc");
    if (!directory)
        return;
    for (process_entry *process = monitor->processes; process; process = process->next)
        process->is_listed = false;
    for (const struct dirent *entry = nullptr; (entry = readdir(directory));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, nullptr, 10);
        process_entry *const process = pid > 0 ? get_process(monitor, pid) : nullptr;
        if (!process)
            continue;
        process->is_listed = true;
        if (process->is_descendant)
            sample_process(monitor, process);
    }
    closedir(directory);
    for (process_entry **link = &monitor->processes; *link;) {
        if ((*link)->is_listed)
            link = &(*link)->next;
        else
            remove_process(monitor, link);
    }
}

void process_monitor_record_connection(process_monitor *monitor, pid_t pid)
{
    process_entry *const process = get_process(monitor, pid);
    if (process && process->is_descendant) {
        sample_process(monitor, process);
        process->has_driver = process->is_connected = true;
    }
}

void process_monitor_record_rejection(process_monitor *monitor, pid_t pid)
{
    process_entry *const process = get_process(monitor, pid);
    if (process && process->is_descendant) {
        read_name(process);
        append_name(monitor->unreached_names, sizeof monitor->unreached_names, process);
    }
}

void process_monitor_finish(process_monitor *monitor)
{
    for (process_entry *process = monitor->processes; process; process = process->next)
        if (process->is_descendant && sample_process(monitor, process) && process->has_driver)
            append_name(monitor->running_names, sizeof monitor->running_names, process);
    while (monitor->processes)
        remove_process(monitor, &monitor->processes);
}
