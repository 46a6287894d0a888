#include "model/aliases.h"

#include <string.h>

#include "base/sizes.h"

static const struct {
    const char *target, *aliases;
} target_aliases[] = {
    {"gfx908", "MI100"},
    {"gfx90a", "MI210, MI250, MI250X"},
    {"gfx942", "MI300A, MI300X, MI325X"},
    {"gfx950", "MI350X, MI355X"},
    {"sm_70", "V100, Titan V"},
    {"sm_72", "Xavier"},
    {"sm_75", "T4, RTX 2060, RTX 2070, RTX 2080"},
    {"sm_80", "A100, A30"},
    {"sm_86", "A10, A40, RTX A6000, RTX 3060, RTX 3070, RTX 3080, RTX 3090"},
    {"sm_87", "Orin"},
    {"sm_89", "L4, L40, L40S, RTX 4060, RTX 4070, RTX 4080, RTX 4090"},
    {"sm_90", "H100, H200, GH200, sm_90a"},
    {"sm_100", "B200, GB200, sm_100a, sm_100f"},
    {"sm_103", "B300, GB300, sm_103a, sm_103f"},
    {"sm_107", "Rubin, sm_107a, sm_107f"},
    // Before CUDA 13, Thor was sm_101.
    {"sm_110", "Thor, sm_110a, sm_110f, sm_101, sm_101a, sm_101f"},
    {"sm_120", "RTX PRO 6000, RTX 5060, RTX 5070, RTX 5080, RTX 5090, sm_120a, sm_120f"},
    {"sm_121", "GB10, DGX Spark, sm_121a, sm_121f"},
    {"tgl", "Xe-LP, Iris Xe, Tiger Lake, Rocket Lake, Alder Lake, Raptor Lake, tgllp, rkl, adl, rpl, dg1"},
    {"dg2", "Xe-HPG, Alchemist, Arc A310, Arc A380, Arc A580, Arc A750, Arc A770, Arc Pro A40, Arc Pro A50, "
            "Arc Pro A60, Flex 140, Flex 170"},
    {"mtl", "Xe-LPG, Meteor Lake, Arrow Lake, arl"},
    {"pvc", "Xe-HPC, Ponte Vecchio, Max 1100, Max 1550"},
    {"lnl", "Xe2-LPG, Lunar Lake"},
    {"bmg", "Xe2-HPG, Battlemage, Arc B570, Arc B580, Arc Pro B50, Arc Pro B60, Arc Pro B65, Arc Pro B70"},
    {"ptl", "Xe3-LPG, Panther Lake, Wildcat Lake, Arc B370, Arc B390, wcl"},
};

// PCI device ids from Intel's compute-runtime. Each range includes unassigned ids for future products of the family.
static const struct {
    unsigned first, last;
    const char *target;
} intel_pci_ids[] = {
    {0x0B69, 0x0B6E, "pvc"}, {0x0BD0, 0x0BDF, "pvc"}, {0x4600, 0x46FF, "tgl"}, {0x4905, 0x4909, "tgl"},
    {0x4C80, 0x4C9F, "tgl"}, {0x4F80, 0x4F8F, "dg2"}, {0x5690, 0x56CF, "dg2"}, {0x6400, 0x64FF, "lnl"},
    {0x7D00, 0x7DFF, "mtl"}, {0x9A00, 0x9AFF, "tgl"}, {0xA700, 0xA7FF, "tgl"}, {0xB080, 0xB0FF, "ptl"},
    {0xD740, 0xD745, "ptl"}, {0xE200, 0xE2FF, "bmg"}, {0xFD80, 0xFD8F, "ptl"},
};

// Unlike tolower(), this function is locale-independent.
static int to_ascii_lowercase(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

// Compares `name`, excluding a feature suffix such as :xnack-, with `alias`, which ends at the next comma.
static bool is_same_name(const char *name, const char *alias)
{
    for (;; name++, alias++) {
        name += strspn(name, " -_");
        alias += strspn(alias, " -_");
        const bool name_ends = !*name || *name == ':', alias_ends = !*alias || *alias == ',';
        if (name_ends || alias_ends)
            return name_ends && alias_ends;
        if (to_ascii_lowercase(*name) != to_ascii_lowercase(*alias))
            return false;
    }
}

static bool is_name_in_list(const char *name, const char *list)
{
    while (!is_same_name(name, list)) {
        const char *const comma = strchr(list, ',');
        if (!comma)
            return false;
        list = comma + 1;
    }
    return true;
}

bool slm_matches_target_name(const char *name, const char *target)
{
    for (size_t i = 0; i < COUNT_OF(target_aliases); i++)
        if (strcmp(target_aliases[i].target, target) == 0 && is_name_in_list(name, target_aliases[i].aliases))
            return true;
    return is_same_name(name, target);
}

const char *slm_find_intel_target(unsigned pci_id)
{
    for (size_t i = 0; i < COUNT_OF(intel_pci_ids); i++)
        if (pci_id >= intel_pci_ids[i].first && pci_id <= intel_pci_ids[i].last)
            return intel_pci_ids[i].target;
    return nullptr;
}
