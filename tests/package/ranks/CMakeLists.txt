# The program of docs/distributed.md. scripts/test_package.sh builds it against the installed package.
cmake_minimum_required(VERSION 3.25)
project(ranks LANGUAGES CXX)

find_package(ptxrt REQUIRED COMPONENTS mpi)
add_executable(ranks ranks.cpp)
target_link_libraries(ranks PRIVATE ptxrt::mpi)
