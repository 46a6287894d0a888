// Prints the text or JSON output of `slm banks`.
#pragma once

#include <slm/slm.h>

// tile.accesses[0] is the queried access. The report covers its first `work_item_count` work-items.
slm_status print_banks_report(const slm_target *target, slm_remedy_params tile, size_t work_item_count, bool json);
