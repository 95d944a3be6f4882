#include "solver.hpp"

#include "family.hpp"

namespace ptxrt::potrf {
namespace {

/// Right-hand sides in one launch, which has a counter for each tile of them.
constexpr Size most_columns = Size{1024} * tile_side;

}  // namespace

Solver::Solver(const Context& context, const Job& job, const LoadOptions& jit)
    : job_(job),
      engine_(job.real_bytes == sizeof(double) && has_engine(job.device, Engine::mma)
                  ? Engine::mma
                  : Engine::fma),
      kernel_(context.load(substitution_image(job, engine_), jit).function("cholesky_substitute")),
      counters_(context.allocate<unsigned>(1 + most_columns / tile_side)) {}

void Solver::operator()(const View<const std::byte>& u, const View<std::byte>& b,
                        const dense::Stored& shape, const Stream& stream) const {
  const auto substitute = [&](Size u_first, Size b_first, const Substitution& system) {
    const Size tiles = ceil_div(system.order, tile_side) * ceil_div(system.columns, tile_side);
    LaunchConfig config = panel_config(job_, engine_, tiles);
    config.stream = stream;
    counters_.fill(0, stream);
    kernel_.launch(config, u.subview(u_first * job_.real_bytes),
                   b.subview(b_first * job_.real_bytes), counters_, system);
  };
  const Size last = job_.n - 1;
  for (Size left = 0; left < shape.columns; left += most_columns) {
    const Size columns = std::min(most_columns, shape.columns - left);
    substitute(0, left, {job_.n, columns, {job_.pitch, 1}, shape.pitch});
    substitute(last * (job_.pitch + 1), last * shape.pitch + left,
               {job_.n, columns, {-Size{1}, -job_.pitch}, -shape.pitch});
  }
}

}  // namespace ptxrt::potrf
