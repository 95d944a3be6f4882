ptxrt_tests(instruction_tests SOURCES
  batch.cpp
  bound.cpp
  families.cpp
  form.cpp
  instructions_test.cpp
  recording.cpp
  samples.cpp)
