# Sets the environment for the programs of an archive that is unpacked at $root. This file must be sourced.

# Containers often have NVIDIA's driver but no nvidia.icd file in /etc/OpenCL/vendors.
if [ -z "${OCL_ICD_VENDORS:-}" ] && [ -e /dev/nvidiactl ] && ! grep -qs nvidia /etc/OpenCL/vendors/*.icd; then
    export OCL_ICD_VENDORS=libnvidia-opencl.so.1
fi
# `slm check` restores the original LD_LIBRARY_PATH for the checked program.
export SLM_OUTER_LIBRARY_PATH="${LD_LIBRARY_PATH:-}"
export LD_LIBRARY_PATH="$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
