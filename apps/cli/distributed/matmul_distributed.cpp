// ptxrt matmul --distributed. Whatever can fail on one rank alone runs within on_every_rank().
#include <nlohmann/json.hpp>

#include "../choose_device.hpp"
#include "../job.hpp"
#include "../matmul_report.hpp"
#include "messages.hpp"
#include "ptxrt/mpi.hpp"
#include "support/format.hpp"
#include "verify_blocks.hpp"

namespace ptxrt::cli {
namespace {

/// Throws unless all ranks agree on every option that affects their messages. Devices and kernels
/// may differ.
void require_same_work(const MatmulRequest& request) {
  const auto& [a, b] = request.inputs;
  std::string options = request.in_double ? "--dtype f64" : "--dtype f32";
  if (!a.empty()) options += support::format(" -i {},{}", a, b);
  if (!request.expected.empty()) options += " -e " + request.expected;
  if (!request.output.empty()) options += " -o " + request.output;
  if (!request.device.empty()) options += " --device ...";
  mpi::messages::require_same(MPI_COMM_WORLD, "the command", "'" + options + "'");
}

/// This rank's device. The emulator is used only if no rank has a GPU, since one emulated rank
/// would hold up all the others.
Device device_of_rank(const std::string& name) {
  try {
    if (name.empty()) return mpi::local_device(MPI_COMM_WORLD);
  } catch (const mpi::RankError& error) {
    if (error.failed_count() != mpi::messages::size_of(MPI_COMM_WORLD)) throw;
  }
  std::optional<Device> device;
  on_every_rank([&] { device = choose_device(name); });
  return *device;
}

void show_ranks(const mpi::Grid& grid, const Device& device, const mpi::SummaTimes& times,
                std::size_t panel_count, MatmulReport& report) {
  struct Rank {
    int gpu;
    mpi::SummaTimes times;
  };
  const auto ranks = mpi::messages::from_all(MPI_COMM_WORLD, Rank{device.ordinal(), times});
  report.json()["grid"] = {grid.rows(), grid.columns()};
  report.json()["panels"] = panel_count;
  for (const auto& [gpu, its] : ranks) {
    report.json()["ranks"].push_back({{"gpu", gpu < 0 ? Json() : Json(gpu)},
                                      {"wall_ms", its.wall_ms},
                                      {"broadcast_ms", its.broadcast_ms},
                                      {"multiply_ms", its.multiply_ms}});
  }
  report.log(support::format(
      "SUMMA: {} in a {} x {} grid, {}; rank 0 broadcast for {:.3f} ms and multiplied for {:.3f} "
      "ms",
      support::count_of(ranks.size(), "rank"), grid.rows(), grid.columns(),
      support::count_of(panel_count, "panel"), times.broadcast_ms, times.multiply_ms));
}

/// Computes this rank's block of C, and returns it with the arithmetic that its kernels may have
/// used.
template <Real T>
std::pair<matrix::Matrix<T>, matrix::Arithmetic> product_on_grid(
    const MatmulRequest& request, const MatmulShape& shape, const mpi::Grid& grid,
    const matrix::Matrix<T>& a, const matrix::Matrix<T>& b, MatmulReport& report) {
  const Device device = device_of_rank(request.device);
  std::optional<Context> context;
  on_every_rank([&] { context.emplace(device); });
  report.show_problem(device, shape);
  report.finish("start", "Driver");

  std::optional<mpi::Summa<T>> summa(std::in_place, *context, grid, shape,
                                     mpi::SummaOptions{.local = request.options});
  matrix::Matrix<T> c;
  on_every_rank([&] { c = {a.rows, b.columns}; });
  report.show_kernel(summa->local_product().name(), summa->local_product().selection());
  report.finish("load", "Driver");

  const mpi::SummaTimes times = (*summa)(a.values, b.values, c.values);
  report.finish("compute", "CPUGPUOverlap");
  show_ranks(grid, device, times, summa->panel_count(), report);
  // With tensor cores, `automatic` may choose another kernel for a narrower panel.
  const matrix::Arithmetic arithmetic = arithmetic_of(
      device.has(Feature::tensor_cores) ? request.options.kernel : summa->local_product().kernel());
  summa.reset();
  context.reset();
  report.finish("free", "GPU");
  return {std::move(c), arithmetic};
}

template <Real T>
Status run_distributed(const MatmulRequest& request, MatmulReport& report) {
  const DistributedInput<T> a(request.inputs[0], [&](auto&) { return request.read_input<T>(0); });
  const DistributedInput<T> b(request.inputs[1], [&](auto&) { return request.read_input<T>(1); });
  MatmulShape shape;
  on_every_rank([&] { shape = request.shape_of(a.dimensions(), b.dimensions()); });
  std::optional<DistributedInput<double>> expected;
  if (!request.expected.empty()) {
    expected.emplace(request.expected,
                     [&](matrix::Digits& digits) { return request.read_expected(digits); });
    on_every_rank([&] { request.require_expected_fits(shape, expected->dimensions()); });
  }
  std::optional<DistributedOutput> output;
  if (!request.output.empty()) output.emplace(request.output);

  const auto grid = mpi::Grid::for_product(MPI_COMM_WORLD, shape.m, shape.n);
  matrix::Matrix<T> own_a = a.read_own(grid.block(shape.m, shape.k), request.tables);
  matrix::Matrix<T> own_b = b.read_own(grid.block(shape.k, shape.n), request.tables);
  report.finish("import", "IO");

  const auto [c, arithmetic] = product_on_grid(request, shape, grid, own_a, own_b, report);
  own_a = {};
  own_b = {};
  const matrix::Verdict verdict =
      verify_blocks(a, b, expected, grid.block(shape.m, shape.n), c, arithmetic);
  report.finish("verify", "Generic");
  if (output) {
    output->write(grid, {shape.m, shape.n}, c);
    report.finish("export", "IO");
  }
  return report.show_verdict(verdict, shape.m * shape.n);
}

}  // namespace

Status multiply_distributed(const MatmulRequest& request, MatmulReport& report) {
  try {
    require_same_work(request);
    return request.in_double ? run_distributed<double>(request, report)
                             : run_distributed<float>(request, report);
  } catch (const mpi::RankError&) {
    throw;
  } catch (const std::exception& error) {
    // The other ranks know nothing of this, and would wait for ever.
    matrix::print_note(
        support::format("rank {}: {}", mpi::messages::rank_in(MPI_COMM_WORLD), error.what()));
    MPI_Abort(MPI_COMM_WORLD, static_cast<int>(Status::unavailable));
    throw;
  }
}

}  // namespace ptxrt::cli
