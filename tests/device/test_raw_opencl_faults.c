// Tests that checked mode reports each error of kernels/raw_opencl_faults.cl, and none in the fixed variants.
#include "fault_cases.h"

int main(void)
{
    return run_error_case_tests("raw_opencl_faults.cl", 100);
}
