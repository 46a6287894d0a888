// The `banks` suite measures the stride sweep that bank_geometry.h describes.
#pragma once

#include "bench/bank_geometry.h"
#include "results/table.h"

// Reads the sweep from the suite's table. Returns false if `table` is NULL or a speed is missing.
bool bank_sweep_read(const results_table *table, bank_point sweep[BANK_SWEEP_POINTS]);
