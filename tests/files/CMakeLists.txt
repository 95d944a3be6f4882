ptxrt_tests(file_tests SOURCES
  formats_test.cpp
  matrix_market_test.cpp
  npy_test.cpp
  raw_test.cpp
  table_test.cpp
  LIBRARIES ptxrt_matrix ptxrt_fuzz_readers)
