# Helpers for the project's own sources. Their code is part of ptxrt_ptx; their headers are private.
add_library(ptxrt_support INTERFACE)
target_include_directories(ptxrt_support INTERFACE support)
target_include_directories(ptxrt_support SYSTEM INTERFACE ${PTXRT_FMT_INCLUDE})
# Without this, fmt's checks of its own invariants would refer to the fmt library.
target_compile_options(ptxrt_support INTERFACE "-DFMT_ASSERT(condition,message)=void()")

ptxrt_library(ptx
  src/annotate.cpp
  src/arch.cpp
  src/binary.cpp
  src/body.cpp
  src/compatibility.cpp
  src/compiler_log.cpp
  src/cubin.cpp
  src/declaration.cpp
  src/demangle.cpp
  src/diagnostic.cpp
  src/error.cpp
  src/hints.cpp
  src/lexer.cpp
  src/names.cpp
  src/outline.cpp
  src/signature.cpp
  src/text.cpp
  src/version.cpp
  support/activity.cpp
  support/files.cpp
  support/fork.cpp
  support/format.cpp
  support/strings.cpp)
set_source_files_properties(support/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(src/version.cpp PROPERTIES
  COMPILE_DEFINITIONS PTXRT_VERSION="${PROJECT_VERSION}")
