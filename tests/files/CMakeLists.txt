find_package(ZLIB REQUIRED)

ptxrt_tests(file_tests SOURCES
  compression_test.cpp
  dialects_test.cpp
  formats_test.cpp
  matrix_market_test.cpp
  npy_test.cpp
  raw_test.cpp
  table_test.cpp
  LIBRARIES ptxrt_matrix ptxrt_fuzz_readers ZLIB::ZLIB)
