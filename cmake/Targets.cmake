# How the project's own targets are built.

function(ptxrt_configure target)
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
    # The emulator and the CPU references must round exactly as they are written.
    -ffp-contract=off)
  if(PTXRT_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${PTXRT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${PTXRT_SANITIZE})
  endif()
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:ptxrt_support>)

  # A unity build takes each folder's sources together, so their private names must differ.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}_folder" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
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
