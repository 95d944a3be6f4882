# Programs that were written against ptxrt 0.1.0. Nothing in this folder may change.
cmake_minimum_required(VERSION 3.25)
project(compatibility_0_1_0 LANGUAGES CXX)

if(NOT TARGET ptxrt::runtime)
  find_package(ptxrt 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
  enable_testing()
endif()
find_package(GTest REQUIRED)
include(GoogleTest)

# The tests run in a copy, because CMake 4.4 writes files into their working directory.
file(COPY inputs stored DESTINATION .)
set(inputs ${CMAKE_CURRENT_BINARY_DIR}/inputs)
set(prefix Release_0_1_0)

function(expect_output name pattern)
  add_test(NAME ${prefix}.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${inputs})
  set_tests_properties(${prefix}.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}"
    ENVIRONMENT "PTXRT_DEVICE=emulator;PTXRT_CACHE=off" TIMEOUT 300)
endfunction()

# The release's own programs, and the C++ blocks of its manual.
add_executable(first_program_0_1_0 released/first_program.cpp)
target_link_libraries(first_program_0_1_0 PRIVATE ptxrt::runtime)
expect_output(FirstProgram "\n5\n$" first_program_0_1_0)

add_executable(host_0_1_0 released/host.cpp)
target_link_libraries(host_0_1_0 PRIVATE ptxrt::runtime ptxrt::kernels)
ptxrt_add_kernels(host_0_1_0 SOURCES released/scale.cu released/increment.ptx
  ARCHITECTURES 75-virtual 80 90-real DEFINES OFFSET=1)
expect_output(Host "^ptx 32\n$" host_0_1_0)

add_library(manual_0_1_0 OBJECT released/manual.cpp)
target_link_libraries(manual_0_1_0 PRIVATE ptxrt::kernels)
target_include_directories(manual_0_1_0 PRIVATE $<TARGET_PROPERTY:host_0_1_0,INCLUDE_DIRECTORIES>)
target_compile_options(manual_0_1_0 PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/released/prelude.hpp -w)
add_dependencies(manual_0_1_0 host_0_1_0)

# The rest of the public interface.
add_executable(api_0_1_0 api/main.cpp)
target_link_libraries(api_0_1_0 PRIVATE ptxrt::ptx ptxrt::runtime ptxrt::kernels GTest::gtest)
ptxrt_add_kernels(api_0_1_0 SOURCES inputs/kernels.cu NAMESPACE built INCLUDE_DIRECTORIES inputs/include
  NAMES "add<int, 3>" VARIANTS "A=1" "A=2 B=3" OPTIONS --fmad=false RELOCATABLE)
gtest_discover_tests(api_0_1_0 TEST_PREFIX ${prefix}. WORKING_DIRECTORY ${inputs}
  DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)

if(TARGET ptxrt::mpi)
  if(NOT mpirun)
    set(mpirun mpirun)
  endif()
  add_executable(ranks_0_1_0 released/ranks.cpp)
  target_link_libraries(ranks_0_1_0 PRIVATE ptxrt::mpi)
  expect_output(Ranks "300\n300\n" ${mpirun} -n 2 $<TARGET_FILE:ranks_0_1_0>)

  add_executable(mpi_0_1_0 api/mpi.cpp)
  target_link_libraries(mpi_0_1_0 PRIVATE ptxrt::mpi)
  expect_output(Mpi "passed\npassed\n" ${mpirun} -n 2 $<TARGET_FILE:mpi_0_1_0>)
endif()
