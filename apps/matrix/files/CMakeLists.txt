add_library(ptxrt_matrix_files STATIC
  cells.cpp
  decimal_mark.cpp
  digits.cpp
  files.cpp
  headings.cpp
  host_memory.cpp
  matrix_market.cpp
  npy.cpp
  npy_header.cpp
  raw.cpp
  reading.cpp
  separator.cpp
  table.cpp
  text_reader.cpp
  text_writers.cpp)
ptxrt_configure(ptxrt_matrix_files)
target_include_directories(ptxrt_matrix_files PUBLIC ../include)
target_link_libraries(ptxrt_matrix_files PUBLIC ptxrt::ptx)
