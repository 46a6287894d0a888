// The bank-conflict model without argument validation, for callers whose input is known to be valid.
#pragma once

#include <slm/slm.h>

enum { SLM_MAX_WAVE_LANES = 64, SLM_MAX_BANKS = 256, SLM_MAX_ACCESS_BYTES = 16 };

// Returns the index of the phase, within its wave, that serves work-item `item` of `access`.
size_t slm_get_bank_phase(const slm_banks *banks, const slm_bank_access *access, size_t item);

// Adds the conflicts of `access` to *sum. May return early once sum->conflicts exceeds `max_conflicts`.
void slm_count_bank_conflicts(const slm_banks *banks, const slm_bank_access *access, uint64_t layout,
                              size_t max_conflicts, slm_conflicts *sum);

void slm_conflicts_add(slm_conflicts *sum, const slm_conflicts *addend);
double slm_get_mean_conflict_degree(const slm_conflicts *conflicts);
