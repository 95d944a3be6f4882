ptxrt_layer(support USES base
  COLD_SOURCES
    activity.cpp
    file_lock.cpp
    files.cpp
    fork.cpp
    log.cpp
    memory_file.cpp
    parallel.cpp
    process.cpp
    random_access_file.cpp)
target_include_directories(ptxrt_support_private SYSTEM INTERFACE ${PTXRT_SPDLOG_INCLUDE})
target_compile_definitions(ptxrt_support_private INTERFACE FMT_HEADER_ONLY=1 SPDLOG_FMT_EXTERNAL)
