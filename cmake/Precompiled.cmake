# Makes g++ quicker on the targets of the first build.
#
# Each target starts with `-include standard_library.hpp`. That file is empty, but g++ finds a
# precompiled header beside it, and loads that instead. ccache, clang-tidy and other compilers read the
# empty file, so they need no settings, and still notice a missing #include. With CMake's own
# precompiled headers, ccache would cache nothing and clang-tidy would fail.
#
# A precompiled header loses the pragmas by which libstdc++ mutes three false warnings. They are
# turned off here instead, so a build with PTXRT_WERROR keeps them, and does without the header.

# Precompiles the headers at one optimisation level, into the folder precompiled<level>. g++ crashes
# on a header that was precompiled at another level.
function(ptxrt_precompile level)
  set(name ptxrt_precompiled${level})
  set(folder ${PROJECT_BINARY_DIR}/precompiled${level})
  if(TARGET ${name})
    return()
  endif()
  add_library(${name}_object OBJECT EXCLUDE_FROM_ALL
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompiled/standard_library.cpp)
  ptxrt_set_compile_rules(${name}_object)
  target_compile_options(${name}_object PRIVATE ${level} -xc++-header)
  set_target_properties(${name}_object PROPERTIES
    CXX_COMPILER_LAUNCHER "" EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
  file(CONFIGURE OUTPUT ${folder}/standard_library.hpp CONTENT "")
  add_custom_command(OUTPUT ${folder}/standard_library.hpp.gch
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_OBJECTS:${name}_object> ${folder}/standard_library.hpp.gch
    DEPENDS ${name}_object
    VERBATIM)
  add_custom_target(${name} DEPENDS ${folder}/standard_library.hpp.gch)
endfunction()

# Call this after ptxrt_limit_optimisation(), on a target with no other options for the optimiser.
function(ptxrt_speed_up_compile target)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR NOT CMAKE_BUILD_TYPE STREQUAL Release OR
     NOT PROJECT_IS_TOP_LEVEL OR PTXRT_SANITIZE OR PTXRT_WERROR)
    return()
  endif()
  get_property(level TARGET ${target} PROPERTY PTXRT_OPTIMISATION)
  ptxrt_precompile("${level}")
  add_dependencies(${target} ptxrt_precompiled${level})
  target_compile_options(${target} PRIVATE
    -I${PROJECT_BINARY_DIR}/precompiled${level} "SHELL:-include standard_library.hpp"
    # A program would get -fPIE, with which g++ ignores the header.
    -fPIC
    -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread
    # In KiB. By default g++ collects its garbage from 128 MiB on, many times in a unity build.
    --param=ggc-min-heapsize=524288)
  ptxrt_join_quick_build(${target})
endfunction()
