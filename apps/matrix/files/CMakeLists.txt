find_package(ZLIB REQUIRED)

add_library(ptxrt_matrix_files STATIC
  ambiguity_check.cpp
  cells.cpp
  compression.cpp
  decimal_mark.cpp
  digits.cpp
  files.cpp
  headings.cpp
  host_memory.cpp
  matrix_market.cpp
  npy.cpp
  npy_header.cpp
  octave.cpp
  raw.cpp
  read_state.cpp
  row_style.cpp
  separator.cpp
  table.cpp
  text_reader.cpp
  text_writers.cpp)
ptxrt_configure(ptxrt_matrix_files)
ptxrt_speed_up_compile(ptxrt_matrix_files)
set_property(TARGET ptxrt_matrix_files PROPERTY PTXRT_IN_QUICK_BUILD light)
target_include_directories(ptxrt_matrix_files PUBLIC ../include)
target_link_libraries(ptxrt_matrix_files PUBLIC ptxrt::runtime PRIVATE ZLIB::ZLIB)
