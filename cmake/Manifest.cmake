# An operation's manifest.cmake lists its kernels. These functions turn each entry into both the
# build rules that embed the kernel and a row of the C++ table `kernel_table`.

file(STRINGS ${PTXRT_CUDA_HOME}/include/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")

# The oldest target that both the kernels and the toolkit support: CUDA 13 dropped sm_70.
set(oldest 75)
if(cuda_version MATCHES " 12")
  set(oldest 70)
endif()

# What ptxrt::embed is told for each of ptxrt's own kernels. NVRTC 12.8 and 12.9 warn that sm_70 is
# deprecated, and have no option to stop that.
set(own_kernel_options --cache=${PROJECT_BINARY_DIR}/kernel-cache)
if(PTXRT_WERROR AND NOT cuda_version MATCHES " 120[89]")
  list(APPEND own_kernel_options --warnings-are-errors)
endif()

# ptxrt_manifest_add(<layer> <kernel> SOURCE <stem> [PLAN <plan>]
#                    VARIANTS "<type> [NAME=VALUE...]"... [TARGETS <arch>...] [FIELDS ".field = value"...])
#
# Embeds src/device/<stem>.cu as PTX for TARGETS, and as the cubins that the driver would make of that
# PTX. plan_<plan>(), in src/plans/<plan>.cpp, plans its launches. FIELDS are
# the operation's own members of the table's row.
function(ptxrt_manifest_add layer kernel)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "SOURCE;PLAN" "TARGETS;VARIANTS;FIELDS")
  set(target ptxrt_${layer}_objects)
  set(stem ${arg_SOURCE})

  list(TRANSFORM arg_TARGETS APPEND -virtual)
  list(TRANSFORM arg_VARIANTS REPLACE "^f32" "REAL=float")
  list(TRANSFORM arg_VARIANTS REPLACE "^f64" "REAL=double")
  list(TRANSFORM arg_VARIANTS PREPEND "KERNEL=${kernel} ")
  set(tool_options ${own_kernel_options})
  set(scope "")
  if(PROJECT_IS_TOP_LEVEL)
    list(APPEND tool_options --scope=${kernel_scope_file})
    set(scope ptxrt_kernel_scope ${kernel_scope_file})
  endif()
  if(NOT kernel IN_LIST first_kernels)
    list(APPEND tool_options --on-demand)
  endif()
  ptxrt_add_kernels(${target} NAMESPACE ptxrt::embedded COMPILER nvrtc COMPRESS
    OPTIONS -default-device ${device_options}
    SOURCES src/device/${stem}.cu VARIANTS ${arg_VARIANTS} INCLUDE_DIRECTORIES ${device_includes}
    ARCHITECTURES ${arg_TARGETS} ASSEMBLE_FOR ${PTXRT_CUBIN_ARCHITECTURES}
    _TOOL_OPTIONS ${tool_options} _DEPENDS ${scope})

  # The generated sources are compiled as one, which options of their own would prevent.
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels/${stem}_kernels.cpp)
  set_property(SOURCE ${generated} PROPERTY COMPILE_OPTIONS)
  set_property(SOURCE ${generated} PROPERTY UNITY_GROUP embedded_kernels)
  if(arg_PLAN)
    target_sources(${target} PRIVATE src/plans/${arg_PLAN}.cpp)
    set_property(SOURCE src/plans/${arg_PLAN}.cpp PROPERTY UNITY_GROUP all)
    set_property(DIRECTORY APPEND PROPERTY MANIFEST_PLANS plan_${arg_PLAN})
    list(PREPEND arg_FIELDS ".plan = plan_${arg_PLAN}")
  endif()

  _ptxrt_class_name(class ${stem} "[A-Za-z0-9]+")
  list(PREPEND arg_FIELDS ".name = \"${kernel}\"" ".bundle = embedded::${class}::bundle")
  list(JOIN arg_FIELDS ", " fields)
  set_property(DIRECTORY APPEND_STRING PROPERTY MANIFEST_INCLUDES "#include \"${stem}_kernels.hpp\"\n")
  set_property(DIRECTORY APPEND_STRING PROPERTY MANIFEST_ROWS "    {${fields}},\n")
endfunction()

# Reads the layer's manifest.cmake, and writes kernel_table.inc, whose table is in `namespace`.
# The kernels may include the headers in the folders that follow.
function(ptxrt_read_manifest layer namespace)
  # Generated headers are named from the folder that the build command runs in. Their path is part of
  # a kernel's cache key, so all build folders can then share the compiled kernels.
  foreach(folder IN LISTS ARGN)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${folder} is_generated)
    if(is_generated)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
      list(APPEND device_options -I${folder})
    else()
      list(APPEND device_includes ${folder})
    endif()
  endforeach()
  include(manifest.cmake)
  get_directory_property(includes MANIFEST_INCLUDES)
  get_directory_property(plans MANIFEST_PLANS)
  get_directory_property(rows MANIFEST_ROWS)
  list(REMOVE_DUPLICATES plans)
  list(JOIN plans ", " plans)
  file(CONFIGURE OUTPUT table/kernel_table.inc CONTENT [[
// Generated from manifest.cmake.
${includes}
namespace ${namespace} {

PlanFunction ${plans};

constexpr auto kernel_table = std::to_array<KernelInfo>({
${rows}});

}  // namespace ${namespace}
]])
  target_include_directories(ptxrt_${layer}_private INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/table)
endfunction()
