# The stand-ins for libcuda and libcudart, which `ptxrt emulate` puts before NVIDIA's.
set(headers ${PTXRT_CUDA_HOME}/include)
if(NOT (PTXRT_BUILD_APPS OR PTXRT_BUILD_TESTS) OR NOT EXISTS ${headers}/crt/host_defines.h)
  return()
endif()

# Writes `file`, with a line for each different match of `pattern` in some of the toolkit's headers.
function(ptxrt_list_from_headers file pattern line)
  file(GLOB sources ${ARGN})
  set(lines)
  foreach(source IN LISTS sources)
    file(READ ${source} text)
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "${line}")
    list(APPEND lines ${matches})
  endforeach()
  list(REMOVE_DUPLICATES lines)
  list(JOIN lines "\n" lines)
  file(CONFIGURE OUTPUT generated/${file} @ONLY CONTENT "@lines@\n")
endfunction()

set(word "[A-Za-z0-9_]+")
ptxrt_list_from_headers(driver_symbols.inc "(CUDAAPI +|_PT[DS][SZ]\\(| )(cu[A-Z]${word})( *\\(|\\)|\n)"
  "PTXRT_SYMBOL(\\2)" ${headers}/cuda.h ${headers}/cuda*GL.h libcuda/other_calls.txt)
ptxrt_list_from_headers(driver_releases.inc "PFN_(cu${word})_v([0-9]+)\\)" "PTXRT_RELEASE(\\1, \\2)"
  ${headers}/cuda*Typedefs.h)
ptxrt_list_from_headers(driver_errors.inc "(CUDA_SUCCESS|CUDA_ERROR_${word}) += +([0-9]+)"
  "{\\2, \"\\1\"}," ${headers}/cuda.h)
# Version 12 has many of the runtime's calls under a second name, which version 13's headers lack.
ptxrt_list_from_headers(runtime_symbols.inc "CUDARTAPI +(cuda[A-Z][A-Za-z0-9]+) *\\("
  "PTXRT_SYMBOL(\\1) PTXRT_SYMBOL(\\1_v2)"
  ${headers}/cuda_runtime_api.h ${headers}/cuda_*_interop.h libcudart/dropped_calls.txt)
ptxrt_list_from_headers(runtime_errors.inc "(cudaSuccess|cudaError${word}) += +([0-9]+)"
  "{\\2, \"\\1\"}," ${headers}/driver_types.h)

function(ptxrt_stand_in_code target)
  ptxrt_set_compile_rules(${target})
  ptxrt_limit_optimisation(${target} -O0)  # The time goes into the emulator.
  target_include_directories(${target} PRIVATE . ${CMAKE_CURRENT_BINARY_DIR}/generated)
  target_link_libraries(${target} PRIVATE ptxrt_driver_internal)
endfunction()

# ptxrt_stand_in(<target> <soname> <symbol version, or ""> <source>...)
function(ptxrt_stand_in target soname version)
  add_library(${target} SHARED ${ARGN})
  ptxrt_stand_in_code(${target})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${soname}.map)
  file(CONFIGURE OUTPUT ${script} @ONLY
    CONTENT "@version@ { global: cu*; __cuda*; ptxrt_stand_in_*; local: *; };\n")
  # A stand-in's own calls must not go to another library of the same name.
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${soname} SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:ptxrt>/stand-ins
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  add_dependencies(ptxrt_stand_ins ${target})
  set_property(TARGET ptxrt_stand_ins APPEND PROPERTY PTXRT_LIBRARIES ${target})
endfunction()

# The weak symbols must be in an object file of their own.
foreach(api driver runtime)
  add_library(ptxrt_${api}_not_provided OBJECT common/not_provided.cpp common/messages.cpp)
  ptxrt_stand_in_code(ptxrt_${api}_not_provided)
  target_compile_definitions(ptxrt_${api}_not_provided PRIVATE PTXRT_SYMBOLS="${api}_symbols.inc")
endforeach()

add_custom_target(ptxrt_stand_ins)

ptxrt_stand_in(ptxrt_libcuda libcuda.so.1 ""
  libcuda/contexts.cpp
  libcuda/copies.cpp
  libcuda/export_tables.cpp
  libcuda/exports.cpp
  libcuda/functions.cpp
  libcuda/graph_nodes.cpp
  libcuda/graphs.cpp
  libcuda/images.cpp
  libcuda/libraries.cpp
  libcuda/memory.cpp
  libcuda/modules.cpp
  libcuda/pools.cpp
  libcuda/references.cpp
  libcuda/signature_check.cpp
  libcuda/start_up.cpp
  libcuda/streams.cpp
  libcuda/user_objects.cpp
  libcuda/virtual_memory.cpp)
target_link_libraries(ptxrt_libcuda PRIVATE
  ptxrt_driver_not_provided ptxrt_emulator_private ptxrt::runtime)
# Some programs open the driver by this name.
add_custom_command(TARGET ptxrt_libcuda POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 $<TARGET_FILE_DIR:ptxrt_libcuda>/libcuda.so)

add_library(ptxrt_cudart_bodies OBJECT
  libcudart/copies.cpp
  libcudart/devices.cpp
  libcudart/errors.cpp
  libcudart/graphs.cpp
  libcudart/kernels.cpp
  libcudart/memory.cpp
  libcudart/registry.cpp
  libcudart/textures.cpp)
ptxrt_stand_in_code(ptxrt_cudart_bodies)

add_library(ptxrt_cudart_check OBJECT libcudart/signature_check.cpp)
ptxrt_stand_in_code(ptxrt_cudart_check)

foreach(major 12 13)
  ptxrt_stand_in(ptxrt_libcudart_${major} libcudart.so.${major} libcudart.so.${major}
    libcudart/device_properties.cpp libcudart/exports.cpp)
  target_compile_definitions(ptxrt_libcudart_${major} PRIVATE PTXRT_CUDART_MAJOR=${major})
  target_link_libraries(ptxrt_libcudart_${major} PRIVATE
    ptxrt_cudart_bodies ptxrt_cudart_check ptxrt_runtime_not_provided ptxrt_libcuda)
endforeach()
