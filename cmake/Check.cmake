# ptxrt_add_check() and ptxrt_add_diff() add `ptxrt check` and `ptxrt diff` as CTest tests.
# docs/ci.md lists their arguments.

# The functions keep these rules whatever version their caller asks for.
cmake_policy(VERSION 3.25)

# Adds a test that runs the ptxrt command in the current source folder.
function(_ptxrt_add_test name)
  if(NOT TARGET ptxrt::command)
    message(FATAL_ERROR "the test ${name} needs the ptxrt command: build ptxrt with PTXRT_BUILD_APPS=ON")
  endif()
  add_test(NAME ${name} COMMAND ptxrt::command ${ARGN}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
endfunction()

function(ptxrt_add_check name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;TARGETS;ARCHITECTURES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT (arg_FILES OR arg_TARGETS))
    message(FATAL_ERROR "usage: ptxrt_add_check(<name> [FILES a.cu ...] [TARGETS <target>...] "
      "[ARCHITECTURES 80 90 ...] [OPTIONS --no-spills ...])")
  endif()
  foreach(target IN LISTS arg_TARGETS)
    _ptxrt_files_of(files ${target})
    list(APPEND arg_FILES "${files}")
  endforeach()
  # So that CMAKE_CUDA_ARCHITECTURES can be passed as it is.
  list(TRANSFORM arg_ARCHITECTURES REPLACE "-(real|virtual)$" "")
  list(TRANSFORM arg_ARCHITECTURES PREPEND --arch=)
  _ptxrt_add_test(${name} check ${arg_FILES} ${arg_ARCHITECTURES} ${arg_OPTIONS})
endfunction()

function(ptxrt_add_diff name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BASELINE;FILE;TARGET" "OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_BASELINE OR (arg_FILE AND arg_TARGET)
      OR NOT (arg_FILE OR arg_TARGET))
    message(FATAL_ERROR "usage: ptxrt_add_diff(<name> BASELINE old.json "
      "(FILE a.cu | TARGET <target>) [OPTIONS --block 256 ...])")
  endif()
  if(arg_TARGET)
    _ptxrt_files_of(arg_FILE ${arg_TARGET})
  endif()
  _ptxrt_add_test(${name} diff "${arg_BASELINE}" "${arg_FILE}" ${arg_OPTIONS})
endfunction()
