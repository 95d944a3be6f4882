# The Python package. A build leaves it in python/ of the build folder, ready for PYTHONPATH.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/ptxrt)

# What each launch and product runs through is optimised; the rest waits on Python or on compilers.
nanobind_add_module(ptxrt_python NOMINSIZE NB_SUPPRESS_WARNINGS
  src/api/blas.cpp
  src/api/eager_torch.cpp
  src/api/kernels.cpp
  src/arrays/arguments.cpp
  src/arrays/array.cpp
  src/arrays/call.cpp
  src/arrays/dtype.cpp
  src/arrays/matrices.cpp
  src/arrays/numpy.cpp
  src/arrays/staging.cpp
  src/arrays/streams.cpp
  src/base/casters.cpp
  src/base/interrupt.cpp)
ptxrt_configure(ptxrt_python)
ptxrt_limit_optimisation(ptxrt_python -O2)
target_include_directories(ptxrt_python PRIVATE src)
target_link_libraries(ptxrt_python PRIVATE ptxrt::kernels)
set_target_properties(ptxrt_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

add_library(ptxrt_python_cold OBJECT
  src/api/buffers.cpp
  src/api/compilers.cpp
  src/api/context.cpp
  src/api/devices.cpp
  src/api/errors.cpp
  src/api/families.cpp
  src/api/family_definition.cpp
  src/api/graphs.cpp
  src/api/images.cpp
  src/api/inspection.cpp
  src/api/lapack.cpp
  src/api/module.cpp
  src/api/reports.cpp
  src/api/streams.cpp
  src/api/tuning.cpp
  src/base/callback.cpp
  src/base/keywords.cpp
  src/base/options.cpp)
ptxrt_configure(ptxrt_python_cold)
# Not -O0: the linker would give a launch this unit's copies of the inline functions.
ptxrt_limit_optimisation(ptxrt_python_cold -O1)
target_include_directories(ptxrt_python_cold PRIVATE src)
target_link_libraries(ptxrt_python_cold PRIVATE ptxrt::kernels nanobind-static)
target_link_libraries(ptxrt_python PRIVATE ptxrt_python_cold)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB sources CONFIGURE_DEPENDS ptxrt/*.py ptxrt/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

nanobind_add_stub(ptxrt_python_package MODULE ptxrt._core OUTPUT ${package}/_core.pyi
  INCLUDE_PRIVATE PYTHON_PATH ${PROJECT_BINARY_DIR}/python DEPENDS ptxrt_python)

# The wheel. `ptxrt emulate` finds its stand-ins beside the command.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS ptxrt_python LIBRARY DESTINATION ptxrt ${in_wheel})
install(FILES ${package}/_core.pyi DESTINATION ptxrt ${in_wheel})
if(TARGET ptxrt)
  add_dependencies(ptxrt_python_package ptxrt)
  install(TARGETS ptxrt RUNTIME DESTINATION ptxrt/bin ${in_wheel})
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)
endif()
if(TARGET ptxrt_stand_ins)
  add_dependencies(ptxrt_python_package ptxrt_stand_ins)
  install(DIRECTORY $<TARGET_FILE_DIR:ptxrt>/stand-ins DESTINATION ptxrt/bin ${in_wheel})
endif()
if(TARGET ptxrt_cublas)
  add_dependencies(ptxrt_python_package ptxrt_cublas)
  install(TARGETS ptxrt_cublas LIBRARY DESTINATION ptxrt ${in_wheel})
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib/libptxrt_cublas.so ${package}/libptxrt_cublas.so SYMBOLIC)
endif()

add_library(ptxrt_cxx_matmul MODULE EXCLUDE_FROM_ALL ../bench/python/cxx_matmul.cpp)
ptxrt_configure(ptxrt_cxx_matmul)
target_link_libraries(ptxrt_cxx_matmul PRIVATE ptxrt::kernels)
set_target_properties(ptxrt_cxx_matmul PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
