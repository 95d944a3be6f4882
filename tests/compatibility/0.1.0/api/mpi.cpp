// Uses all of ptxrt::mpi 0.1.0 on two ranks, each of which prints "passed".
#include <iostream>
#include <ptxrt/mpi.hpp>
#include <vector>

#define CHECK(...) \
  if (!(__VA_ARGS__)) throw std::logic_error(#__VA_ARGS__)

namespace mpi = ptxrt::mpi;

int size_of(MPI_Comm communicator) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  return size;
}

void use_all() {
  const int rank = mpi::local_rank(MPI_COMM_WORLD);
  const ptxrt::Context gpu(mpi::local_device(MPI_COMM_WORLD));
  int failures = 0;
  try {
    mpi::run_together(MPI_COMM_WORLD, [&] {
      if (rank == 1) throw ptxrt::Error(ptxrt::ErrorKind::input, "no");
    });
  } catch (const mpi::RankError& error) {
    CHECK(error.rank() == 1 && error.kind() == ptxrt::ErrorKind::input);
    failures = mpi::RankError(error, 1, error.failed_count()).failed_count();
  }
  CHECK(failures == 1);

  const ptxrt::Compilation made = mpi::compile(
      MPI_COMM_WORLD, gpu.device(), ptxrt::Source::read("fill.cu"), {.defines = {{"VALUE", "9"}}});
  const auto x = gpu.zeros<int>(1);
  gpu.load(made.image).function("fill").launch({}, x, 1);
  CHECK(x.download().at(0) == 9);

  const mpi::Grid grid(MPI_COMM_WORLD, 2);
  CHECK(grid.rows() == 2 && grid.columns() == 1 && grid.row() == rank && grid.column() == 0);
  CHECK(size_of(grid.communicator()) == 2 && size_of(grid.column_communicator()) == 2);
  CHECK(size_of(grid.row_communicator()) == 1);
  CHECK(mpi::Grid::for_product(MPI_COMM_WORLD, 2, 1000).columns() == 2);
  CHECK(grid.block(5, 3, 1) ==
        mpi::Block{.first_row = 3, .first_column = 0, .rows = 2, .columns = 3});

  const mpi::SummaOptions options{.local = {ptxrt::MatmulKernel::naive}, .panel_width = 2};
  const mpi::Summa<double> product(gpu, grid, {.m = 5, .n = 3, .k = 8}, options);
  const std::vector<double> a(grid.block(5, 8).size(), 2);
  const std::vector<double> b(grid.block(8, 3).size(), 3);
  std::vector<double> c(grid.block(5, 3).size());
  const mpi::SummaTimes times = product(a, b, c);
  CHECK(c == std::vector<double>(c.size(), 48) && product.panel_count() == 4);
  CHECK(times.wall_ms > 0 && times.broadcast_ms >= 0 && times.multiply_ms >= 0);
  CHECK(product.local_product().kernel() == ptxrt::MatmulKernel::naive);
}

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  use_all();
  std::cout << "passed\n" << std::flush;
  MPI_Finalize();
}
