// The protocol from the layer to `slm check`. Each finding is sent immediately over a separate socket connection, so it
// survives a crash, and is unaffected by threads, forks and applications that close all descriptors.
#pragma once

#include <signal.h>
#include <slm/slm.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/checker.h"

// The environment variables that configure the layer.
#define FINDINGS_SOCKET_VARIABLE "SLM_LAYER_SOCKET"
#define FINDINGS_TARGET_VARIABLE "SLM_LAYER_PROFILE"
#define FINDINGS_ALLOWED_RACES_VARIABLE "SLM_LAYER_ALLOWED_RACES"
#define FINDINGS_REJECT_BINARIES_VARIABLE "SLM_LAYER_REFUSE_BINARIES"
#define FINDINGS_LAUNCH_COUNT_VARIABLE "SLM_LAYER_LAUNCH_COUNT"
#define FINDINGS_DISABLED_CHECKS_VARIABLE "SLM_LAYER_DISABLED_CHECKS"
#define FINDINGS_CACHE_VARIABLE "SLM_LAYER_CACHE"
// Glob patterns, each followed by a newline.
#define FINDINGS_KERNELS_VARIABLE "SLM_LAYER_KERNELS"
#define FINDINGS_SKIPPED_KERNELS_VARIABLE "SLM_LAYER_SKIPPED_KERNELS"
enum { FINDINGS_MAX_PATTERN_BYTES = 1000 };
// A line for each slm_suppression, with its members separated by tabs.
#define FINDINGS_SUPPRESSIONS_VARIABLE "SLM_LAYER_SUPPRESSIONS"

// A process that cannot create a socket, as at its descriptor limit, sends FINDINGS_LOSS_SIGNAL to `slm check`.
#define FINDINGS_LOSS_SIGNAL SIGURG

// Each comment describes the payload that follows the finding_header.
typedef enum {
    FINDING_LOADED,     // no payload
    FINDING_SOURCE,     // the source text of finding_header.file
    FINDING_STARTED,    // no payload; sent at enqueue time, and followed by one of the next four
    FINDING_CANCELLED,  // no payload; the launch never ran because an event in its wait list failed
    FINDING_CHECKED,    // a finding_checked struct
    FINDING_UNCHECKED,  // a string with the reason why the launch ran unchecked
    FINDING_FILTERED,   // no payload; the filters exclude the launch
    FINDING_DIAGNOSTIC, // a finding_diagnostic struct, followed by a string with the build options
    FINDING_PROFILE,    // a finding_profile struct, truncated after its last used line
    FINDING_WARNING,    // a string with the warning message
    FINDING_UNRELEASED, // a finding_buffers struct; sent at exit
} finding_kind;

typedef struct {
    alignas(8) char version[16]; // SLM_VERSION; alignas() aligns the payload
    finding_kind kind;
    char file[32]; // the generated file name of the program source; empty if there is no source
    char kernel[256];
} finding_header;

typedef struct {
    double seconds;
    slm_coverage coverage;
    bool is_rewritten; // if false, only calls of the device header were checked
} finding_checked;

// A copy of an operation name, since the pointers in the library's structs are invalid in another process.
typedef struct {
    char text[64];
} finding_operation;

typedef struct {
    size_t count, bytes;
} finding_buffers;

typedef struct {
    size_t number; // starts at 1, and counts a process's launches with the same kernel, source and build options
    size_t dimensions, global_size[3], local_size[3];
} finding_launch;

typedef struct {
    slm_fault fault;
    slm_fault_details details;
    finding_operation operation, other_operation;
    bool is_suppressed;
    finding_launch launch;
} finding_diagnostic;

typedef struct {
    slm_conflicts total;
    size_t slm_bytes, groups;
    bool incomplete;
    struct {
        slm_profile_line line;
        finding_operation operation;
    } lines[SLM_MAX_PROFILE_LINES];
} finding_profile;

// Returns an address in the abstract socket namespace, which has no file and is released when `slm check` exits.
static inline struct sockaddr_un make_findings_address(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    return address;
}

// Returns the peer's credentials, or a `uid` of -1 on failure. `pid` is 0 if the peer's PID namespace is not visible.
static inline struct ucred query_peer_credentials(int connection)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

// Any user can connect to an abstract socket, so both endpoints verify the peer's user ID.
static inline bool is_peer_same_user(int connection)
{
    return query_peer_credentials(connection).uid == geteuid();
}
