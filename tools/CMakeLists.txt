# slm-rewrite is optional: without slm-rewrite, checked mode instruments only the calls of the device header.
execute_process(COMMAND ${SLM_CLANG} -print-resource-dir
    OUTPUT_VARIABLE resource_directory OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
get_filename_component(llvm "${resource_directory}/../../.." ABSOLUTE)
if(resource_directory AND EXISTS ${llvm}/include/clang-c/Index.h)
    slm_add_directory(slm_rewrite EXECUTABLE rewrite clang)
    target_sources(slm_rewrite PRIVATE ../host/runtime/tokens.c ../host/base/error.c)
    set_target_properties(slm_rewrite PROPERTIES OUTPUT_NAME slm-rewrite INSTALL_RPATH ${llvm}/lib)
    target_compile_definitions(slm_rewrite PRIVATE CLANG_RESOURCES="${resource_directory}")
    target_compile_options(slm_rewrite PRIVATE -idirafter${llvm}/include)
    target_link_directories(slm_rewrite PRIVATE ${llvm}/lib)
    add_dependencies(slm_shared slm_rewrite)
    add_dependencies(slm_static_in_build slm_rewrite)
    install(TARGETS slm_rewrite)
endif()
if(NOT SLM_BUILD_COMMAND)
    return()
endif()

# Mini-XML 4 has a different library name than Mini-XML 3, and a separate include directory.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(SLM_MXML QUIET IMPORTED_TARGET GLOBAL mxml4)
    pkg_check_modules(SLM_MPI_C QUIET IMPORTED_TARGET GLOBAL mpi-c)
endif()
slm_add_directory(slm_support STATIC support slm_static jansson $<IF:$<BOOL:${SLM_MXML_FOUND}>,PkgConfig::SLM_MXML,mxml> m)
slm_add_directory(slm_array_io STATIC array_io slm_support m)
slm_add_directory(slm_results STATIC results slm_static jansson csv m)
slm_add_directory(slm_verify STATIC verify slm_support)
slm_embed_kernels(slm_verify verify)

# The layer links libslm.a without the ICD loader; see layer/forward.c.
slm_add_directory(slm_layer MODULE layer $<TARGET_FILE:slm_static> Threads::Threads)
add_dependencies(slm_layer slm_static)
target_compile_definitions(slm_layer PRIVATE CL_TARGET_OPENCL_VERSION=300
    CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/layer/exports.map)
set_target_properties(slm_layer PROPERTIES OUTPUT_NAME slm-layer PREFIX "" LINK_DEPENDS ${exports})
target_link_options(slm_layer PRIVATE "-Wl,--version-script=${exports},-z,nodelete,-z,defs")
