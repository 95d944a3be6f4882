# A host application, as a user would write one. scripts/test_package.sh builds it outside the
# checkout, against the installed package and by FetchContent; the main build includes it too.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES CXX)

if(PTXRT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(ptxrt GIT_REPOSITORY ${PTXRT_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(ptxrt)
elseif(NOT TARGET ptxrt::runtime)
  find_package(ptxrt 0.1 REQUIRED)
endif()

add_executable(host host.cpp)
target_link_libraries(host PRIVATE ptxrt::runtime ptxrt::kernels)
ptxrt_add_kernels(host SOURCES scale.cu ARCHITECTURES 75-virtual 80 90-real DEFINES OFFSET=1)
ptxrt_add_kernels(host SOURCES increment.ptx ASSEMBLE_FOR 86 COMPRESS)

add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE ptxrt::kernels)

find_package(spdlog REQUIRED)
add_executable(plugin_host plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE spdlog::spdlog_header_only ${CMAKE_DL_LIBS})
# Its spdlog has another layout than ours, and it offers the plugin all its symbols.
target_compile_definitions(plugin_host PRIVATE SPDLOG_NO_ATOMIC_LEVELS SPDLOG_NO_THREAD_ID)
set_target_properties(plugin_host PROPERTIES ENABLE_EXPORTS ON)
