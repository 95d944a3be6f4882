add_library(ptxrt_matrix_files STATIC
  digits.cpp
  files.cpp
  word_reader.cpp)
ptxrt_configure(ptxrt_matrix_files)
target_include_directories(ptxrt_matrix_files PUBLIC ../include)
target_link_libraries(ptxrt_matrix_files PUBLIC ptxrt::ptx)
