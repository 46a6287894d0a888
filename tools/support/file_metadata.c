#include "support/file_metadata.h"

#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sizes.h"

static const char ACL_ATTRIBUTE[] = "system.posix_acl_access";

typedef struct posix_acl_xattr_entry acl_entry;

// The value of ACL_ATTRIBUTE. The array has capacity for two entries more than the largest attribute holds.
typedef struct {
    size_t entry_count;
    struct {
        struct posix_acl_xattr_header header;
        acl_entry entries[XATTR_SIZE_MAX / sizeof(acl_entry) + 2];
    } value;
} access_list;

static slm_status report_attribute_error(const char *attribute_name, const char *path)
{
    return slm_fail(SLM_ERR_ARGUMENT,
                    "cannot replace '%s' without losing its extended attribute '%s': %s; remove the file first, or "
                    "specify another output",
                    path, attribute_name, strerror(errno));
}

static bool is_absent_attribute_error(int error)
{
    return error == ENODATA || error == ENOTSUP;
}

// Returns the entry of `acl` with `tag` and `id`. Appends an entry without permissions if no entry matches.
static acl_entry *find_or_add_entry(access_list *acl, uint16_t tag, uint32_t id)
{
    for (acl_entry *entry = acl->value.entries; entry < acl->value.entries + acl->entry_count; entry++)
        if (entry->e_tag == tag && entry->e_id == id)
            return entry;
    acl->value.entries[acl->entry_count] = (acl_entry){.e_tag = tag, .e_id = id};
    return &acl->value.entries[acl->entry_count++];
}

static int compare_entries(const void *left, const void *right)
{
    const acl_entry *const a = left, *const b = right;
    return a->e_tag != b->e_tag ? a->e_tag - b->e_tag : (a->e_id > b->e_id) - (a->e_id < b->e_id);
}

// The group `previous_gid` keeps its permissions through a named entry. The new owning group gets the intersection of
// the permissions of all entries that its members may have matched.
static void reassign_group(access_list *acl, gid_t previous_gid)
{
    acl_entry *const owning_group = find_or_add_entry(acl, ACL_GROUP_OBJ, (uint32_t)ACL_UNDEFINED_ID);
    find_or_add_entry(acl, ACL_GROUP, previous_gid)->e_perm |= owning_group->e_perm;
    // Linux ignores named entries under an empty mask, and the previous group then matches ACL_OTHER.
    if (find_or_add_entry(acl, ACL_MASK, (uint32_t)ACL_UNDEFINED_ID)->e_perm == 0)
        find_or_add_entry(acl, ACL_OTHER, (uint32_t)ACL_UNDEFINED_ID)->e_perm = 0;
    for (const acl_entry *entry = acl->value.entries; entry < acl->value.entries + acl->entry_count; entry++)
        if (entry->e_tag == ACL_GROUP || entry->e_tag == ACL_OTHER)
            owning_group->e_perm &= entry->e_perm;
}

// Writes `acl` to `fd`, which also sets the file mode.
static bool write_acl(int fd, access_list *acl, const struct stat *previous, const struct stat *current)
{
    if (current->st_uid != previous->st_uid)
        find_or_add_entry(acl, ACL_USER, previous->st_uid)->e_perm = (previous->st_mode & S_IRWXU) >> 6;
    if (current->st_gid != previous->st_gid)
        reassign_group(acl, previous->st_gid);
    qsort(acl->value.entries, acl->entry_count, sizeof(acl_entry), compare_entries);
    const size_t bytes = sizeof acl->value.header + acl->entry_count * sizeof(acl_entry);
    return fsetxattr(fd, ACL_ATTRIBUTE, &acl->value, bytes, 0) == 0;
}

// If the group ID changes, users move between the "group" and "other" classes, so both classes get only common bits.
static mode_t compute_mode(const struct stat *previous, const struct stat *current)
{
    const mode_t mode = previous->st_mode & ACCESSPERMS, common_bits = mode >> 3 & mode & S_IRWXO;
    return current->st_gid == previous->st_gid ? mode : (mode & S_IRWXU) | common_bits << 3 | common_bits;
}

static slm_status copy_permissions(int fd, const char *path, const struct stat *previous)
{
    // Only root can change the owner, but any group member can set the group. Some file systems support neither.
    if (fchown(fd, previous->st_uid, previous->st_gid) != 0 && fchown(fd, (uid_t)-1, previous->st_gid) != 0)
        errno = 0;
    struct stat current;
    if (fstat(fd, &current) != 0)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot replace '%s': %s", path, strerror(errno));
    access_list acl = {};
    const ssize_t acl_bytes = getxattr(path, ACL_ATTRIBUTE, &acl.value, XATTR_SIZE_MAX);
    if (acl_bytes > 0) {
        acl.entry_count = ((size_t)acl_bytes - sizeof acl.value.header) / sizeof(acl_entry);
        return write_acl(fd, &acl, previous, &current) ? SLM_OK : report_attribute_error(ACL_ATTRIBUTE, path);
    }
    if (acl_bytes < 0 && !is_absent_attribute_error(errno))
        return report_attribute_error(ACL_ATTRIBUTE, path);
    // The new file has inherited its directory's default ACL, whose entries fchmod() would enable.
    if (fgetxattr(fd, ACL_ATTRIBUTE, nullptr, 0) > 0 && fremovexattr(fd, ACL_ATTRIBUTE) != 0)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot replace '%s' without inheriting its directory's default ACL: %s",
                        path, strerror(errno));
    // fchmod() fails on a file system without modes, which is not an error.
    fchmod(fd, compute_mode(previous, &current));
    return SLM_OK;
}

// Capabilities and integrity hashes apply to the previous contents; an in-place write also invalidates them.
static bool should_copy_attribute(const char *attribute_name)
{
    static const char *const excluded_names[] = {ACL_ATTRIBUTE, "security.capability", "security.ima", "security.evm"};
    for (size_t i = 0; i < COUNT_OF(excluded_names); i++)
        if (strcmp(attribute_name, excluded_names[i]) == 0)
            return false;
    return true;
}

static bool copy_attribute(int fd, const char *path, const char *name)
{
    char value[XATTR_SIZE_MAX], current_value[XATTR_SIZE_MAX];
    const ssize_t bytes = getxattr(path, name, value, sizeof value);
    if (bytes < 0)
        return is_absent_attribute_error(errno);
    // A security module labels each new file, and may forbid setting even the same label.
    if (fgetxattr(fd, name, current_value, sizeof current_value) == bytes &&
        memcmp(value, current_value, (size_t)bytes) == 0)
        return true;
    return fsetxattr(fd, name, value, (size_t)bytes, 0) == 0;
}

slm_status file_metadata_copy(int dst_fd, const char *src_path, const struct stat *src_status)
{
    SLM_TRY(copy_permissions(dst_fd, src_path, src_status));
    char names[XATTR_LIST_MAX];
    const ssize_t names_bytes = listxattr(src_path, names, sizeof names);
    if (names_bytes < 0 && errno != ENOTSUP)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot list the extended attributes of '%s': %s", src_path, strerror(errno));
    for (ssize_t offset = 0; offset < names_bytes; offset += (ssize_t)strlen(names + offset) + 1)
        if (should_copy_attribute(names + offset) && !copy_attribute(dst_fd, src_path, names + offset))
            return report_attribute_error(names + offset, src_path);
    return SLM_OK;
}
