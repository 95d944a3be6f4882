# What loads and launches go through.
ptxrt_library(runtime
  src/context.cpp
  src/context_state.cpp
  src/device.cpp
  src/device_limits.cpp
  src/stream.cpp
  src/cache/cache.cpp
  src/cache/dependencies.cpp
  src/cache/digest.cpp
  src/cache/entry.cpp
  src/cache/file_lock.cpp
  src/cache/folder.cpp
  src/cache/store.cpp
  src/driver/result.cpp
  src/driver/table.cpp
  src/launch/argument_check.cpp
  src/launch/argument_list.cpp
  src/launch/captures.cpp
  src/launch/fault_log.cpp
  src/launch/function.cpp
  src/launch/graph.cpp
  src/launch/launcher.cpp
  src/launch/shape_check.cpp
  src/launch/submission.cpp
  src/load/bundle.cpp
  src/load/cached_jit.cpp
  src/load/from_source.cpp
  src/load/image.cpp
  src/load/jit.cpp
  src/load/load.cpp
  src/load/load_options.cpp
  src/load/module.cpp
  src/load/obstacles.cpp
  src/load/register_cap.cpp
  src/load/report.cpp
  src/memory/address_map.cpp
  src/memory/allocation.cpp
  src/memory/buffer.cpp
  src/memory/copy_2d.cpp
  src/memory/deferred_releases.cpp
  src/memory/tensor_map.cpp
  src/select/family.cpp
  src/select/variant.cpp)

# What waits on compilers, devices and files far longer than it computes.
ptxrt_part(ptxrt_runtime ptxrt_runtime_tools
  src/log.cpp
  src/bind/header.cpp
  src/bind/source_signatures.cpp
  src/compile/compile.cpp
  src/compile/headers.cpp
  src/compile/include_lines.cpp
  src/compile/includes.cpp
  src/compile/line_ends.cpp
  src/compile/link.cpp
  src/compile/memory_file.cpp
  src/compile/nvjitlink.cpp
  src/compile/nvrtc.cpp
  src/compile/precompiled_headers.cpp
  src/compile/process.cpp
  src/compile/ptxas.cpp
  src/compile/target.cpp
  src/compile/tool.cpp
  src/compile/toolkit.cpp
  src/inspect/check.cpp
  src/inspect/html.cpp
  src/inspect/inspect.cpp
  src/inspect/occupancy.cpp
  src/profile/profiler.cpp
  src/profile/recorder.cpp
  src/profile/trace.cpp
  src/select/choice.cpp
  src/select/members.cpp
  src/select/output_check.cpp
  src/select/tune_report.cpp
  src/select/tuner.cpp
  src/select/tuning_results.cpp)
ptxrt_limit_optimisation(ptxrt_runtime_tools -O1)

ptxrt_part(ptxrt_runtime ptxrt_emulator
  src/emulator/async_copies.cpp
  src/emulator/block.cpp
  src/emulator/decoder.cpp
  src/emulator/grid.cpp
  src/emulator/linker.cpp
  src/emulator/machine.cpp
  src/emulator/memory.cpp
  src/emulator/memory_calls.cpp
  src/emulator/module.cpp
  src/emulator/paths.cpp
  src/emulator/race_check.cpp
  src/emulator/reach.cpp
  src/emulator/sanitizer.cpp
  src/emulator/scopes.cpp
  src/emulator/shared_memory.cpp
  src/emulator/special_registers.cpp
  src/emulator/stream_calls.cpp
  src/emulator/system_calls.cpp
  src/emulator/table.cpp
  src/emulator/warp.cpp
  src/emulator/warp_calls.cpp)

ptxrt_part(ptxrt_runtime ptxrt_emulator_instructions
  src/emulator/arithmetic/approximate.cpp
  src/emulator/arithmetic/arithmetic.cpp
  src/emulator/arithmetic/bits.cpp
  src/emulator/arithmetic/carry.cpp
  src/emulator/arithmetic/comparison.cpp
  src/emulator/arithmetic/conversion.cpp
  src/emulator/arithmetic/floating.cpp
  src/emulator/arithmetic/formats.cpp
  src/emulator/arithmetic/half.cpp
  src/emulator/arithmetic/integer.cpp
  src/emulator/arithmetic/video.cpp
  src/emulator/instructions/asynchronous.cpp
  src/emulator/instructions/atomics.cpp
  src/emulator/instructions/barriers.cpp
  src/emulator/instructions/collective.cpp
  src/emulator/instructions/control.cpp
  src/emulator/instructions/memory.cpp
  src/emulator/instructions/moves.cpp)

# The one header of ours that sources compiled at run time may include.
set(record_writer ${CMAKE_CURRENT_SOURCE_DIR}/include/ptxrt/record_writer.hpp)
file(READ ${record_writer} text)
file(CONFIGURE OUTPUT generated/record_writer_text.hpp @ONLY
  CONTENT "constexpr const char* record_writer_text = R\"text(@text@)text\";\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${record_writer})

# The runtime's insides, for itself and for the tests that put a driver of their own under it.
add_library(ptxrt_internals INTERFACE)
target_include_directories(ptxrt_internals INTERFACE src)
target_include_directories(ptxrt_internals SYSTEM INTERFACE ${PTXRT_CUDA_HOME}/include)

target_link_libraries(ptxrt_runtime
  PUBLIC ptxrt::ptx
  PRIVATE $<BUILD_INTERFACE:ptxrt_internals> Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(src/compile/toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS PTXRT_BUILT_WITH_TOOLKIT="${PTXRT_CUDA_HOME}")

target_include_directories(ptxrt_runtime SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
  ${PTXRT_JSON_INCLUDE} ${PTXRT_SPDLOG_INCLUDE} ${PTXRT_XXHASH_INCLUDE} ${PTXRT_ZSTD_INCLUDE})
ptxrt_absorb(ptxrt_runtime ${PTXRT_ZSTD_ARCHIVE} ZSTD_decompress)
set_source_files_properties(src/log.cpp PROPERTIES COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL)

ptxrt_program(ptxrt-embed embed/images.cpp embed/main.cpp embed/request.cpp)
ptxrt_limit_optimisation(ptxrt-embed -O0)
target_include_directories(ptxrt-embed SYSTEM PRIVATE ${PTXRT_ZSTD_INCLUDE})
target_link_libraries(ptxrt-embed PRIVATE ptxrt::runtime ${PTXRT_ZSTD_ARCHIVE})
add_executable(ptxrt::embed ALIAS ptxrt-embed)
set_target_properties(ptxrt-embed PROPERTIES EXPORT_NAME embed)
