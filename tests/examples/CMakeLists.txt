ptxrt_app_tests(examples_test.cpp)
add_dependencies(app_tests examples)
target_link_libraries(app_tests PRIVATE ${PTXRT_ZSTD_ARCHIVE})

add_test(NAME Examples.ShippedPtxFindsTheFileBesideIt
  COMMAND shipped_ptx --device emulator --size 17 --depth 1)
set_tests_properties(Examples.ShippedPtxFindsTheFileBesideIt PROPERTIES ENVIRONMENT PTXRT_CACHE=off)
