#include <cmath>

#include "job.hpp"
#include "panels.hpp"

namespace ptxrt::test {
namespace {

/// Small integers, which every kernel multiplies exactly, with no period that could hide a shift.
int element_of(std::uint64_t matrix, std::uint64_t row, std::uint64_t column) {
  std::uint64_t bits = (matrix << 48U | row << 24U | column) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 29U) * 0xBF58476D1CE4E5B9U;
  return static_cast<int>(bits >> 60U) - 8;
}

template <class T>
std::vector<T> block_of(std::uint64_t matrix, const mpi::Block& block) {
  std::vector<T> values(block.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<T>(element_of(matrix, block.first_row + i / block.columns,
                                          block.first_column + i % block.columns));
  }
  return values;
}

/// Checks every `stride`th element of this rank's block, after each of two calls.
template <Real T>
void expect_exact(const Context& context, const mpi::Grid& grid, const MatmulShape& shape,
                  const mpi::SummaOptions& options, std::size_t stride = 1) {
  const mpi::Summa<T> summa(context, grid, shape, options);
  const mpi::Block own = grid.block(shape.m, shape.n);
  for (const std::uint64_t seed : {1, 3}) {
    std::vector<T> c(own.size(), NAN);
    summa(block_of<T>(seed, grid.block(shape.m, shape.k)),
          block_of<T>(seed + 1, grid.block(shape.k, shape.n)), c);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < c.size(); i += stride) {
      int sum = 0;
      for (std::size_t k = 0; k < shape.k; ++k) {
        sum += element_of(seed, own.first_row + i / own.columns, k) *
               element_of(seed + 1, k, own.first_column + i % own.columns);
      }
      wrong += c[i] == static_cast<T>(sum) ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0) << shape.m << " x " << shape.n << " x " << shape.k << " on a grid of "
                        << grid.rows() << " x " << grid.columns();
  }
}

std::vector<mpi::Grid> every_grid() {
  std::vector<mpi::Grid> grids;
  for (int rows = 1; rows <= rank_count(); ++rows) {
    if (rank_count() % rows == 0) grids.emplace_back(MPI_COMM_WORLD, rows);
  }
  return grids;
}

using SummaProduct = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(SummaProduct);

TEST_P(SummaProduct, IsExactForRaggedTinyAndEmptyShapesOnEveryGrid) {
  const MatmulOptions quick{.kernel = MatmulKernel::tiled, .tile = 8};
  for (const mpi::Grid& grid : every_grid()) {
    for (const MatmulShape& shape :
         {MatmulShape{13, 11, 23}, MatmulShape{1, 1, 1}, MatmulShape{2, 3, 2}, MatmulShape{5, 3, 0},
          MatmulShape{0, 3, 5}, MatmulShape{3, 0, 5}}) {
      expect_exact<float>(gpu(), grid, shape, {.local = quick, .panel_width = 4});
    }
  }
}

TEST_P(SummaProduct, IsExactWithTheDefaults) {
  expect_exact<double>(gpu(), mpi::Grid::for_product(MPI_COMM_WORLD, 19, 21), {19, 21, 37}, {});
}

using SummaOnGpu = OnGpu;

TEST_F(SummaOnGpu, IsExactWithManyLargePanelsUnderWay) {
  for (const mpi::Grid& grid : every_grid())
    expect_exact<float>(gpu(), grid, {2051, 1027, 2309}, {.panel_width = 256}, 997);
}

using SummaFailure = OnEmulator;

TEST_F(SummaFailure, OneRanksMistakeThrowsOnAll) {
  const mpi::Grid grid(MPI_COMM_WORLD, 1);
  const mpi::Summa<float> summa(gpu(), grid, {4, 4, 4}, {.local = {.kernel = MatmulKernel::naive}});
  const std::vector<float> ones(grid.block(4, 4).size(), 1);
  std::vector<float> c(ones.size() + (is_last_rank() ? 1 : 0));
  EXPECT_THAT(message_of([&] { return summa(ones, ones, c); }), HasSubstr("summa: C has"));
  c.resize(ones.size());
  const mpi::SummaTimes times = summa(ones, ones, c);
  EXPECT_THAT(c, testing::Each(4));
  EXPECT_GT(times.multiply_ms, 0);
  EXPECT_EQ(summa.panel_count(), rank_count());

  const auto refusal = [&](const MatmulShape& shape, const mpi::SummaOptions& options) {
    return message_of([&] { return mpi::Summa<float>(gpu(), grid, shape, options); });
  };
  const auto kernel = is_last_rank() ? MatmulKernel::split : MatmulKernel::naive;
  EXPECT_THAT(refusal({4, 4, 4}, {.local = {.kernel = kernel}}), HasSubstr("split"));
  EXPECT_THAT(refusal({4, 4, 4, true}, {}), HasSubstr("no transposes"));
  if (rank_count() == 1) return;
  EXPECT_THAT(refusal({4, 4, is_last_rank() ? 5U : 4U}, {}),
              HasSubstr("4 x 4 x 5 in f32 with panel_width 0, but on rank 0 it is 4 x 4 x 4"));
}

TEST_F(SummaFailure, AKernelThatFaultsOnOneRankThrowsOnAll) {
  const Context context =
      is_last_rank() ? Context(Device::emulator({.instruction_budget = 10})) : gpu();
  const mpi::Grid grid(MPI_COMM_WORLD, 1);
  const mpi::Summa<float> summa(context, grid, {8, 8, 8},
                                {.local = {.kernel = MatmulKernel::naive}, .panel_width = 1});
  const std::vector<float> ones(grid.block(8, 8).size(), 1);
  std::vector<float> c(ones.size());
  const auto error = thrown_by<mpi::RankError>([&] { return summa(ones, ones, c); });
  EXPECT_EQ(error.kind(), ErrorKind::fault);
  EXPECT_EQ(error.rank(), rank_count() - 1);
}

TEST(GridOfRanks, FollowsTheShapeOfTheProduct) {
  const auto rows_for = [](std::size_t m, std::size_t n) {
    return mpi::Grid::for_product(MPI_COMM_WORLD, m, n).rows();
  };
  EXPECT_EQ(rows_for(256, 917504), 1);
  EXPECT_EQ(rows_for(917504, 256), rank_count());
  EXPECT_EQ(rows_for(1000, 1000), rank_count() == 4 ? 2 : rank_count());
  for (const int rows : {0, 5}) {
    EXPECT_THAT(message_of([&] { return mpi::Grid(MPI_COMM_WORLD, rows); }),
                HasSubstr("cannot have"));
  }
}

TEST(GridOfRanks, PanelsCoverKWithinTheirOwnersOnGridsOfAnySize) {
  for (const std::size_t k : {std::size_t{5}, std::size_t{1000}, std::size_t{5} << 32U}) {
    for (const auto& [rows, columns] : {std::pair(2, 3), std::pair(32, 31), std::pair(7, 1)}) {
      std::size_t done = 0;
      for (const auto& [part, column, row] : mpi::cut_into_panels(k, rows, columns, k / 5)) {
        const mpi::IndexRange of_a = mpi::even_part(k, columns, column);
        const mpi::IndexRange of_b = mpi::even_part(k, rows, row);
        EXPECT_EQ(part.first, done);
        EXPECT_THAT(part.count, AllOf(testing::Gt(0), testing::Le(k / 5)));
        EXPECT_GE(part.first, std::max(of_a.first, of_b.first));
        EXPECT_LE(part.end(), std::min(of_a.end(), of_b.end()));
        done = part.end();
      }
      EXPECT_EQ(done, k);
    }
  }
}

}  // namespace
}  // namespace ptxrt::test
