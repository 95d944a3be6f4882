# Provides ptxrt::runtime, ptxrt::kernels, ptxrt::ptx and ptxrt_add_kernels().
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/ptxrtTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
