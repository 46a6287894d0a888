# slm_bench contains ranks/serial.c and peers/no_peers.c. An executable overrides these defaults by linking the object
# libraries below.
slm_add_directory(slm_bench STATIC . slm_results slm_verify EXCLUDE ranks/mpi.c peers/transposes.c)
slm_embed_kernels(slm_bench bench)

add_library(slm_mpi_ranks OBJECT EXCLUDE_FROM_ALL ranks/mpi.c)
target_compile_options(slm_mpi_ranks PRIVATE ${SLM_WARNINGS})
target_link_libraries(slm_mpi_ranks PUBLIC slm_internal_headers $<TARGET_NAME_IF_EXISTS:PkgConfig::SLM_MPI_C>)

if(SLM_PEERS)
    add_library(slm_peers OBJECT EXCLUDE_FROM_ALL peers/transposes.c peers/boost_compute.cpp)
    target_compile_features(slm_peers PRIVATE cxx_std_23)
    target_compile_options(slm_peers PRIVATE "$<$<COMPILE_LANGUAGE:C>:${SLM_WARNINGS}>")
    target_link_libraries(slm_peers PUBLIC slm_internal_headers clblast openblas -l:libblosc.a)
    set_target_properties(slm_peers PROPERTIES CXX_SCAN_FOR_MODULES OFF)
endif()
