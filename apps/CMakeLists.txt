find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(ZLIB REQUIRED)
find_library(PTXRT_OPENBLAS openblas REQUIRED)
find_library(PTXRT_LAPACKE lapacke REQUIRED)
find_path(PTXRT_CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas REQUIRED)

add_subdirectory(matrix/files)

# Random matrices and CPU references.
add_library(ptxrt_matrix STATIC
  matrix/dot_product.cpp
  matrix/lapack.cpp
  matrix/positive_definite.cpp
  matrix/product_residual.cpp
  matrix/product_verifier.cpp
  matrix/random.cpp
  matrix/residual.cpp
  matrix/symmetry.cpp
  matrix/verify.cpp)
ptxrt_configure(ptxrt_matrix)
ptxrt_speed_up_compile(ptxrt_matrix)
set_property(TARGET ptxrt_matrix PROPERTY PTXRT_IN_QUICK_BUILD unchanged)
target_include_directories(ptxrt_matrix SYSTEM PRIVATE ${PTXRT_CBLAS_INCLUDE})
target_link_libraries(ptxrt_matrix PUBLIC ptxrt_matrix_files PRIVATE ${PTXRT_LAPACKE} ${PTXRT_OPENBLAS})

include(cli/distributed/sources.cmake)
ptxrt_program(ptxrt
  ${distributed}
  cli/bind.cpp
  cli/cache.cpp
  cli/check.cpp
  cli/check_reports.cpp
  cli/cholesky.cpp
  cli/cholesky_input.cpp
  cli/cholesky_table.cpp
  cli/cholesky_verdict.cpp
  cli/choose_device.cpp
  cli/code_options.cpp
  cli/compilation.cpp
  cli/compile.cpp
  cli/devices.cpp
  cli/diff.cpp
  cli/emulate.cpp
  cli/expression.cpp
  cli/extract.cpp
  cli/inspect.cpp
  cli/inspection_text.cpp
  cli/interrupt.cpp
  cli/json.cpp
  cli/json_file.cpp
  cli/kernel_arguments.cpp
  cli/kernel_changes.cpp
  cli/kernel_output.cpp
  cli/libwb_records.cpp
  cli/link.cpp
  cli/main.cpp
  cli/matmul.cpp
  cli/matmul_local.cpp
  cli/matmul_report.cpp
  cli/matmul_request.cpp
  cli/numerical.cpp
  cli/other_program.cpp
  cli/output_names.cpp
  cli/phases.cpp
  cli/run.cpp
  cli/t1_arguments.cpp
  cli/t1_file.cpp
  cli/t4_file.cpp
  cli/table_flags.cpp
  cli/tune.cpp
  cli/tuning_job.cpp
  cli/tuning_output.cpp
  cli/tuning_page.cpp
  cli/tuning_run.cpp
  cli/tuning_worker.cpp)
ptxrt_limit_optimisation(ptxrt -O1)
ptxrt_speed_up_compile(ptxrt)
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(ptxrt PRIVATE PTXRT_INSTALLED_STAND_INS="${bin_to_lib}/ptxrt/stand-ins")
add_executable(ptxrt::command ALIAS ptxrt)
set_target_properties(ptxrt PROPERTIES EXPORT_NAME command)
ptxrt_part(ptxrt ptxrt_command_line cli/command_line.cpp)
ptxrt_limit_optimisation(ptxrt_command_line -O0)
ptxrt_speed_up_compile(ptxrt_command_line)
target_link_libraries(ptxrt_command_line PRIVATE CLI11::CLI11)
target_link_libraries(ptxrt PRIVATE
  ptxrt::kernels ptxrt_matrix CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB
  ${distributed_libraries})

add_library(ptxrt_allocation_counter OBJECT bench/allocation_counter.cpp)
ptxrt_configure(ptxrt_allocation_counter)
target_include_directories(ptxrt_allocation_counter PUBLIC bench)

add_library(ptxrt_peers STATIC bench/device_matrices.cpp bench/peers.cpp bench/verdict.cpp)
ptxrt_configure(ptxrt_peers)
target_include_directories(ptxrt_peers PUBLIC bench)
target_link_libraries(ptxrt_peers PUBLIC ptxrt::kernels)

ptxrt_program(ptxrt-bench
  bench/chart.cpp
  bench/emulator.cpp
  bench/files.cpp
  bench/first_call.cpp
  bench/gemm.cpp
  bench/gemm_case.cpp
  bench/images.cpp
  bench/lapack.cpp
  bench/lapack_case.cpp
  bench/launch.cpp
  bench/main.cpp
  bench/potrf.cpp
  bench/probe.cpp
  bench/signatures.cpp
  bench/stream.cpp
  bench/warm_load.cpp)
set_source_files_properties(bench/emulator.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize")
target_link_libraries(ptxrt-bench PRIVATE
  ptxrt_peers ptxrt_matrix ptxrt_allocation_counter nlohmann_json::nlohmann_json)

add_subdirectory(examples)
