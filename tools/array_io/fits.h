// Recognizes a FITS file, so that its header is not read as pixels.
#pragma once

#include "support/input_file.h"

#define FITS_SIGNATURE "SIMPLE  ="

// Rejects an `offset_bytes` within the primary header, with a message that lists the options for the primary array. For
// a pipe, or a header without an END card, rejects only 0. Consumes no data.
slm_status fits_check_offset(const input_file *file, size_t offset_bytes);
