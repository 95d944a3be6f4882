# The installed package: static libraries that need only the C++ library, their headers, the programs,
# and files for find_package and pkg-config. It can be moved as a whole.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ptxrt)

install(TARGETS ptxrt_ptx ptxrt_runtime ptxrt_kernels ptxrt-embed EXPORT ptxrt
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET ptxrt)
  install(TARGETS ptxrt EXPORT ptxrt)
endif()
if(TARGET ptxrt_cublas)
  install(TARGETS ptxrt_cublas LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET ptxrt_stand_ins)
  # In a folder that the loader never searches, so that they cannot shadow a real driver.
  set(stand_ins_dir ${CMAKE_INSTALL_LIBDIR}/ptxrt/stand-ins)
  get_target_property(stand_ins ptxrt_stand_ins PTXRT_LIBRARIES)
  install(TARGETS ${stand_ins} LIBRARY DESTINATION ${stand_ins_dir})
  install(FILES $<TARGET_FILE_DIR:ptxrt_libcuda>/libcuda.so DESTINATION ${stand_ins_dir})
endif()
get_property(layer_headers GLOBAL PROPERTY PTXRT_LAYER_HEADERS)
install(DIRECTORY ${layer_headers} TYPE INCLUDE)
install(DIRECTORY docs/ TYPE DOC)

install(EXPORT ptxrt NAMESPACE ptxrt:: FILE ptxrtTargets.cmake DESTINATION ${package_dir})
if(TARGET ptxrt_mpi)
  # An export of its own, so that only those who ask for it need MPI.
  install(TARGETS ptxrt_mpi EXPORT ptxrt_mpi INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY kernels/distributed/include/ TYPE INCLUDE)
  install(EXPORT ptxrt_mpi NAMESPACE ptxrt:: FILE ptxrtMpiTargets.cmake DESTINATION ${package_dir})
endif()
write_basic_package_version_file(${PROJECT_BINARY_DIR}/ptxrtConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ptxrtConfig.cmake cmake/Embed.cmake cmake/Check.cmake
  ${PROJECT_BINARY_DIR}/ptxrtConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ptxrt.pc.in ptxrt.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ptxrt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
