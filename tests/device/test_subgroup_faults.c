// Tests checked mode with sub_group_barrier(). PoCL 3.1 lacks sub-groups, so drivers.sh runs the test on other drivers.
#include "fault_cases.h"
#include "runtime/device.h"

static void skip_without_subgroups(void)
{
    skip_if(!slm_device_has_extension(slm_context_device(context)->id, "cl_intel_required_subgroup_size"),
            "the device lacks cl_intel_required_subgroup_size");
}

TEST(test_each_subgroup_error_is_reported, use_batches, use_fibers)
{
    skip_without_subgroups();
    test_each_error_is_reported(state);
}

TEST(test_each_subgroup_fix_matches_unchecked, use_batches, use_fibers)
{
    skip_without_subgroups();
    test_each_fixed_variant_matches_unchecked(state);
}

int main(void)
{
    load_error_cases("subgroup_faults.cl", 6);
    return run_registered_tests(open_context_and_scratch_directory, close_context_and_scratch_directory);
}
