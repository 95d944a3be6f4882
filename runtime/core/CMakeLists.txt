# Each folder of src/ uses only those before it: device, context, profile, launch, memory, load.
ptxrt_layer(core USES base ptx support driver toolchain emulator
  SOURCES
    context/address_map.cpp
    context/captures.cpp
    context/context.cpp
    context/context_state.cpp
    context/deferred_releases.cpp
    context/fault_log.cpp
    context/stream.cpp
    device/device.cpp
    device/installed_driver.cpp
    device/launch_limits.cpp
    launch/argument_check.cpp
    launch/argument_list.cpp
    launch/function.cpp
    launch/graph.cpp
    launch/launcher.cpp
    launch/shape_check.cpp
    launch/submission.cpp
    load/bundle.cpp
    load/cached_jit.cpp
    load/driver_options.cpp
    load/from_source.cpp
    load/jit.cpp
    load/load.cpp
    load/module.cpp
    memory/allocation.cpp
    memory/buffer.cpp
    memory/copy_2d.cpp
    memory/tensor_map.cpp
  COLD_SOURCES
    device/device_target.cpp
    load/inspect_module.cpp
    load/report.cpp
    profile/profiler.cpp
    profile/recorder.cpp
    profile/trace.cpp)
target_include_directories(ptxrt_core_private SYSTEM INTERFACE
  ${PTXRT_JSON_INCLUDE} ${PTXRT_ZSTD_INCLUDE})
