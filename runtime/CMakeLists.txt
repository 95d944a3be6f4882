# From the bottom up. cmake/Layers.cmake says how a layer is laid out.
set(layers support driver toolchain emulator core select)
foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()

ptxrt_archive(runtime ${layers})
target_link_libraries(ptxrt_runtime PUBLIC ptxrt::ptx PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The internal headers of all layers, for ptxrt::mpi and for tests that supply a driver.
add_library(ptxrt_internals INTERFACE)
foreach(layer ptx ${layers})
  target_link_libraries(ptxrt_internals INTERFACE ptxrt_${layer}_internal)
endforeach()
