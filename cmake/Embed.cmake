# ptxrt_add_kernels(<target> SOURCES a.cu b.ptx ...) compiles kernels at build time and embeds them.
# For a.cu the target can then include "a_kernels.hpp". docs/shipping.md lists the other arguments.

# The functions keep these rules whatever version their caller asks for.
cmake_policy(VERSION 3.25)

# Sets `result` to a generator expression for the files that a target builds.
function(_ptxrt_files_of result target)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "there is no target ${target}; define it before giving it to ptxrt")
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL OBJECT_LIBRARY)
    set(${result} "$<TARGET_OBJECTS:${target}>" PARENT_SCOPE)
  else()
    set(${result} "$<TARGET_FILE:${target}>" PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the class for a stem, as binding_class_name() does: ABKernels for a_b. `letters`
# matches a word.
function(_ptxrt_class_name result stem letters)
  string(REGEX MATCHALL "${letters}" words "${stem}")
  set(class "")
  foreach(word IN LISTS words)
    string(SUBSTRING "${word}" 0 1 initial)
    string(SUBSTRING "${word}" 1 -1 rest)
    string(TOUPPER "${initial}" initial)
    string(APPEND class "${initial}${rest}")
  endforeach()
  string(REGEX REPLACE "^([0-9].*)" "K\\1" class "${class}")
  set(${result} "${class}Kernels" PARENT_SCOPE)
endfunction()

# Sets `class` to a name that no earlier source of the target has in this namespace. A name keeps its
# letters beyond ASCII only where it would clash without them.
function(_ptxrt_claim_class target name_space stem)
  get_property(taken TARGET ${target} PROPERTY PTXRT_CLASSES)
  _ptxrt_class_name(class "${stem}" "[A-Za-z0-9]+")
  if("${name_space}::${class}" IN_LIST taken)
    _ptxrt_class_name(class "${stem}" "[^ -/:-@[-`{-~]+")
  endif()
  if("${name_space}::${class}" IN_LIST taken)
    message(FATAL_ERROR "two sources of ${target} would both get the class ${class}; "
      "rename '${stem}', or give it another NAMESPACE")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY PTXRT_CLASSES "${name_space}::${class}")
  set(class "${class}" PARENT_SCOPE)
endfunction()

# Sets `result` to the arguments that tell ptxrt::embed of a file of tuning results and its winners.
function(_ptxrt_tuning_options result file)
  if(NOT EXISTS "${file}")
    message(FATAL_ERROR "TUNING names ${file}, which does not exist")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" json)
  string(JSON format ERROR_VARIABLE problem GET "${json}" format)
  if(NOT problem)
    string(JSON count ERROR_VARIABLE problem LENGTH "${json}" winners)
  endif()
  if(problem OR NOT format STREQUAL "ptxrt tuning")
    message(FATAL_ERROR "${file} does not hold tuning results, as `ptxrt tune -o` writes them")
  endif()

  set(options "--tuning=${file}")
  set(index 0)
  while(index LESS count)
    string(JSON winner GET "${json}" winners ${index})
    string(JSON digest ERROR_VARIABLE has_no_digest GET "${winner}" code_digest)
    if(has_no_digest)
      set(digest "")
    endif()
    list(APPEND options "--winner=${digest}")
    string(JSON variant GET "${winner}" variant)
    string(JSON left LENGTH "${variant}")
    while(left GREATER 0)
      math(EXPR left "${left} - 1")
      string(JSON name MEMBER "${variant}" ${left})
      string(JSON value GET "${variant}" "${name}")
      list(APPEND options "--winner-value=${name}=${value}")
    endwhile()
    math(EXPR index "${index} + 1")
  endwhile()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# Embeds `files` as <stem>_kernels.hpp. `options` are the other arguments of ptxrt::embed.
