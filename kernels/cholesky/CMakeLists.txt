ptxrt_layer(cholesky USES base support common gemm
  SOURCES
    cholesky.cpp
    desc.cpp
    manifest.cpp
    planner.cpp
    plans/panel_schedule.cpp
    solver.cpp)

# An entry of manifest.cmake, which explains the arguments.
function(cholesky_kernel kernel)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TITLE;KIND;MATH;PLANNER" "TARGETS;VARIANTS")
  ptxrt_manifest_add(cholesky ${kernel} PLANNER ${arg_PLANNER} TARGETS ${arg_TARGETS}
    VARIANTS ${arg_VARIANTS}
    FIELDS ".title = \"${arg_TITLE}\"" ".kind = CholeskyKernel::${arg_KIND}" ".math = Math::${arg_MATH}")
endfunction()

get_target_property(gemm_headers ptxrt_gemm_internal INTERFACE_INCLUDE_DIRECTORIES)
ptxrt_read_manifest(cholesky ptxrt::ops::potrf ../common/internal ${gemm_headers})
