ptxrt_tests(emulated_kernel_tests SOURCES
  cholesky_test.cpp
  int8_test.cpp
  matmul_test.cpp
  planted_fault_test.cpp
  LIBRARIES ptxrt_test_factors ptxrt_internals)
