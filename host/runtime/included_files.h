// Hashes the files that a source may include, so that an edit to any such file invalidates the cached program.
#pragma once

#include <stdint.h>

// Hashes every file that an #include could resolve to: in the including file's directory, the working directory, and
// each -I directory of `options`. Returns false if the files cannot be determined, as for an #include of a macro.
bool slm_hash_included_files(const char *source, const char *options, uint64_t *hash);
