# libptxrt_cublas.so, which a program preloads. It needs neither cuBLAS nor its headers.
include(CheckLinkerFlag)

# Apart from the library, so that tests can link it.
add_library(ptxrt_cublas_model OBJECT src/gemm.cpp src/model.cpp)
ptxrt_configure(ptxrt_cublas_model)
target_include_directories(ptxrt_cublas_model PUBLIC src)
target_link_libraries(ptxrt_cublas_model PUBLIC
  ptxrt::kernels ptxrt_common_internal ptxrt_gemm_internal)

add_library(ptxrt_cublas MODULE
  src/answer.cpp
  src/blas_calls.cpp
  src/engine.cpp
  src/lt_calls.cpp
  src/real_function.cpp
  src/report.cpp
  src/settings.cpp
  src/workspaces.cpp)
ptxrt_configure(ptxrt_cublas)
ptxrt_limit_optimisation(ptxrt_cublas_model -O1)
target_link_libraries(ptxrt_cublas PRIVATE ptxrt_cublas_model ptxrt_driver_internal)
ptxrt_add_kernels(ptxrt_cublas NAMESPACE ptxrt::embedded COMPILER nvrtc OPTIONS -default-device
  SOURCES src/device/add_terms.cu ARCHITECTURES ${oldest}-virtual ASSEMBLE_FOR ${PTXRT_CUBIN_ARCHITECTURES}
  _TOOL_OPTIONS ${own_kernel_options})

set(versions ${CMAKE_CURRENT_SOURCE_DIR}/src/versions.map)
set_target_properties(ptxrt_cublas PROPERTIES LINK_DEPENDS ${versions})
target_link_options(ptxrt_cublas PRIVATE LINKER:--version-script=${versions})

# A preloaded library must not bring in an older libstdc++ than the program's own.
check_linker_flag(CXX -static-libstdc++ PTXRT_HAS_STATIC_LIBSTDCXX)
if(PTXRT_HAS_STATIC_LIBSTDCXX AND NOT PTXRT_SANITIZE)
  target_link_options(ptxrt_cublas PRIVATE -static-libstdc++)
endif()
if(PROJECT_IS_TOP_LEVEL)
  set_target_properties(ptxrt_cublas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
