# Finds the CUDA headers and NVRTC, both under one folder, and sets PTXRT_CUDA_HOME to it.
# FindCUDAToolkit would need nvcc, and can mix one toolkit's headers with another's libraries.

function(ptxrt_is_toolkit result root)
  file(GLOB nvrtc "${root}/lib*/libnvrtc.so.1[23]" "${root}/lib/*-linux-gnu/libnvrtc.so.1[23]")
  if(nvrtc AND EXISTS "${root}/include/cuda.h" AND EXISTS "${root}/include/nvrtc.h")
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(ptxrt_find_toolkit result)
  # scripts/setup.sh unpacks NVIDIA's wheels into build/cuda.
  set(wheels "${CMAKE_BINARY_DIR}/cuda" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../build/cuda")
  if(PTXRT_CUDA_HOME)
    set(roots "${PTXRT_CUDA_HOME}")
  elseif(NOT "$ENV{PTXRT_CUDA_HOME}" STREQUAL "")
    set(roots "$ENV{PTXRT_CUDA_HOME}")
  else()
    find_program(nvcc nvcc NO_CACHE)
    cmake_path(GET nvcc PARENT_PATH nvcc_folder)
    set(roots ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} "${nvcc_folder}/.."
      /usr/local/cuda /usr ${wheels})
  endif()
  set(${result} "" PARENT_SCOPE)
  foreach(root IN LISTS roots)
    # conda keeps the toolkit under targets/.
    file(GLOB targets "${root}/targets/*-linux")
    foreach(folder IN LISTS root targets)
      ptxrt_is_toolkit(found "${folder}")
      if(found)
        get_filename_component(folder "${folder}" ABSOLUTE)
        set(${result} "${folder}" PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
endfunction()

ptxrt_find_toolkit(toolkit)
if(CMAKE_SCRIPT_MODE_FILE)
  # scripts/setup.sh asks this way whether it has to fetch anything.
  message(NOTICE "${toolkit}")
elseif(toolkit)
  set(PTXRT_CUDA_HOME "${toolkit}" CACHE PATH "The CUDA toolkit to build with" FORCE)
  message(STATUS "CUDA toolkit: ${PTXRT_CUDA_HOME}")
else()
  message(FATAL_ERROR "No CUDA 12 or 13 toolkit with cuda.h and NVRTC was found. "
    "Run scripts/setup.sh to fetch one, or pass -DPTXRT_CUDA_HOME=<folder>.")
endif()
