ptxrt_layer(toolchain USES base ptx support
  SOURCES
    cache/cache.cpp
    cache/dependencies.cpp
    cache/digest.cpp
    cache/entry.cpp
    cache/folder.cpp
    cache/store.cpp
    compile/load_options.cpp
    compile/variant.cpp
    image/compatibility.cpp
    image/container.cpp
    image/image.cpp
    image/selection.cpp
  COLD_SOURCES
    bind/header.cpp
    bind/source_signatures.cpp
    compile/code_digest.cpp
    compile/compile.cpp
    compile/compile_report.cpp
    compile/fallback.cpp
    compile/headers.cpp
    compile/include_lines.cpp
    compile/includes.cpp
    compile/keys.cpp
    compile/line_ends.cpp
    compile/link.cpp
    compile/link_inputs.cpp
    compile/machine_code.cpp
    compile/nvcc.cpp
    compile/nvjitlink.cpp
    compile/nvrtc.cpp
    compile/nvrtc_job.cpp
    compile/parameter_types.cpp
    compile/precompiled_headers.cpp
    compile/ptxas.cpp
    compile/recipe.cpp
    compile/register_cap.cpp
    compile/signal_keeper.cpp
    compile/target.cpp
    compile/tool.cpp
    compile/toolkit.cpp
    inspect/check.cpp
    inspect/containers.cpp
    inspect/html.cpp
    inspect/inspect.cpp
    inspect/listings.cpp
    inspect/nvdisasm.cpp
    inspect/occupancy.cpp
    inspect/side_by_side.cpp
    inspect/source_lines.cpp)
target_include_directories(ptxrt_toolchain_private SYSTEM INTERFACE
  ${CMAKE_CURRENT_BINARY_DIR}/generated ${PTXRT_CUDA_HOME}/include ${PTXRT_XXHASH_INCLUDE})
# Compilers are never looked for in a temporary folder, which another user could make again.
target_compile_definitions(ptxrt_toolchain_cold_objects PRIVATE
  PTXRT_BUILT_WITH_TOOLKIT="$<$<NOT:$<BOOL:${PTXRT_TOOLKIT_IS_TEMPORARY}>>:${PTXRT_CUDA_HOME}>")

# The one header of ours that sources compiled at run time may include.
set(record_writer ${CMAKE_CURRENT_SOURCE_DIR}/include/ptxrt/record_writer.hpp)
file(READ ${record_writer} text)
file(CONFIGURE OUTPUT generated/record_writer_text.hpp @ONLY
  CONTENT "constexpr const char* record_writer_text = R\"text(@text@)text\";\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${record_writer})

# The build tool links no layer above the toolchain, so kernels compile without waiting for those.
ptxrt_program(ptxrt-embed
  embed/deferred.cpp embed/images.cpp embed/main.cpp embed/request.cpp embed/tuning.cpp)
ptxrt_limit_optimisation(ptxrt-embed -O0)
ptxrt_speed_up_compile(ptxrt-embed)
ptxrt_add_layers(ptxrt-embed support toolchain)
target_include_directories(ptxrt-embed SYSTEM PRIVATE ${PTXRT_ZSTD_INCLUDE})
target_link_libraries(ptxrt-embed PRIVATE
  ptxrt_toolchain_internal ptxrt_ptx_internal ptxrt::ptx ${PTXRT_ZSTD_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS})
add_executable(ptxrt::embed ALIAS ptxrt-embed)
set_target_properties(ptxrt-embed PROPERTIES EXPORT_NAME embed)
