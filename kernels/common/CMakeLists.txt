ptxrt_layer(common USES base support
  COLD_SOURCES
    device_model.cpp
    matrix_layout.cpp
    selector.cpp
    variants.cpp
    workspace.cpp)

# The kernels see the runtime only through its public headers.
target_link_libraries(ptxrt_common_public INTERFACE ptxrt_select_public)
