# Provides ptxrt::runtime, ptxrt::kernels, ptxrt::ptx, ptxrt_add_kernels(), ptxrt_add_check() and
# ptxrt_add_diff(); and ptxrt::mpi to those who ask for the component `mpi`.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/ptxrtTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Check.cmake")

if("mpi" IN_LIST ptxrt_FIND_COMPONENTS)
  set(ptxrt_mpi_FOUND FALSE)
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/ptxrtMpiTargets.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/ptxrtMpiTargets.cmake")
    set(ptxrt_mpi_FOUND TRUE)
  elseif(ptxrt_FIND_REQUIRED_mpi)
    set(ptxrt_FOUND FALSE)
    set(ptxrt_NOT_FOUND_MESSAGE "ptxrt::mpi needs MPI, both here and where ptxrt was built")
  endif()
endif()
