// Counts the global-memory sectors that GPU plans access, without running the plans.
#pragma once

#include "bench/bench.h"

// Records tables for the permute and convert suites at bench->bytes, and for indexed moves and patterns.
[[nodiscard]] slm_status record_sector_tables(bench_t *bench);