function(_ptxrt_embed target stem files depends)
  get_property(stems TARGET ${target} PROPERTY PTXRT_STEMS)
  if(stem IN_LIST stems)
    message(FATAL_ERROR "two sources of ${target} would both get the header ${stem}_kernels.hpp")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY PTXRT_STEMS "${stem}")
  _ptxrt_claim_class(${target} "${arg_NAMESPACE}" "${stem}")

  set(output "${generated}/${stem}_kernels")
  add_custom_command(OUTPUT "${output}.hpp" "${output}.cpp"
    COMMAND ${CMAKE_COMMAND} -E env "PTXRT_CUDA_HOME=${PTXRT_CUDA_HOME}"
      $<TARGET_FILE:ptxrt::embed> "--source=${files}" "--header=${output}.hpp" "--stem=${stem}"
      "--class=${class}" "--namespace=${arg_NAMESPACE}" "--base=${CMAKE_CURRENT_SOURCE_DIR}"
      "--include=${arg_INCLUDE_DIRECTORIES}" ${options}
    DEPENDS "${files}" ${depends} ${arg_TUNING} ptxrt::embed
    DEPFILE "${output}.d"
    COMMENT "Embedding the kernels of ${stem}"
    VERBATIM)
  # With a target of its own, the command does not wait for the libraries that `target` links.
  string(MAKE_C_IDENTIFIER "${stem}" identifier)
  if(TARGET ${target}_embed_${identifier})
    list(LENGTH stems serial)
    string(APPEND identifier _${serial})
  endif()
  add_custom_target(${target}_embed_${identifier} DEPENDS "${output}.hpp" "${output}.cpp")
  add_dependencies(${target} ${target}_embed_${identifier})
  target_sources(${target} PRIVATE "${output}.hpp" "${output}.cpp")
  set_source_files_properties("${output}.cpp" TARGET_DIRECTORY ${target}
    PROPERTIES COMPILE_OPTIONS -w)
endfunction()

# _TOOL_OPTIONS, for ptxrt::embed, and _DEPENDS are internal to ptxrt's own build.
function(ptxrt_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "RELOCATABLE;COMPRESS;WINNERS_ONLY" "NAMESPACE;COMPILER;TUNING"
    "SOURCES;TARGETS;ARCHITECTURES;ASSEMBLE_FOR;DEFINES;VARIANTS;INCLUDE_DIRECTORIES;NAMES;OPTIONS;NVCC_OPTIONS;_TOOL_OPTIONS;_DEPENDS")
  if(arg_UNPARSED_ARGUMENTS OR NOT (arg_SOURCES OR arg_TARGETS))
    message(FATAL_ERROR "usage: ptxrt_add_kernels(<target> SOURCES a.cu b.ptx ... | TARGETS <target>...)")
  endif()
  list(TRANSFORM arg_ARCHITECTURES PREPEND --arch=)
  list(TRANSFORM arg_ASSEMBLE_FOR PREPEND --assemble-for=)
  list(TRANSFORM arg_COMPILER PREPEND --compiler=)
  list(TRANSFORM arg_DEFINES PREPEND --define=)
  list(TRANSFORM arg_VARIANTS PREPEND --variant=)
  list(TRANSFORM arg_NAMES PREPEND --name=)
  list(TRANSFORM arg_OPTIONS PREPEND --flag=)
  list(TRANSFORM arg_NVCC_OPTIONS PREPEND --nvcc-flag=)
  set(options ${arg_ARCHITECTURES} ${arg_ASSEMBLE_FOR} ${arg_COMPILER} ${arg_DEFINES} ${arg_VARIANTS}
    ${arg_NAMES} ${arg_OPTIONS} ${arg_NVCC_OPTIONS} ${arg__TOOL_OPTIONS})
  if(arg_RELOCATABLE)
    list(APPEND options --relocatable)
  endif()
  if(arg_COMPRESS)
    list(APPEND options --compress)
  endif()
  if(arg_TUNING)
    cmake_path(ABSOLUTE_PATH arg_TUNING NORMALIZE)
    _ptxrt_tuning_options(tuning_options "${arg_TUNING}")
    list(APPEND options ${tuning_options})
  endif()
  if(arg_WINNERS_ONLY)
    list(APPEND options --winners-only)
  endif()

  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
  file(MAKE_DIRECTORY "${generated}")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM LAST_ONLY stem)
    # A stem that an earlier source has gets its folder's name in front: b_k for b/k.cu.
    get_property(stems TARGET ${target} PROPERTY PTXRT_STEMS)
    cmake_path(GET source PARENT_PATH folder)
    while(stem IN_LIST stems AND NOT folder STREQUAL "/")
      cmake_path(GET folder FILENAME folder_name)
      cmake_path(GET folder PARENT_PATH folder)
      string(PREPEND stem "${folder_name}_")
    endwhile()
    _ptxrt_embed(${target} "${stem}" "${source}" "${arg__DEPENDS}")
  endforeach()
  foreach(built IN LISTS arg_TARGETS)
    _ptxrt_files_of(files ${built})
    string(REPLACE "::" "_" stem ${built})
    _ptxrt_embed(${target} "${stem}" "${files}" ${built})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE "${generated}")
endfunction()
