ptxrt_program(first_program first_program.cpp)
target_link_libraries(first_program PRIVATE ptxrt::runtime)

add_library(ptxrt_example STATIC example.cpp)
ptxrt_configure(ptxrt_example)
target_link_libraries(ptxrt_example PUBLIC ptxrt::kernels ptxrt_matrix)

set(programs shipped_ptx memory_hierarchy block_size wide_product cholesky_versions gaussian_process)
foreach(program IN LISTS programs)
  ptxrt_program(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE ptxrt_example)
endforeach()
target_link_libraries(gaussian_process PRIVATE ptxrt_peers)

add_custom_command(TARGET shipped_ptx POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/tiled_product.ptx
    $<TARGET_FILE_DIR:shipped_ptx>
  VERBATIM)
set_target_properties(shipped_ptx PROPERTIES
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/tiled_product.ptx)

add_custom_target(examples)
add_dependencies(examples first_program ${programs})
