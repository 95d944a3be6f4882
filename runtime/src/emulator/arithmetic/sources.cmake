set(emulator_arithmetic
  approximate.cpp
  arithmetic.cpp
  bits.cpp
  carry.cpp
  comparison.cpp
  conversion.cpp
  floating.cpp
  formats.cpp
  half.cpp
  integer.cpp
  video.cpp)
list(TRANSFORM emulator_arithmetic PREPEND src/emulator/arithmetic/)
