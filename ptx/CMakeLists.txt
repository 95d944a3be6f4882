add_subdirectory(base)

ptxrt_layer(ptx USES base
  SOURCES
    annotate.cpp
    binary.cpp
    body.cpp
    compatibility.cpp
    compiler_log.cpp
    cubin.cpp
    declaration.cpp
    demangle.cpp
    hints.cpp
    lexer.cpp
    names.cpp
    outline.cpp
    signature.cpp
    text.cpp)

ptxrt_archive(ptx base ptx)
