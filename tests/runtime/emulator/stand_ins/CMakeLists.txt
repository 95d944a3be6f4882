# Programs that know nothing of ptxrt, and the tests that run them under `ptxrt emulate`.
if(NOT TARGET ptxrt_stand_ins)
  return()
endif()
ptxrt_app_tests(emulate_test.cpp)
add_dependencies(app_tests ptxrt_stand_ins)
target_include_directories(app_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime/emulator/stand_ins)
target_link_libraries(app_tests PRIVATE ptxrt_driver_internal)

set(folder ${CMAKE_CURRENT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${folder})
target_compile_definitions(app_tests PRIVATE PTXRT_CUDA_PROGRAMS="${folder}")

# With no RPATH, such a program gets the stand-in only from `ptxrt emulate`.
function(ptxrt_host_program name library)
  ptxrt_program(${name} programs/${name}.cpp)
  ptxrt_limit_optimisation(${name} -O0)
  target_compile_options(${name} PRIVATE -Wno-deprecated-declarations)
  target_include_directories(${name} SYSTEM PRIVATE ${PTXRT_CUDA_HOME}/include)
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} SKIP_BUILD_RPATH ON)
  add_dependencies(app_tests ${name})
endfunction()

ptxrt_host_program(version_12 "ptxrt_libcudart_12;ptxrt_libcuda")

# The programs that make every call need the headers of CUDA 12.8.
file(STRINGS ${PTXRT_CUDA_HOME}/include/cuda.h version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" version "${version}")
if(version GREATER_EQUAL 12080)
  ptxrt_host_program(driver_calls ptxrt_libcuda)
endif()

find_program(nvcc nvcc PATHS ${PTXRT_CUDA_HOME}/bin ${PTXRT_CUDA_HOME}/../../bin NO_DEFAULT_PATH NO_CACHE)
find_library(cudart cudart PATHS ${PTXRT_CUDA_HOME} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH NO_CACHE)
find_library(cublas cublas PATHS ${PTXRT_CUDA_HOME} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH NO_CACHE)
if(NOT nvcc OR NOT cudart)
  return()
endif()
cmake_path(GET cudart PARENT_PATH libraries)

# ptxrt_nvcc_program(<name> <source>... OPTIONS <nvcc option>...)
function(ptxrt_nvcc_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/programs/ OUTPUT_VARIABLE sources)
  file(GLOB all_sources programs/*.cu programs/*.hpp)
  # Sanitised stand-ins load only into a sanitised program.
  string(REGEX REPLACE "([^,]+),?" "-Xcompiler=-fsanitize=\\1;" sanitizers "${PTXRT_SANITIZE}")
  add_custom_command(OUTPUT ${folder}/${name}
    COMMAND ${nvcc} -std=c++17 -w -ccbin ${CMAKE_CXX_COMPILER} ${sanitizers} -L${libraries}
      -Xlinker=-rpath=${libraries} -Xlinker=--enable-new-dtags ${sources} ${arg_OPTIONS} -o ${folder}/${name}
    DEPENDS ${all_sources}
    VERBATIM)
  add_custom_target(${name}_program DEPENDS ${folder}/${name})
  add_dependencies(app_tests ${name}_program)
endfunction()

set(shared -cudart shared)
ptxrt_nvcc_program(coursework whole_coursework.cu OPTIONS ${shared} -arch=sm_80 -lineinfo)
ptxrt_nvcc_program(coursework_linked coursework.cu root.cu OPTIONS ${shared} -arch=sm_80 -rdc=true)
ptxrt_nvcc_program(branches branches.cu OPTIONS ${shared} -arch=sm_80 -lineinfo --default-stream per-thread)
ptxrt_nvcc_program(architectures architectures.cu OPTIONS ${shared} -lineinfo
  -gencode arch=compute_75,code=compute_75 -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90)
ptxrt_nvcc_program(dynamic_parallelism architectures.cu OPTIONS ${shared} -arch=sm_80 -rdc=true)
ptxrt_nvcc_program(static_runtime branches.cu OPTIONS -arch=sm_80)
ptxrt_nvcc_program(without_ptx branches.cu OPTIONS ${shared} -gencode arch=compute_80,code=sm_80)
if(version GREATER_EQUAL 12080)
  ptxrt_nvcc_program(runtime_calls runtime_calls.cu OPTIONS ${shared} -arch=sm_90)
endif()
if(cublas)
  ptxrt_nvcc_program(uses_cublas uses_cublas.cu OPTIONS ${shared} -arch=sm_80 -lcublas)
endif()
