# Defines libslm as the targets slm::slm (shared) and slm::static.
foreach(part base model runtime check plan)
    slm_add_directory(slm_${part} OBJECT ${part})
    list(APPEND slm_objects $<TARGET_OBJECTS:slm_${part}>)
endforeach()
slm_embed_kernels(slm_plan plan)
include(plan/native/simd/kernels.cmake)

# slm_INCLUDE_DIR holds the public headers as installed: a copy of include/, with hide_names.h and restore_names.h.
set(slm_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include CACHE INTERNAL "The include directory for OpenCL compilers")
set(hide_names ${slm_INCLUDE_DIR}/slm/device/hide_names.h)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ../include/*.h)
list(FILTER headers EXCLUDE REGEX "/(hide|restore)_names\\.h$")
add_custom_command(OUTPUT ${hide_names} DEPENDS ${headers} ../scripts/hide_names.sh ../scripts/unprefixed_names.awk
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/hide_names.sh ${slm_INCLUDE_DIR} VERBATIM)
add_custom_target(slm_public_headers DEPENDS ${hide_names})
add_dependencies(slm_runtime slm_public_headers)
slm_embed_file(slm_runtime slm_embedded_device ${slm_INCLUDE_DIR} slm/device.h ${hide_names})

# A program that links the build directory's libslm.a finds slm-rewrite through slm_build_directory. In the installed
# libraries, slm_build_directory is an empty string.
foreach(variant build_directory no_build_directory)
    set(directory "")
    if(variant STREQUAL build_directory)
        set(directory ${PROJECT_BINARY_DIR})
    endif()
    file(CONFIGURE OUTPUT ${variant}.c CONTENT "const char slm_build_directory[] = \"@directory@\";\n" ESCAPE_QUOTES)
    add_library(slm_${variant} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${variant}.c)
    set_target_properties(slm_${variant} PROPERTIES SKIP_LINTING ON)
endforeach()

add_library(slm_shared SHARED ${slm_objects} $<TARGET_OBJECTS:slm_no_build_directory>)
add_library(slm_static STATIC ${slm_objects} $<TARGET_OBJECTS:slm_no_build_directory>)
add_library(slm_static_in_build STATIC ${slm_objects} $<TARGET_OBJECTS:slm_build_directory>)
set_target_properties(slm_shared PROPERTIES EXPORT_NAME slm SOVERSION ${SLM_ABI})
set_target_properties(slm_static PROPERTIES EXPORT_NAME static ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(slm_static_in_build PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(library slm_shared slm_static slm_static_in_build)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME slm)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
    target_link_libraries(${library} PUBLIC OpenCL::OpenCL Threads::Threads)
endforeach()
add_library(slm::slm ALIAS slm_shared)
add_library(slm::static ALIAS slm_static_in_build)
