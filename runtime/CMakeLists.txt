ptxrt_library(runtime
  src/argument_check.cpp
  src/argument_list.cpp
  src/buffer.cpp
  src/bundle.cpp
  src/context.cpp
  src/context_state.cpp
  src/device.cpp
  src/device_limits.cpp
  src/function.cpp
  src/image.cpp
  src/jit.cpp
  src/load.cpp
  src/load_options.cpp
  src/log.cpp
  src/module.cpp
  src/obstacles.cpp
  src/occupancy.cpp
  src/report.cpp
  src/shape_check.cpp
  src/stream.cpp
  src/bind/header.cpp
  src/bind/source_signatures.cpp
  src/compile/compile.cpp
  src/compile/headers.cpp
  src/compile/link.cpp
  src/compile/nvjitlink.cpp
  src/compile/nvrtc.cpp
  src/compile/ptxas.cpp
  src/compile/target.cpp
  src/compile/toolkit.cpp
  src/driver/result.cpp
  src/driver/table.cpp
  src/emulator/decoder.cpp
  src/emulator/grid.cpp
  src/emulator/machine.cpp
  src/emulator/memory.cpp
  src/emulator/module.cpp
  src/emulator/scopes.cpp
  src/emulator/table.cpp
  src/emulator/warp.cpp
  src/emulator/instructions/bits.cpp
  src/emulator/instructions/collective.cpp
  src/emulator/instructions/comparison.cpp
  src/emulator/instructions/control.cpp
  src/emulator/instructions/conversion.cpp
  src/emulator/instructions/floating.cpp
  src/emulator/instructions/integer.cpp
  src/emulator/instructions/memory.cpp
  src/inspect/check.cpp
  src/inspect/html.cpp
  src/inspect/inspect.cpp)

# The runtime's insides, for itself and for the tests that put a driver of their own under it.
add_library(ptxrt_internals INTERFACE)
target_include_directories(ptxrt_internals INTERFACE src)
target_include_directories(ptxrt_internals SYSTEM INTERFACE ${PTXRT_CUDA_HOME}/include)

target_link_libraries(ptxrt_runtime
  PUBLIC ptxrt::ptx
  PRIVATE $<BUILD_INTERFACE:ptxrt_internals> Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(src/compile/toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS PTXRT_BUILT_WITH_TOOLKIT="${PTXRT_CUDA_HOME}")

target_include_directories(ptxrt_runtime SYSTEM PRIVATE ${PTXRT_SPDLOG_INCLUDE})
set_source_files_properties(src/log.cpp PROPERTIES COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL)

ptxrt_program(ptxrt-embed embed/main.cpp embed/request.cpp)
target_link_libraries(ptxrt-embed PRIVATE ptxrt::runtime)
add_executable(ptxrt::embed ALIAS ptxrt-embed)
set_target_properties(ptxrt-embed PROPERTIES EXPORT_NAME embed)
