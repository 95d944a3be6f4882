#include <ptxrt/mpi.hpp>

#include <iostream>
#include <vector>

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  const ptxrt::Context gpu(ptxrt::mpi::local_device(MPI_COMM_WORLD));
  const auto grid = ptxrt::mpi::Grid::for_product(MPI_COMM_WORLD, 30, 20);
  const ptxrt::mpi::Summa<float> product(gpu, grid, {.m = 30, .n = 20, .k = 50});

  const std::vector<float> a(grid.block(30, 50).size(), 2);  // this rank's blocks
  const std::vector<float> b(grid.block(50, 20).size(), 3);
  std::vector<float> c(grid.block(30, 20).size());
  product(a, b, c);
  std::cout << c[0] << '\n';  // 300
  MPI_Finalize();
}
