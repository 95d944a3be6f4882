ptxrt_library(kernels
  src/matmul/matmul.cpp
  src/matmul/one_kernel_plan.cpp
  src/matmul/split_plan.cpp)
target_link_libraries(ptxrt_kernels PUBLIC ptxrt::runtime)

set(tiled_variants "")
foreach(real float double)
  foreach(tile 8 16 32)
    list(APPEND tiled_variants "REAL=${real} TILE=${tile}")
  endforeach()
endforeach()

ptxrt_add_kernels(ptxrt_kernels NAMESPACE ptxrt::embedded
  SOURCES src/matmul/naive.cu src/matmul/tiled.cu
  VARIANTS ${tiled_variants})
ptxrt_add_kernels(ptxrt_kernels NAMESPACE ptxrt::embedded
  SOURCES src/matmul/fma.cu
  VARIANTS "REAL=float TILE=64" "REAL=float TILE=128" "REAL=double TILE=64")
ptxrt_add_kernels(ptxrt_kernels NAMESPACE ptxrt::embedded
  SOURCES src/matmul/split.cu
  ARCHITECTURES 90a-virtual
  VARIANTS PANELS=1 PANELS=2)
