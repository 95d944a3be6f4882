add_library(ptxrt_matrix_files STATIC
  cells.cpp
  digits.cpp
  files.cpp
  host_memory.cpp
  matrix_market.cpp
  raw.cpp
  reading.cpp
  text_reader.cpp
  text_writers.cpp)
ptxrt_configure(ptxrt_matrix_files)
target_include_directories(ptxrt_matrix_files PUBLIC ../include)
target_link_libraries(ptxrt_matrix_files PUBLIC ptxrt::ptx)
