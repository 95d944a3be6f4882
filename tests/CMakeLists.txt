find_package(GTest 1.12 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
include(GoogleTest)

add_library(ptxrt_test_common STATIC common/common.cpp common/containers.cpp common/devices.cpp)
ptxrt_configure(ptxrt_test_common)
ptxrt_limit_optimisation(ptxrt_test_common -O0)
target_include_directories(ptxrt_test_common PUBLIC .)
target_compile_definitions(ptxrt_test_common PRIVATE PTXRT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(ptxrt_test_common PUBLIC ptxrt::runtime GTest::gmock GTest::gtest_main
  PRIVATE ${PTXRT_LZ4_ARCHIVE} ${PTXRT_ZSTD_ARCHIVE})
target_include_directories(ptxrt_test_common SYSTEM PRIVATE ${PTXRT_LZ4_INCLUDE} ${PTXRT_ZSTD_INCLUDE})

function(ptxrt_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  ptxrt_program(${name} ${arg_SOURCES})
  ptxrt_limit_optimisation(${name} -O0)
  target_link_libraries(${name} PRIVATE ptxrt_test_common ${arg_LIBRARIES})
  set(common DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  gtest_discover_tests(${name} ${common} TEST_FILTER "-*Gpu*" PROPERTIES TIMEOUT 300)
  gtest_discover_tests(${name} ${common} TEST_FILTER "*Gpu*" PROPERTIES TIMEOUT 300 LABELS gpu)
endfunction()

add_library(ptxrt_fuzz_readers STATIC fuzz/emulator.cpp fuzz/matrix_readers.cpp fuzz/readers.cpp)
ptxrt_configure(ptxrt_fuzz_readers)
target_include_directories(ptxrt_fuzz_readers PUBLIC .)
target_link_libraries(ptxrt_fuzz_readers PUBLIC ptxrt_matrix_files ptxrt::runtime)

# Only scripts/fuzz.sh builds these, since they need clang.
foreach(reader ptx log binary container emulator raw csv mtx npy)
  ptxrt_program(fuzz_${reader} EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
  target_compile_definitions(fuzz_${reader} PRIVATE PTXRT_FUZZ_READER=exercise_${reader})
  target_link_libraries(fuzz_${reader} PRIVATE ptxrt_fuzz_readers -fsanitize=fuzzer)
endforeach()

add_subdirectory(differential/instructions)
add_subdirectory(differential/kernels)
add_subdirectory(files)
add_subdirectory(kernels/cublas)
add_subdirectory(kernels/distributed)
add_subdirectory(kernels/emulated)
add_subdirectory(package)

ptxrt_tests(ptx_tests SOURCES
  ptx/body_test.cpp
  ptx/compatibility_test.cpp
  ptx/compiler_log_test.cpp
  ptx/names_test.cpp
  ptx/outline_test.cpp
  ptx/text_test.cpp
  fuzz/property_test.cpp
  LIBRARIES ptxrt_fuzz_readers)

ptxrt_tests(runtime_tests SOURCES
  runtime/core/context_test.cpp
  runtime/core/driver_test.cpp
  runtime/core/fork_test.cpp
  runtime/core/launch/argument_test.cpp
  runtime/core/launch/features_test.cpp
  runtime/core/launch/graph_test.cpp
  runtime/core/launch/host_function_test.cpp
  runtime/core/launch/interop_test.cpp
  runtime/core/launch/launch_test.cpp
  runtime/core/load/container_test.cpp
  runtime/core/load/image_test.cpp
  runtime/core/load/load_test.cpp
  runtime/core/memory/buffer_test.cpp
  runtime/core/memory/kinds_test.cpp
  runtime/core/memory/release_test.cpp
  runtime/core/memory/texture_test.cpp
  runtime/core/profile/profiler_test.cpp
  runtime/driver/table_test.cpp
  runtime/emulator/api_test.cpp
  runtime/emulator/execution_test.cpp
  runtime/emulator/fault_test.cpp
  runtime/emulator/hopper_test.cpp
  runtime/emulator/instruction_test.cpp
  runtime/emulator/sanitizer_test.cpp
  runtime/emulator/stream_check_test.cpp
  runtime/select/expression_test.cpp
  runtime/select/family_test.cpp
  runtime/select/right_winner_test.cpp
  runtime/select/search_test.cpp
  runtime/select/tuned_selection_test.cpp
  runtime/select/tuner_test.cpp
  runtime/toolchain/bind_test.cpp
  runtime/toolchain/cache/key_test.cpp
  runtime/toolchain/cache/store_test.cpp
  runtime/toolchain/compile/compile_test.cpp
  runtime/toolchain/compile/headers_test.cpp
  runtime/toolchain/compile/link_test.cpp
  runtime/toolchain/compile/nvcc_test.cpp
  runtime/toolchain/deferred_test.cpp
  runtime/toolchain/image/container_test.cpp
  runtime/toolchain/inspect/inspect_test.cpp
  runtime/toolchain/inspect/rules_test.cpp
  runtime/toolchain/inspect/spills_test.cpp
  LIBRARIES ptxrt_internals ptxrt_allocation_counter nlohmann_json::nlohmann_json)
target_include_directories(runtime_tests PRIVATE ../runtime/core/src ../runtime/toolchain/src)
ptxrt_add_kernels(runtime_tests SOURCES runtime/select/tuned/fill.cu DEFINES BASE=10
  VARIANTS STEP=1 STEP=2 STEP=3 TUNING runtime/select/tuned/tuning-2.json WINNERS_ONLY)
ptxrt_add_kernels(runtime_tests SOURCES runtime/toolchain/deferred/mark.cu VARIANTS STEP=1 STEP=2
  ARCHITECTURES 75-virtual 90-virtual ASSEMBLE_FOR 90
  _TOOL_OPTIONS --scope=${CMAKE_CURRENT_SOURCE_DIR}/runtime/toolchain/deferred/scope.txt)

ptxrt_tests(thread_tests SOURCES threads/threads_test.cpp LIBRARIES ptxrt_internals)

ptxrt_tests(kernel_tests SOURCES
  kernels/gemm/accuracy_test.cpp
  kernels/cards_test.cpp
  kernels/fake_gpu.cpp
  kernels/gemm/batch_test.cpp
  kernels/gemm/guard_test.cpp
  kernels/gemm/host_test.cpp
  kernels/gemm/interface_test.cpp
  kernels/gemm/matmul_test.cpp
  kernels/gemm/model_fit_test.cpp
  kernels/gemm/pack_order_test.cpp
  kernels/gemm/plan_test.cpp
  kernels/gemm/triangle_test.cpp
  kernels/resources_test.cpp
  LIBRARIES ptxrt_model_fit ptxrt_internals ptxrt_test_factors ptxrt_allocation_counter)
target_include_directories(kernel_tests PRIVATE ../kernels)
target_compile_definitions(kernel_tests PRIVATE
  "PTXRT_HAS_HOPPER_CUBINS=$<IN_LIST:90,${PTXRT_CUBIN_ARCHITECTURES}>")

add_library(ptxrt_test_factors STATIC kernels/cholesky/factors.cpp kernels/cholesky/lapack_checks.cpp
  kernels/gemm/exact_sums.cpp)
ptxrt_configure(ptxrt_test_factors)
target_link_libraries(ptxrt_test_factors PUBLIC ptxrt_test_common ptxrt::kernels ptxrt_matrix)

ptxrt_tests(cholesky_tests SOURCES
  kernels/cholesky/call_test.cpp
  kernels/cholesky/factor_test.cpp
  kernels/cholesky/lapack_call_test.cpp
  kernels/cholesky/lapack_test.cpp
  kernels/cholesky/refinement_test.cpp
  kernels/cholesky/residual_test.cpp
  kernels/cholesky/solve_test.cpp
  LIBRARIES ptxrt_test_factors ptxrt_peers ptxrt_allocation_counter)

if(TARGET ptxrt::mpi)
  set(distributed_test apps/distributed_test.cpp)
endif()
ptxrt_tests(app_tests SOURCES
  ${distributed_test}
  apps/bench_verdict_test.cpp
  apps/cache_and_tune_test.cpp
  apps/cholesky_command_test.cpp
  apps/cli.cpp
  apps/cli_test.cpp
  apps/code_commands_test.cpp
  apps/containers_test.cpp
  apps/gate_test.cpp
  apps/kernel_build_test.cpp
  apps/long_work_test.cpp
  apps/matmul_command_test.cpp
  apps/outputs_test.cpp
  apps/residual_test.cpp
  apps/tune_search_test.cpp
  apps/verify_test.cpp
  LIBRARIES ptxrt_matrix ptxrt_peers nlohmann_json::nlohmann_json)
add_dependencies(app_tests ptxrt ptxrt-bench host)

# Another folder's tests of the programs. They join app_tests, which spares a second build of its
# helpers and of nlohmann/json.
function(ptxrt_app_tests)
  target_sources(app_tests PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY app_tests PROPERTIES UNITY_GROUP all)
endfunction()

add_subdirectory(compatibility)
add_subdirectory(docs)
add_subdirectory(examples)
add_subdirectory(runtime/emulator/stand_ins)
