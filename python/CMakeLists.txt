# Builds slm._native. One stable-ABI build supports CPython 3.11 and later; free-threaded CPython has no stable ABI.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(SKBUILD_SABI_VERSION)
    set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(slm_python MODULE WITH_SOABI ${stable_abi} ${sources})
set_target_properties(slm_python PROPERTIES OUTPUT_NAME _native)
target_compile_options(slm_python PRIVATE ${SLM_WARNINGS})
target_link_libraries(slm_python PRIVATE slm_internal_headers slm_static)
# Hide libslm's symbols, because the process may have loaded another copy of libslm.
target_link_options(slm_python PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS slm_python DESTINATION slm COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${slm_INCLUDE_DIR} DESTINATION slm COMPONENT python EXCLUDE_FROM_ALL)
