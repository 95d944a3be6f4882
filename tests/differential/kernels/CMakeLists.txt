ptxrt_tests(whole_kernel_tests SOURCES
  agreement_test.cpp
  cases.cpp
  comparison.cpp
  comparison_test.cpp
  execution.cpp
  recording.cpp)
