ptxrt_layer(select USES base support core
  SOURCES
    family.cpp
  COLD_SOURCES
    choice.cpp
    output_check.cpp
    tune_report.cpp
    tuner.cpp
    tuning_results.cpp
    variant_set.cpp)
target_include_directories(ptxrt_select_private SYSTEM INTERFACE ${PTXRT_JSON_INCLUDE})
