# The less usual inputs of ptxrt_add_kernels(), and the tests that ptxrt adds to CTest.
# scripts/test_package.sh builds this where there is nvcc.
cmake_minimum_required(VERSION 3.25)
project(embedding LANGUAGES CXX CUDA)
find_package(ptxrt 0.1 REQUIRED)

add_library(built OBJECT first/value.cu second/value.cu)
set_target_properties(built PROPERTIES CUDA_ARCHITECTURES "75;90-real")
target_include_directories(built PUBLIC include)
target_compile_definitions(built PRIVATE "WORD=unsigned int")

add_executable(embedding embedding.cpp)
set_target_properties(embedding PROPERTIES UNITY_BUILD ON)
target_link_libraries(embedding PRIVATE ptxrt::runtime)
ptxrt_add_kernels(embedding TARGETS built ARCHITECTURES 80 90)
ptxrt_add_kernels(embedding SOURCES first/value.cu second/value.cu VARIANTS "WORD=unsigned int"
  INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:built,INTERFACE_INCLUDE_DIRECTORIES>" "$<$<BOOL:0>:absent>")
foreach(stem ядро плюс)
  configure_file(../increment.ptx ${stem}.ptx COPYONLY)
  ptxrt_add_kernels(embedding SOURCES ${CMAKE_CURRENT_BINARY_DIR}/${stem}.ptx ARCHITECTURES 80 86-real)
endforeach()

enable_testing()
add_test(NAME runs COMMAND embedding)
ptxrt_add_check(loads TARGETS built ARCHITECTURES 75 90-real OPTIONS --no-spills)
ptxrt_add_check(over_budget TARGETS built OPTIONS --max-registers 1)
ptxrt_add_diff(unchanged BASELINE ../increment.ptx FILE ${CMAKE_CURRENT_BINARY_DIR}/ядро.ptx)
ptxrt_add_diff(all_removed BASELINE ../increment.ptx FILE first/value.cu
  OPTIONS -I include -D WORD=int)
set_tests_properties(over_budget PROPERTIES PASS_REGULAR_EXPRESSION "0 of 2 checks passed")
set_tests_properties(all_removed PROPERTIES PASS_REGULAR_EXPRESSION "increment: removed")
