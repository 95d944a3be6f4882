ptxrt_tests(instruction_tests SOURCES
  batch.cpp
  bound.cpp
  families.cpp
  form.cpp
  image_probes.cpp
  instructions_test.cpp
  matrix_data.cpp
  matrix_probes.cpp
  probes_test.cpp
  recording.cpp
  samples.cpp
  tensor_probes.cpp
  warp_probe.cpp
  LIBRARIES ptxrt_internals)
