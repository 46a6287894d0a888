// Aliases of the targets: product names, related chips and PCI device ids.
#pragma once

// Returns whether `name` is `target` or one of its aliases, ignoring case, spaces, dashes and underscores.
bool slm_matches_target_name(const char *name, const char *target);

// Returns the name of the target with PCI device id `pci_id`, or NULL if the id is unknown.
const char *slm_find_intel_target(unsigned pci_id);
