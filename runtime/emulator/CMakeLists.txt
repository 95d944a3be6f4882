ptxrt_layer(emulator USES base ptx support driver
  SOURCES
    address_translator.cpp
    api/arrays.cpp
    api/capture.cpp
    api/context.cpp
    api/copies.cpp
    api/device.cpp
    api/graphs.cpp
    api/host_functions.cpp
    api/kernel_launch.cpp
    api/managed.cpp
    api/memory.cpp
    api/modules.cpp
    api/peers.cpp
    api/streams.cpp
    api/table.cpp
    api/tensor_maps.cpp
    async_copies.cpp
    block.cpp
    bulk_stores.cpp
    cluster.cpp
    decoder.cpp
    device_config.cpp
    global_memory.cpp
    grid.cpp
    left_out.cpp
    linker.cpp
    mbarriers.cpp
    module.cpp
    path_scheduler.cpp
    sampler.cpp
    sanitizer/findings.cpp
    sanitizer/host_guard.cpp
    sanitizer/ordering.cpp
    sanitizer/register_shadow.cpp
    sanitizer/sanitizer.cpp
    sanitizer/shadow_page.cpp
    sanitizer/stream_check.cpp
    scopes.cpp
    shared_layout.cpp
    shared_memory.cpp
    special_registers.cpp
    system_calls.cpp
    tensor_box.cpp
    tensor_map.cpp
    warp.cpp
    warp_calls.cpp)

# A new file in src/instructions/ is compiled, and its opcodes are decoded, with no other edit.
file(GLOB instructions RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/src CONFIGURE_DEPENDS
  src/instructions/*.cpp)
list(TRANSFORM instructions REPLACE "instructions/(.*)\\.cpp" "PTXRT_INSTRUCTION_FILE(\\1)"
  OUTPUT_VARIABLE lines)
list(JOIN lines "\n" lines)
file(CONFIGURE OUTPUT generated/instruction_files.inc @ONLY
  CONTENT "@lines@\n#undef PTXRT_INSTRUCTION_FILE\n")
target_include_directories(ptxrt_emulator_private INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)

ptxrt_layer_unit(emulator instructions ${instructions}
  arithmetic/approximate.cpp
  arithmetic/arithmetic.cpp
  arithmetic/atomic_update.cpp
  arithmetic/bits.cpp
  arithmetic/carry.cpp
  arithmetic/comparison.cpp
  arithmetic/conversion.cpp
  arithmetic/floating.cpp
  arithmetic/formats.cpp
  arithmetic/half.cpp
  arithmetic/integer.cpp
  arithmetic/packed.cpp
  arithmetic/video.cpp
  matrix/fragments.cpp
  matrix/tensor_core.cpp)

# A quick build for a GPU skips every source but left_out.cpp, which then takes the emulator's place.
set_target_properties(ptxrt_emulator_objects ptxrt_emulator_instructions PROPERTIES
  PTXRT_IN_QUICK_BUILD left_out
  UNITY_BUILD_CODE_BEFORE_INCLUDE "#ifndef PTXRT_LEFT_OUT"
  UNITY_BUILD_CODE_AFTER_INCLUDE "#endif")
set_property(SOURCE src/left_out.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# Most of the tests' time is spent in the emulator, so even a sanitised build optimises it a little.
if(PTXRT_SANITIZE MATCHES address)
  target_compile_options(ptxrt_emulator_private INTERFACE -Og)
endif()

add_subdirectory(stand_ins)
