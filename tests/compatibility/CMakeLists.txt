# Each subfolder is the frozen set of one release; docs/building.md says how to add one.
ptxrt_app_tests(release_test.cpp)
target_sources(kernel_tests PRIVATE hopper_winners_test.cpp)
set_source_files_properties(hopper_winners_test.cpp TARGET_DIRECTORY kernel_tests
  PROPERTIES UNITY_GROUP all)

# Frozen code cannot follow new rules, so it stays out of the list that the linters read.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD OFF)
add_compile_options(-O0)
set(mpirun ${PROJECT_SOURCE_DIR}/tests/kernels/distributed/mpirun.sh)

file(GLOB lists CONFIGURE_DEPENDS */headers.txt)
set(headers "")
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH release)
  add_subdirectory(${release})
  file(STRINGS ${list} released)
  list(APPEND headers ${released})
endforeach()

# Every header that a release has had must exist, and compile with nothing before it. These are
# tests and not targets, since together they take as long as the rest of a set.
list(REMOVE_DUPLICATES headers)
foreach(header IN LISTS headers)
  set(library ptxrt::kernels)
  if(header MATCHES "^ptxrt/mpi")
    set(library ptxrt::mpi)
  endif()
  if(TARGET ${library})
    add_test(NAME HeaderAlone.${header} COMMAND_EXPAND_LISTS
      COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -x c++ -include ${header} /dev/null
        "-I$<JOIN:$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
  endif()
endforeach()
