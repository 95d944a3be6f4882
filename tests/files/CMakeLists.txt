ptxrt_tests(file_tests SOURCES
  raw_test.cpp
  LIBRARIES ptxrt_matrix)
