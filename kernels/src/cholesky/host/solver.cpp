#include "solver.hpp"

#include "family.hpp"

namespace ptxrt::potrf {
namespace {

/// Right-hand sides in one launch, which has a counter for each tile of them.
constexpr Size most_columns = Size{1023} * tile_side;
constexpr Size counter_bytes = (1 + most_columns / tile_side) * sizeof(unsigned);

}  // namespace

Solver::Solver(const Context& context, const Job& job, const LoadOptions& jit)
    : job_(job),
      engine_(job.real_bytes == sizeof(double) && has_engine(job, Engine::mma) ? Engine::mma
                                                                               : Engine::fma),
      module_(context.load(substitution_image(job, engine_, jit), jit)),
      zeros_(context.allocate<std::byte>(counter_bytes + (job.n + tile_side) * job.real_bytes)) {}

void Solver::operator()(const View<const std::byte>& u, const View<std::byte>& b,
                        const dense::Stored& shape, const Stream& stream) const {
  const auto from = [&](const auto& matrix, Size element) {
    return matrix.subview(element * job_.real_bytes);
  };
  const Size last = job_.n - 1;
  for (Size left = 0; left < shape.columns; left += most_columns) {
    const Size columns = std::min(most_columns, shape.columns - left);
    substitute(u, from(b, left), {job_.n, columns, {job_.pitch, 1}, shape.pitch}, stream);
    substitute(from(u, last * (job_.pitch + 1)), from(b, last * shape.pitch + left),
               {job_.n, columns, {-Size{1}, -job_.pitch}, -shape.pitch}, stream);
  }
}

void Solver::substitute(const View<const std::byte>& v, const View<std::byte>& b,
                        const Substitution& system, const Stream& stream) const {
  const Size tiles = ceil_div(system.order, tile_side) * ceil_div(system.columns, tile_side);
  zeros_.fill({}, stream);
  if (system.columns == 1) {
    one_.launch({.grid = tiles, .block = tile_threads, .stream = stream}, v, b, zeros_,
                zeros_.subview(counter_bytes), system);
    return;
  }
  LaunchConfig config = panel_config(job_, engine_, tiles);
  config.stream = stream;
  many_.launch(config, v, b, zeros_, system);
}

}  // namespace ptxrt::potrf
