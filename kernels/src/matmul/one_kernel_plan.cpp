// The portable kernels, which all take (a, b, c, m, n, k) and one block per tile of C.
#include "fma_kernels.hpp"
#include "naive_kernels.hpp"
#include "plan.hpp"
#include "support/format.hpp"
#include "tiled_kernels.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

class OneKernelPlan final : public MatmulPlan {
 public:
  OneKernelPlan(MatmulKernel kernel, std::string name, const Module& module, MatmulShape shape,
                LaunchConfig config)
      : MatmulPlan(kernel, std::move(name), module),
        function_(module.function(format("matmul_{}", to_string(kernel)))),
        shape_(shape),
        config_(std::move(config)) {}

  void enqueue(const MatmulOperands& operands, const Stream& stream) const override {
    LaunchConfig config = config_;
    config.stream = stream;
    function_.launch(config, operands.a, operands.b, operands.c, shape_.m, shape_.n, shape_.k);
  }

 private:
  Function function_;
  MatmulShape shape_;
  LaunchConfig config_;
};

std::size_t tile_count(const MatmulShape& shape, std::size_t tile) {
  return ceil_div(shape.m, tile) * ceil_div(shape.n, tile);
}

/// Large tiles do a quarter more per second, but only once there are enough to fill the device.
unsigned fma_tile(const MatmulProblem& problem, const DeviceProperties& device) {
  const auto time = [&](std::size_t tile, std::size_t cost) {
    return ceil_div(tile_count(problem.shape, tile), device.sm_count) * cost;
  };
  const bool large = !problem.is_double && tile_count(problem.shape, 128) > device.sm_count &&
                     time(128, 3) <= time(64, 1);
  return large ? 128 : 64;
}

}  // namespace

std::unique_ptr<MatmulPlan> plan_one_kernel(const Context& context, const MatmulProblem& problem,
                                            const MatmulOptions& options) {
  const bool textbook = options.kernel != MatmulKernel::fma;
  const unsigned tile = textbook ? options.tile : fma_tile(problem, context.device().properties());
  if (textbook && tile != 8 && tile != 16 && tile != 32) {
    throw Error(ErrorKind::usage, format("the tile is {}, but must be 8, 16 or 32", tile));
  }
  LaunchConfig config{.grid = tile_count(problem.shape, tile),
                      .block = textbook ? Dim3(tile, tile) : Dim3(256)};
  const Bundle* bundle =
      textbook ? &embedded::NaiveKernels::bundle() : &embedded::FmaKernels::bundle();
  if (options.kernel == MatmulKernel::tiled) {
    bundle = &embedded::TiledKernels::bundle();
    config.shared_bytes = std::size_t{2} * tile * tile * (problem.is_double ? 8 : 4);
  }

  // The driver refuses threads_per_block beside a target, and lets it override the other bounds.
  LoadOptions jit = options.jit;
  if (textbook && !jit.threads_per_block && !jit.target && !jit.max_threads_per_block) {
    jit.threads_per_block = tile * tile;
  }
  const auto variant = format("REAL={} TILE={}", problem.is_double ? "double" : "float", tile);
  return std::make_unique<OneKernelPlan>(
      options.kernel,
      format("{} {} {}x{}", to_string(options.kernel), problem.is_double ? "f64" : "f32", tile,
             tile),
      context.load(bundle->select(context.device(), variant), jit), problem.shape, config);
}

}  // namespace ptxrt::detail
