# From the bottom up. cmake/Layers.cmake says how a layer is laid out.
include(${PROJECT_SOURCE_DIR}/cmake/Manifest.cmake)

# The kernels of the default job, of a large FP32 product, and of `cholesky --compare` in FP32. A build
# for some GPUs alone leaves the others to their first use; see cmake/KernelScope.cmake.
set(first_kernels split tiled naive blocked_split per_column single_block)

set(layers common gemm cholesky)
foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()

ptxrt_archive(kernels ${layers})
target_link_libraries(ptxrt_kernels PUBLIC ptxrt::runtime)

if(PTXRT_BUILD_CUBLAS)
  add_subdirectory(cublas)
endif()

if(PTXRT_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)  # The C++ bindings, which the standard has dropped.
  find_package(MPI 3.0 COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    add_subdirectory(distributed)
  endif()
endif()
