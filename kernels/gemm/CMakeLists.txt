ptxrt_layer(gemm USES base support common
  SOURCES
    blas.cpp
    desc.cpp
    device_call.cpp
    layout.cpp
    manifest.cpp
    matmul.cpp
    matmul_state.cpp
    out_of_core.cpp
    out_of_core_tiling.cpp
    planner.cpp
    plans/int8_moduli.cpp
    plans/int8_panels.cpp
    plans/last_wave.cpp
    plans/split_k.cpp
    plans/tile_maps.cpp
    products.cpp
    staged_copier.cpp)

# An entry of manifest.cmake, which explains the arguments.
function(gemm_kernel kernel)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FOLDS" "KIND;PLAN;SOURCE;NEEDS;MIN_K" "TARGETS;VARIANTS;TILES")
  if(NOT arg_SOURCE)
    set(arg_SOURCE ${kernel})
  endif()
  set(fields ".kind = MatmulKernel::${arg_KIND}")
  if(arg_NEEDS)
    list(APPEND fields ".needs = Feature::${arg_NEEDS}")
  endif()
  if(arg_TARGETS AND NOT oldest IN_LIST arg_TARGETS AND NOT arg_NEEDS)
    message(FATAL_ERROR "${kernel} has no code for sm_${oldest}, so it must say what it NEEDS")
  endif()
  if(arg_MIN_K)
    list(APPEND fields ".min_k = ${arg_MIN_K}")
  endif()
  if(arg_TARGETS MATCHES "(^|;)90")
    list(APPEND fields ".has_sm_90_code = true")
  endif()

  if(arg_FOLDS)
    list(APPEND fields ".folds = true")
  endif()

  set(shapes "")
  set(n "([0-9]+)")
  foreach(tile IN LISTS arg_TILES)
    if(NOT tile MATCHES "^(f32|f64) tile=${n}x${n}x${n} warp=${n}x${n} stages=${n} blocks_per_sm=${n}$")
      message(FATAL_ERROR
        "${kernel}: '${tile}' is not like 'f32 tile=64x64x16 warp=32x32 stages=3 blocks_per_sm=4'")
    endif()
    list(APPEND arg_VARIANTS "${CMAKE_MATCH_1} ROWS=${CMAKE_MATCH_2} COLUMNS=${CMAKE_MATCH_3}")
    string(APPEND shapes "    {.math = Math::${arg_KIND}, .type = DataType::${CMAKE_MATCH_1}, "
      ".rows = ${CMAKE_MATCH_2}, .columns = ${CMAKE_MATCH_3}, .warp_rows = ${CMAKE_MATCH_5}, "
      ".warp_columns = ${CMAKE_MATCH_6}, .tile_k = ${CMAKE_MATCH_4}, .stages = ${CMAKE_MATCH_7}, "
      ".blocks_per_sm = ${CMAKE_MATCH_8}},\n")
  endforeach()
  if(arg_TILES)
    set_property(DIRECTORY APPEND_STRING PROPERTY TILE_SHAPES
      "constexpr TileShape ${kernel}[] = {\n${shapes}};\n")
    list(APPEND fields ".tiles = manifest::${kernel}")
  endif()
  ptxrt_manifest_add(gemm ${kernel} SOURCE ${arg_SOURCE} PLAN ${arg_PLAN} TARGETS ${arg_TARGETS}
    VARIANTS ${arg_VARIANTS} FIELDS ${fields})
endfunction()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
ptxrt_read_manifest(gemm ptxrt::ops::gemm ../common/internal internal ${generated})
get_directory_property(tile_shapes TILE_SHAPES)
configure_file(tile_shapes.hpp.in ${generated}/gemm/tile_shapes.hpp)
target_include_directories(ptxrt_gemm_internal INTERFACE ${generated})

if(PTXRT_BUILD_APPS OR PTXRT_BUILD_TESTS)
  add_subdirectory(fit)
endif()
