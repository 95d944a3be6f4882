# How the project's own targets are built.

# The language, warnings and unity build of every target.
function(ptxrt_set_compile_rules target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    $<$<BOOL:${PTXRT_WERROR}>:-Werror>
    # g++ 12 sees overlaps in plain std::string concatenation (GCC bug 105651).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # From version 19, clang objects to the inside of libstdc++ 12's std::stable_sort.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
    # The emulator and the CPU references must round exactly as they are written.
    -ffp-contract=off)
  if(PTXRT_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${PTXRT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${PTXRT_SANITIZE})
  endif()

  # Most of a small file's compile time goes on the headers that all files share. So a target's
  # sources are compiled as one, and their private names must differ.
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP all)
endfunction()

# For targets that are not layers, which may all include "support/*.hpp".
function(ptxrt_configure target)
  ptxrt_set_compile_rules(${target})
  target_link_libraries(${target} PRIVATE
    $<BUILD_INTERFACE:ptxrt_base_internal> $<BUILD_INTERFACE:ptxrt_support_internal>)
endfunction()

# Builds a target with less optimisation than its build type asks for: -O0 or -O1. That halves the
# compile time of code whose own speed does not matter.
function(ptxrt_limit_optimisation target level)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:${level}>)
  set_property(TARGET ${target} PROPERTY PTXRT_OPTIMISATION ${level})
endfunction()

# Sources of the target `whole` that are compiled apart from its others, as the target `part`.
function(ptxrt_part whole part)
  add_library(${part} OBJECT ${ARGN})
  ptxrt_configure(${part})
  target_include_directories(${part} PRIVATE $<TARGET_PROPERTY:${whole},INCLUDE_DIRECTORIES>)
  target_sources(${whole} PRIVATE $<TARGET_OBJECTS:${part}>)
endfunction()

# Copies one function of a static library, with all that it calls, into `target` under the name
# ptxrt_<function>. A host then needs no further library, and may link another version of this one.
function(ptxrt_absorb target archive function)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${function}.o)
  # GNU's objcopy picks the symbols to keep by their new names, and LLVM's by their old ones.
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -Wl,-u,${function} ${archive} -o ${object}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym ${function}=ptxrt_${function}
      --keep-global-symbol ptxrt_${function} --keep-global-symbol ${function} ${object}
    DEPENDS ${archive}
    VERBATIM)
  target_sources(${target} PRIVATE ${object})
endfunction()

# A static library ptxrt_<name>, also known as ptxrt::<name>, with its headers in ./include.
function(ptxrt_library name)
  add_library(ptxrt_${name} STATIC ${ARGN})
  add_library(ptxrt::${name} ALIAS ptxrt_${name})
  target_include_directories(ptxrt_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  set_target_properties(ptxrt_${name} PROPERTIES EXPORT_NAME ${name})
  ptxrt_configure(ptxrt_${name})
endfunction()

function(ptxrt_program name)
  add_executable(${name} ${ARGN})
  ptxrt_configure(${name})
endfunction()
