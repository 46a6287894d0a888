# Instantiates the shared conversion and reduction rules for each type, and compiles this directory again for AVX2.
set(types CHAR UCHAR SHORT USHORT INT UINT LONG ULONG HALF FLOAT DOUBLE BFLOAT16)

# Appends to `output` an #include of INSTANCE_FILE for one set of macros.
function(slm_append_instance output src dst factor_bytes op)
    string(APPEND ${output} "#define SRC ${src}\n#define DST ${dst}\n#define FACTOR_BYTES ${factor_bytes}\n#define OP ${op}\n"
        "#include INSTANCE_FILE\n#undef SRC\n#undef DST\n#undef FACTOR_BYTES\n#undef OP\n")
    return(PROPAGATE ${output})
endfunction()

# Every type converts to the four wide types, and the wide types convert to every type; native/convert.c chains them.
# The 8 and 16-bit types of images and audio have more single-step kernels.
set(wide_types INT LONG FLOAT DOUBLE)
set(narrow_types CHAR UCHAR SHORT USHORT)
foreach(src IN LISTS types ITEMS BOOL)
    foreach(dst IN LISTS types)
        if(NOT src STREQUAL dst AND (dst IN_LIST wide_types OR src IN_LIST wide_types OR src STREQUAL ULONG OR
                                     (src IN_LIST narrow_types AND dst IN_LIST narrow_types)))
            slm_append_instance(conversions ${src} ${dst} 0 0)
        endif()
        if(src STREQUAL FLOAT OR (src IN_LIST narrow_types AND dst STREQUAL FLOAT))
            slm_append_instance(conversions ${src} ${dst} 4 0)
        elseif(src MATCHES "^(DOUBLE|LONG|ULONG)$")
            slm_append_instance(conversions ${src} ${dst} 8 0)
        endif()
    endforeach()
endforeach()
foreach(type IN LISTS types)
    foreach(op 1 2 3)
        slm_append_instance(reductions ${type} ${type} 0 ${op})
    endforeach()
endforeach()
file(CONFIGURE OUTPUT instances/conversions.inc CONTENT "${conversions}")
file(CONFIGURE OUTPUT instances/reductions.inc CONTENT "${reductions}")

file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
# Products and sums round separately, and `char` is signed, as in OpenCL C. Conditionals vectorize only without traps.
set_source_files_properties(${sources} PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/instances
    COMPILE_OPTIONS "-ffp-contract=off;-fsigned-char;-fno-trapping-math;-g0")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    add_library(slm_plan_avx2 OBJECT ${sources})
    target_compile_options(slm_plan_avx2 PRIVATE ${SLM_WARNINGS} -mavx2 -mf16c)
    target_compile_definitions(slm_plan_avx2 PRIVATE SLM_NATIVE_AVX2)
    target_link_libraries(slm_plan_avx2 PUBLIC slm_internal_headers)
    list(APPEND slm_objects $<TARGET_OBJECTS:slm_plan_avx2>)
endif()
# clang-tidy rejects these options of GCC.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT CMAKE_C_CLANG_TIDY)
    # GCC would otherwise turn clamps into branches, which vectorize poorly or not at all.
    set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/convert.c APPEND PROPERTY
        COMPILE_OPTIONS -fno-thread-jumps -fno-tree-pre -fno-tree-sink -fno-tree-dominator-opts)
    # The offset loops have variable lengths, which the default cost model does not vectorize.
    set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/indexed.c APPEND PROPERTY COMPILE_OPTIONS -fvect-cost-model=cheap)
endif()
