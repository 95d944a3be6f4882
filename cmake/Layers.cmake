# The layers of ptx/, runtime/ and kernels/. A layer is a folder with up to three subfolders:
#
#   include/   public headers, which are installed
#   internal/  headers for the layers that name this one after USES
#   src/       sources, and headers that no other layer sees
#
# Nothing else is on a layer's include path, so an include against the layering fails the build.

# ptxrt_layer(<name> [USES <layer>...] [SOURCES <file>...] [COLD_SOURCES <file>...])
#
# SOURCES make one fully optimised translation unit. COLD_SOURCES make another at -O1, for code that
# waits on compilers, devices and files far longer than it computes. Sources are relative to src/.
# Include folders and definitions for both go on the interface target ptxrt_<name>_private.
function(ptxrt_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;SOURCES;COLD_SOURCES")
  set(layer ptxrt_${name})
  add_library(${layer}_public INTERFACE)
  add_library(${layer}_internal INTERFACE)
  add_library(${layer}_private INTERFACE)
  target_include_directories(${layer}_public INTERFACE include)
  target_include_directories(${layer}_internal INTERFACE internal)
  target_include_directories(${layer}_private INTERFACE src)
  target_link_libraries(${layer}_internal INTERFACE ${layer}_public)
  target_link_libraries(${layer}_private INTERFACE ${layer}_internal)
  foreach(used IN LISTS arg_USES)
    target_link_libraries(${layer}_public INTERFACE ptxrt_${used}_public)
    target_link_libraries(${layer}_private INTERFACE ptxrt_${used}_internal)
  endforeach()
  set_property(TARGET ${layer}_public PROPERTY PTXRT_HEADERS ${CMAKE_CURRENT_SOURCE_DIR}/include)

  if(arg_SOURCES)
    ptxrt_layer_unit(${name} objects ${arg_SOURCES})
  endif()
  if(arg_COLD_SOURCES)
    ptxrt_layer_unit(${name} cold_objects ${arg_COLD_SOURCES})
  endif()
endfunction()

# Adds a translation unit to a layer, as the object library ptxrt_<name>_<unit>.
function(ptxrt_layer_unit name unit)
  set(target ptxrt_${name}_${unit})
  list(TRANSFORM ARGN PREPEND src/ OUTPUT_VARIABLE sources)
  add_library(${target} OBJECT ${sources})
  ptxrt_set_compile_rules(${target})
  if(unit STREQUAL cold_objects)
    ptxrt_limit_optimisation(${target} -O1)
  endif()
  ptxrt_speed_up_compile(${target})
  target_link_libraries(${target} PRIVATE ptxrt_${name}_private)
  set_property(TARGET ptxrt_${name}_public APPEND PROPERTY PTXRT_OBJECTS $<TARGET_OBJECTS:${target}>)
endfunction()

# Links the code of some layers into a library or a program.
function(ptxrt_add_layers target)
  foreach(name IN LISTS ARGN)
    get_target_property(objects ptxrt_${name}_public PTXRT_OBJECTS)
    target_sources(${target} PRIVATE ${objects})
  endforeach()
endfunction()

# Merges layers into the static library ptxrt_<name>, also known as ptxrt::<name>.
function(ptxrt_archive name)
  set(target ptxrt_${name})
  add_library(${target} STATIC)
  add_library(ptxrt::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE CXX)
  ptxrt_set_compile_rules(${target})
  ptxrt_add_layers(${target} ${ARGN})
  foreach(layer IN LISTS ARGN)
    get_target_property(headers ptxrt_${layer}_public PTXRT_HEADERS)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${headers}>)
    set_property(GLOBAL APPEND PROPERTY PTXRT_LAYER_HEADERS ${headers}/)
  endforeach()
endfunction()
