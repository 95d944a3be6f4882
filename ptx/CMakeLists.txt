add_subdirectory(base)

ptxrt_layer(ptx USES base
  SOURCES
    annotate.cpp
    binary.cpp
    body.cpp
    compatibility.cpp
    compiler_log.cpp
    constant_expression.cpp
    container/compression.cpp
    container/fatbin.cpp
    container/host_file.cpp
    cubin.cpp
    declaration.cpp
    demangle.cpp
    hints.cpp
    lexer.cpp
    names.cpp
    outline.cpp
    signature.cpp
    text.cpp)
set_property(TARGET ptxrt_ptx_objects PROPERTY PTXRT_IN_QUICK_BUILD light)
target_include_directories(ptxrt_ptx_private SYSTEM INTERFACE
  ${PTXRT_LZ4_INCLUDE} ${PTXRT_ZSTD_INCLUDE})

ptxrt_archive(ptx base ptx)
ptxrt_absorb(ptxrt_ptx ${PTXRT_LZ4_ARCHIVE} LZ4_decompress_safe)
ptxrt_absorb(ptxrt_ptx ${PTXRT_ZSTD_ARCHIVE} ZSTD_decompress)
