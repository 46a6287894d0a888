// Each operation family of the device header, paired with an equivalent kernel in scalar OpenCL C. NAME_slm and
// NAME_raw have the same launch dimensions and the same output.
#include "operations_access.h"
#include "operations_algorithms.h"
#include "operations_group.h"
#include "operations_registers.h"
#include "operations_tiles.h"
