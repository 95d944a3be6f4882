# What every layer needs: errors, versions, architectures, and helpers for text. It is kept apart
# from the readers in ptx/ so that the runtime's lowest layers need not depend on those.
ptxrt_layer(base
  SOURCES
    arch.cpp
    device_limits.cpp
    diagnostic.cpp
    error.cpp
    format.cpp
    markup.cpp
    strings.cpp
    version.cpp)
target_compile_definitions(ptxrt_base_private INTERFACE
  FMT_HEADER_ONLY=1 PTXRT_VERSION="${PROJECT_VERSION}")
target_include_directories(ptxrt_base_internal SYSTEM INTERFACE ${PTXRT_FMT_INCLUDE})
# Without this, fmt's checks of its own invariants would refer to the fmt library.
target_compile_options(ptxrt_base_internal INTERFACE "-DFMT_ASSERT(condition,message)=void()")
