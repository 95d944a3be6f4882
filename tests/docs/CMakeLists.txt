ptxrt_app_tests(manual_test.cpp)

# The manual's code is compiled straight from its pages. It never runs, so a sanitizer adds nothing.
if(PTXRT_SANITIZE)
  return()
endif()

find_program(PTXRT_AWK awk REQUIRED)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
if(NOT TARGET ptxrt::mpi)
  list(FILTER pages EXCLUDE REGEX "/distributed\\.md$")
endif()

function(extract_blocks language output)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/extract.awk)
  add_custom_command(OUTPUT ${output}
    COMMAND ${PTXRT_AWK} -v language=${language} -f ${script} ${ARGN} > ${output}
    DEPENDS ${script} ${ARGN}
    COMMENT "Extracting the manual's ${language} blocks"
    VERBATIM)
endfunction()

extract_blocks(cpp blocks.cpp ${pages})
extract_blocks(cuda blocks.cu ${pages})
extract_blocks(cuda scale.cu ${PROJECT_SOURCE_DIR}/docs/getting-started.md)

add_custom_command(OUTPUT blocks.cubin
  COMMAND ${CMAKE_COMMAND} -E env PTXRT_CUDA_HOME=${PTXRT_CUDA_HOME}
    $<TARGET_FILE:ptxrt> compile blocks.cu -o blocks.cubin --arch sm_80 --no-cache > blocks.log
  DEPENDS blocks.cu ptxrt
  COMMENT "Compiling the manual's kernels"
  VERBATIM)

# As a user would build them: with the public headers alone, and the launcher of their first kernel.
add_library(manual_blocks OBJECT blocks.cpp)
target_link_libraries(manual_blocks PRIVATE ptxrt::kernels $<TARGET_NAME_IF_EXISTS:ptxrt::mpi>)
ptxrt_add_kernels(manual_blocks SOURCES ${CMAKE_CURRENT_BINARY_DIR}/scale.cu)
target_compile_options(manual_blocks PRIVATE
  -include ${CMAKE_CURRENT_SOURCE_DIR}/prelude.hpp
  -O0 -Wall -Wno-unused-variable -Wno-unused-but-set-variable -Wno-return-type
  $<$<BOOL:${PTXRT_WERROR}>:-Werror>)
set_target_properties(manual_blocks PROPERTIES
  CXX_SCAN_FOR_MODULES OFF
  EXPORT_COMPILE_COMMANDS OFF
  UNITY_BUILD OFF)

add_custom_target(manual ALL DEPENDS blocks.cubin)
add_dependencies(manual manual_blocks)
