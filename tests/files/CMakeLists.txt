ptxrt_tests(file_tests SOURCES
  matrix_market_test.cpp
  raw_test.cpp
  LIBRARIES ptxrt_matrix)
