ptxrt_layer(driver USES base support
  COLD_SOURCES
    result.cpp
    signature_check.cpp)
target_include_directories(ptxrt_driver_internal SYSTEM INTERFACE ${PTXRT_CUDA_HOME}/include)
