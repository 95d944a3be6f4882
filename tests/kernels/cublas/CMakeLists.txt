# One program, written against NVIDIA's headers, tests libptxrt_cublas.so in two ways: over a mock
# cuBLAS on the emulator, and over the real one on a GPU.
set(headers ${PTXRT_CUDA_HOME}/include)
if(NOT TARGET ptxrt_cublas OR NOT TARGET ptxrt_stand_ins OR NOT EXISTS ${headers}/cublasLt.h)
  return()
endif()
file(STRINGS ${headers}/cublas_api.h major REGEX "^#define CUBLAS_VER_MAJOR ")
string(REGEX MATCH "[0-9]+" major "${major}")
set(mocks ${CMAKE_CURRENT_BINARY_DIR}/mocks)

function(ptxrt_mock_cublas library release source)
  set(target mock_${library}_${release})
  set(soname lib${library}.so.${release})
  add_library(${target} SHARED ${source})
  ptxrt_set_compile_rules(${target})
  ptxrt_limit_optimisation(${target} -O0)
  target_include_directories(${target} SYSTEM PRIVATE ${headers})
  target_compile_definitions(${target} PRIVATE MOCK_RELEASE=${release})
  file(CONFIGURE OUTPUT ${soname}.map @ONLY CONTENT "@soname@ { global: cublas*; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${soname}.map)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${soname} SUFFIX ""
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${mocks})
endfunction()

ptxrt_mock_cublas(cublas 12 mock_cublas.cpp)
ptxrt_mock_cublas(cublas 13 mock_cublas.cpp)
ptxrt_mock_cublas(cublasLt ${major} mock_cublas_lt.cpp)

ptxrt_program(cublas_tests blas_test.cpp lt_test.cpp model_test.cpp preloaded.cpp settings_test.cpp streams_test.cpp)
ptxrt_limit_optimisation(cublas_tests -O0)
target_include_directories(cublas_tests SYSTEM PRIVATE ${headers})
target_link_libraries(cublas_tests PRIVATE
  ptxrt_test_common ptxrt_cublas_model mock_cublas_${major} mock_cublasLt_${major})
set_target_properties(cublas_tests PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(cublas_tests ptxrt_cublas ptxrt_libcuda mock_cublas_12 mock_cublas_13)

# ptxrt_cublas_test(<name> <gtest filter> <library path>)
function(ptxrt_cublas_test name filter path)
  add_test(NAME ${name} COMMAND cublas_tests --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
  set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION
    LD_PRELOAD=path_list_append:$<TARGET_FILE:ptxrt_cublas> LD_LIBRARY_PATH=path_list_prepend:${path}
    ASAN_OPTIONS=path_list_append:verify_asan_link_order=0)
endfunction()

ptxrt_cublas_test(Cublas.OverAMockOnTheEmulator "-RealCublas.*" "${mocks}:$<TARGET_FILE_DIR:ptxrt_libcuda>")

find_library(real NAMES libcublas.so.${major} PATHS ${PTXRT_CUDA_HOME} PATH_SUFFIXES lib64 lib
  NO_DEFAULT_PATH NO_CACHE)
if(real)
  cmake_path(GET real PARENT_PATH folder)
  ptxrt_cublas_test(Cublas.OverTheRealOneOnGpu "-MockCublas.*" ${folder})
  # Some of the tests take all of the device's memory.
  set_tests_properties(Cublas.OverTheRealOneOnGpu PROPERTIES
    LABELS gpu RUN_SERIAL ON SKIP_REGULAR_EXPRESSION "needs a GPU")
endif()
