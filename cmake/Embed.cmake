# ptxrt_add_kernels(<target> SOURCES a.cu b.ptx ...) compiles kernels at build time and embeds them.
# For a.cu the target can then include "a_kernels.hpp". docs/shipping.md lists the other arguments.

# The function keeps these rules whatever version its caller asks for.
cmake_policy(VERSION 3.25)

function(ptxrt_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "RELOCATABLE;COMPRESS" "NAMESPACE"
    "SOURCES;ARCHITECTURES;ASSEMBLE_FOR;DEFINES;VARIANTS;INCLUDE_DIRECTORIES;NAMES;OPTIONS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: ptxrt_add_kernels(<target> SOURCES a.cu b.ptx ...)")
  endif()
  list(TRANSFORM arg_ARCHITECTURES PREPEND --arch=)
  list(TRANSFORM arg_ASSEMBLE_FOR PREPEND --assemble-for=)
  list(TRANSFORM arg_DEFINES PREPEND --define=)
  list(TRANSFORM arg_VARIANTS PREPEND --variant=)
  list(TRANSFORM arg_NAMES PREPEND --name=)
  list(TRANSFORM arg_OPTIONS PREPEND --flag=)
  if(arg_RELOCATABLE)
    list(APPEND arg_OPTIONS --relocatable)
  endif()
  if(arg_COMPRESS)
    list(APPEND arg_OPTIONS --compress)
  endif()
  set(includes "")
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder)
    list(APPEND includes "--include=${folder}")
  endforeach()

  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
  file(MAKE_DIRECTORY "${generated}")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM LAST_ONLY stem)
    set(output "${generated}/${stem}_kernels")
    add_custom_command(OUTPUT "${output}.hpp" "${output}.cpp"
      COMMAND ${CMAKE_COMMAND} -E env "PTXRT_CUDA_HOME=${PTXRT_CUDA_HOME}"
        $<TARGET_FILE:ptxrt::embed> "--source=${source}" "--header=${output}.hpp"
        "--namespace=${arg_NAMESPACE}" ${arg_ARCHITECTURES} ${arg_ASSEMBLE_FOR} ${arg_DEFINES}
        ${arg_VARIANTS} ${arg_NAMES} ${arg_OPTIONS} ${includes}
      DEPENDS "${source}" ptxrt::embed
      DEPFILE "${output}.d"
      COMMENT "Embedding the kernels of ${stem}"
      VERBATIM)
    # With a target of its own, the command does not wait for the libraries that `target` links.
    string(MAKE_C_IDENTIFIER "${stem}" identifier)
    add_custom_target(${target}_embed_${identifier} DEPENDS "${output}.hpp" "${output}.cpp")
    add_dependencies(${target} ${target}_embed_${identifier})
    target_sources(${target} PRIVATE "${output}.hpp" "${output}.cpp")
    set_source_files_properties("${output}.cpp" TARGET_DIRECTORY ${target}
      PROPERTIES COMPILE_OPTIONS -w)
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE "${generated}")
endfunction()
