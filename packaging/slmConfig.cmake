# Defines the targets slm::slm and slm::static, and slm_INCLUDE_DIR for host programs that build kernels without libslm.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/slmTargets.cmake")
get_target_property(slm_INCLUDE_DIR slm::slm INTERFACE_INCLUDE_DIRECTORIES)
