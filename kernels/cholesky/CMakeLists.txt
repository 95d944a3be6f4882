ptxrt_layer(cholesky USES base support common gemm
  SOURCES
    cholesky.cpp
    desc.cpp
    kernel_set.cpp
    lapack.cpp
    lapack/band.cpp
    lapack/checks.cpp
    lapack/gemm.cpp
    lapack/posv_mixed.cpp
    lapack/potrf.cpp
    lapack/potri.cpp
    lapack/syrk.cpp
    lapack/trsm.cpp
    manifest.cpp
    planner.cpp
    plans/panel_schedule.cpp
    substitution.cpp)

# An entry of manifest.cmake, which explains the arguments.
function(cholesky_kernel kernel)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TITLE;KIND;MATH;PLAN" "TARGETS;VARIANTS")
  ptxrt_manifest_add(cholesky ${kernel} SOURCE ${kernel} PLAN ${arg_PLAN} TARGETS ${arg_TARGETS}
    VARIANTS ${arg_VARIANTS}
    FIELDS ".title = \"${arg_TITLE}\"" ".kind = CholeskyKernel::${arg_KIND}" ".math = Math::${arg_MATH}")
endfunction()

function(lapack_kernel kernel)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TARGETS;VARIANTS")
  ptxrt_manifest_add(cholesky ${kernel} SOURCE ${kernel} TARGETS ${arg_TARGETS} VARIANTS ${arg_VARIANTS})
endfunction()

function(cholesky_panel_heights)
  list(JOIN ARGN "," heights)
  target_compile_definitions(ptxrt_cholesky_objects PRIVATE PTXRT_PANEL_HEIGHTS=${heights})
endfunction()

get_target_property(gemm_headers ptxrt_gemm_internal INTERFACE_INCLUDE_DIRECTORIES)
ptxrt_read_manifest(cholesky ptxrt::ops::potrf ../common/internal ${gemm_headers})
