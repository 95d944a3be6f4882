# Which images of ptxrt's own kernels a build compiles. By default that is all of them.
#
# If the environment of the build command has PTXRT_KERNEL_SCOPE, such as "90", "80;90" or "none", it
# compiles only the images that those GPUs load, of the `first_kernels` in kernels/CMakeLists.txt. The
# program compiles any other from the checkout, at its first use. scripts/run.sh builds in that way.
#
# The scope is no cache variable, so that it cannot outlast the command that asks for it: the next plain
# build completes the kernels, and no later build narrows them again.

# As a script, at the start of each build: brings the file `scope_file` up to date.
if(CMAKE_SCRIPT_MODE_FILE)
  set(old "")
  if(EXISTS ${scope_file})
    file(READ ${scope_file} old)
  endif()
  set(new "$ENV{PTXRT_KERNEL_SCOPE}")
  if(new STREQUAL "" OR old STREQUAL "all")
    set(new all)
  endif()
  if(NOT new STREQUAL old)
    file(WRITE ${scope_file} "${new}")
  endif()
  return()
endif()

# Inside another project, the kernels are always complete.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(kernel_scope_file ${PROJECT_BINARY_DIR}/kernel-scope.txt)
add_custom_target(ptxrt_kernel_scope
  COMMAND ${CMAKE_COMMAND} -Dscope_file=${kernel_scope_file} -P ${CMAKE_CURRENT_LIST_FILE}
  BYPRODUCTS ${kernel_scope_file}
  COMMENT "Checking which kernel images to compile"
  VERBATIM)

# This rule comes before all others, so that nothing is installed that needs the checkout.
install(CODE "
  file(READ [[${kernel_scope_file}]] scope)
  if(NOT scope STREQUAL all)
    message(FATAL_ERROR [[this build leaves some kernels to their first use; run: cmake --build ${PROJECT_BINARY_DIR}]])
  endif()" ALL_COMPONENTS)
