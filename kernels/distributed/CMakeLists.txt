ptxrt_library(mpi
  src/compile.cpp
  src/grid.cpp
  src/messages.cpp
  src/panels.cpp
  src/ranks.cpp
  src/summa.cpp)
ptxrt_limit_optimisation(ptxrt_mpi -O1)
ptxrt_speed_up_compile(ptxrt_mpi)
target_link_libraries(ptxrt_mpi
  PUBLIC ptxrt::kernels MPI::MPI_CXX
  PRIVATE $<BUILD_INTERFACE:ptxrt_internals>)

# For the command and the tests, which send messages of their own.
add_library(ptxrt_mpi_messages INTERFACE)
target_include_directories(ptxrt_mpi_messages INTERFACE src)
target_link_libraries(ptxrt_mpi_messages INTERFACE ptxrt::mpi)
