if(NOT TARGET ptxrt::mpi)
  add_test(NAME Distributed.NeedsABuildWithMpi COMMAND ptxrt matmul --distributed)
  set_tests_properties(Distributed.NeedsABuildWithMpi PROPERTIES
    PASS_REGULAR_EXPRESSION "built without it")
  return()
endif()

# Every rank runs every test, so this program's tests cannot be run one by one.
set(sources compile_test.cpp npy_blocks_test.cpp ranks_test.cpp summa_test.cpp)
ptxrt_program(mpi_tests ${sources})
target_compile_options(mpi_tests PRIVATE -O0)
target_link_libraries(mpi_tests PRIVATE ptxrt_test_common ptxrt_npy_blocks)

function(add_mpi_test name ranks filter)
  add_test(NAME Mpi.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh -n ${ranks}
    $<TARGET_FILE:mpi_tests> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(Mpi.${name} PROPERTIES TIMEOUT 300 ${ARGN})
endfunction()

foreach(ranks 1 2 3 4)
  add_mpi_test(Ranks${ranks}/Emulator ${ranks} -*Gpu*)
endforeach()
add_mpi_test(Ranks2/Gpu 2 *Gpu* LABELS gpu SKIP_REGULAR_EXPRESSION SKIPPED)
