// Copies of the buffers that a launch may write, used to roll back an instrumented kernel that aborted.
#pragma once

#include "layer/layer.h"

typedef struct buffer_backup buffer_backup;

// Copies the writable buffers in `args`. Returns NULL if allocation fails, or the launch may write an image or SVM.
buffer_backup *backup_create(const slm_kernel *kernel, const slm_arg *args);

// backup_restore() returns whether all buffers were restored. Both functions below accept a NULL `backup`.
bool backup_restore(const buffer_backup *backup);
void backup_destroy(buffer_backup *backup);
