ptxrt_layer(select USES base support toolchain core
  SOURCES
    family.cpp
    search/covariance.cpp
    search/posterior.cpp
    tune/output_check.cpp
  COLD_SOURCES
    choice.cpp
    expression/bounds.cpp
    expression/expression.cpp
    expression/parser.cpp
    expression/value.cpp
    macro_clash.cpp
    search/axis_group.cpp
    search/bayesian.cpp
    search/search.cpp
    search/space.cpp
    tune/load_queue.cpp
    tune/module_variables.cpp
    tune/replay.cpp
    tune/test_bench.cpp
    tune/trial_log.cpp
    tune/tune_report.cpp
    tune/tuner.cpp
    tune/twins.cpp
    tuning_file.cpp
    tuning_results.cpp
    variant_set.cpp)
set_property(TARGET ptxrt_select_objects PROPERTY PTXRT_IN_QUICK_BUILD light)
target_include_directories(ptxrt_select_private SYSTEM INTERFACE ${PTXRT_JSON_INCLUDE})

# The search's model is too slow to test without optimisation.
if(PTXRT_SANITIZE MATCHES address)
  target_compile_options(ptxrt_select_objects PRIVATE -Og)
endif()
