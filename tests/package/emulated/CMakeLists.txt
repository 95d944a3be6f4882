# A CUDA project that knows nothing of ptxrt. scripts/test_package.sh runs its tests on the emulator.
cmake_minimum_required(VERSION 3.25)
project(squares LANGUAGES CUDA)

add_executable(squares squares.cu)

enable_testing()
add_test(NAME squares COMMAND squares)
