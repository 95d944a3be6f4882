set(emulator_arithmetic
  arithmetic.cpp
  bits.cpp
  comparison.cpp
  conversion.cpp
  floating.cpp
  integer.cpp)
list(TRANSFORM emulator_arithmetic PREPEND src/emulator/arithmetic/)
