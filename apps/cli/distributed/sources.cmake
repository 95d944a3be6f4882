# Sets `distributed` to the command's sources for --distributed, and `distributed_libraries`.
set(distributed cli/without_mpi.cpp)
if(TARGET ptxrt::mpi)
  add_library(ptxrt_npy_blocks STATIC cli/distributed/npy_blocks.cpp)
  ptxrt_configure(ptxrt_npy_blocks)
  ptxrt_limit_optimisation(ptxrt_npy_blocks -O1)
  ptxrt_speed_up_compile(ptxrt_npy_blocks)
  target_include_directories(ptxrt_npy_blocks INTERFACE cli/distributed)
  target_link_libraries(ptxrt_npy_blocks PUBLIC ptxrt_matrix_files ptxrt_mpi_messages)

  set(distributed distributed_files.cpp job.cpp matmul_distributed.cpp verify_blocks.cpp)
  list(TRANSFORM distributed PREPEND cli/distributed/)
  set(distributed_libraries ptxrt_npy_blocks)
endif()
