// Transfers a file's owner, permissions and extended attributes to the file that replaces it.
#pragma once

#include <slm/slm.h>
#include <sys/stat.h>

// `dst_fd` is a new file that only its owner can access, and `src_status` is the stat() of `src_path`. No other user
// gains access to `dst_fd` that `src_path` denies, even if this process cannot set the owner or the group.
slm_status file_metadata_copy(int dst_fd, const char *src_path, const struct stat *src_status);
