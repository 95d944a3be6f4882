# A quick build gives up run-time speed for a shorter compile. scripts/run.sh asks for one, with a
# kernel scope (see KernelScope.cmake) and PTXRT_QUICK_BUILD in the environment of the build command.
#
# Like the scope, that is no cache variable. The options of a quick build are in response files, one
# for each value of the target property PTXRT_IN_QUICK_BUILD:
#
#   unoptimised  -O0, the default
#   light        -O1, for code that loops over large inputs
#   unchanged    nothing
#   left_out     defines PTXRT_LEFT_OUT, if PTXRT_QUICK_BUILD is "without-emulator"
#
# A build that does not want a file's options empties it, and no later build fills it again.

# As a script, at the start of each build: brings the response files in `folder` up to date.
if(CMAKE_SCRIPT_MODE_FILE)
  cmake_policy(VERSION 3.25)

  function(update name options)
    set(stem ${folder}/${name})
    if(NOT EXISTS ${stem}.rsp)
      # Build tools do not watch response files, so an empty header tells them of a change.
      file(WRITE ${stem}.hpp "")
      file(WRITE ${stem}.rsp "${options} -include \"${stem}.hpp\"")
    endif()
    file(SIZE ${stem}.rsp size)
    if(size GREATER 0 AND NOT name IN_LIST wanted)
      file(TOUCH ${stem}.hpp)
      file(WRITE ${stem}.rsp "")
    endif()
  endfunction()

  file(READ ${scope_file} scope)
  set(wanted "")
  if(NOT scope STREQUAL "all" AND NOT "$ENV{PTXRT_QUICK_BUILD}" STREQUAL "")
    set(wanted unoptimised light)
    if("$ENV{PTXRT_QUICK_BUILD}" STREQUAL "without-emulator")
      list(APPEND wanted left_out)
    endif()
  endif()
  # -iquote puts the precompiled header of the new level before the target's own.
  update(unoptimised "-O0 -iquote \"${precompiled}-O0\"")
  update(light "-O1 -iquote \"${precompiled}-O1\"")
  update(unchanged "")
  update(left_out -DPTXRT_LEFT_OUT)
  return()
endif()

# Makes a target follow its PTXRT_IN_QUICK_BUILD. ptxrt_speed_up_compile() calls this, and the
# property may be changed afterwards.
function(ptxrt_join_quick_build target)
  # Only a unity build can leave sources out.
  get_target_property(is_unity ${target} UNITY_BUILD)
  if(NOT is_unity)
    return()
  endif()
  set(folder ${PROJECT_BINARY_DIR}/quick-build)
  if(NOT TARGET ptxrt_quick_build)
    set(files "")
    foreach(name unoptimised light unchanged left_out)
      list(APPEND files ${folder}/${name}.rsp ${folder}/${name}.hpp)
    endforeach()
    add_custom_target(ptxrt_quick_build
      COMMAND ${CMAKE_COMMAND} -Dfolder=${folder} -Dscope_file=${kernel_scope_file}
        -Dprecompiled=${PROJECT_BINARY_DIR}/precompiled -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      BYPRODUCTS ${files}
      COMMENT "Checking whether this is a quick build"
      VERBATIM)
    ptxrt_precompile(-O0)
    ptxrt_precompile(-O1)
    add_dependencies(ptxrt_quick_build ptxrt_kernel_scope ptxrt_precompiled-O0 ptxrt_precompiled-O1)
  endif()
  add_dependencies(${target} ptxrt_quick_build)
  set_property(TARGET ${target} PROPERTY PTXRT_IN_QUICK_BUILD unoptimised)
  target_compile_options(${target} PRIVATE @${folder}/$<TARGET_PROPERTY:PTXRT_IN_QUICK_BUILD>.rsp)
endfunction()
