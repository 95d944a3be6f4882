#include "solver.hpp"

#include "common/variants.hpp"
#include "manifest.hpp"
#include "plans/panel_launch.hpp"

namespace ptxrt::ops::potrf {
namespace {

/// The most right-hand sides of one launch, which has a counter for each tile of them.
constexpr Size max_columns = Size{1023} * tile_side;
constexpr Size counter_bytes = (1 + max_columns / tile_side) * sizeof(unsigned);

/// The TRSM kernels are in the same images as the blocked factorisations.
Image trsm_image(const Device& device, DataType type, Math math, const LoadOptions& jit) {
  Variant variant = type_parameter(type);
  variant.set("KERNEL", math == Math::mma ? "blocked_mma" : "blocked_fma");
  return all_variants().select(device, to_string(variant), jit);
}

}  // namespace

Solver::Solver(const Context& context, const CholeskyDesc& desc, const LoadOptions& jit)
    : desc_(desc),
      device_(DeviceModel::of(context.device())),
      math_(desc.type == DataType::f64 && supports(device_, Math::mma, desc.type) ? Math::mma
                                                                                  : Math::fma),
      module_(context.load(trsm_image(context.device(), desc.type, math_, jit), jit)),
      scratch_(
          context.allocate<std::byte>(counter_bytes + (desc.n + tile_side) * size_of(desc.type))) {}

void Solver::operator()(const View<const std::byte>& u, const View<std::byte>& b,
                        const MatrixLayout& b_layout, const Stream& stream) const {
  const auto from = [&](const auto& matrix, Size element) {
    return matrix.subview(element * size_of(desc_.type));
  };
  const Size last = desc_.n - 1;
  const Size ldb = b_layout.pitch;
  for (Size left = 0; left < b_layout.columns; left += max_columns) {
    const Size columns = std::min(max_columns, b_layout.columns - left);
    queue_trsm(u, from(b, left), {desc_.n, columns, {desc_.lda, 1}, ldb}, stream);
    queue_trsm(from(u, last * (desc_.lda + 1)), from(b, last * ldb + left),
               {desc_.n, columns, {-Size{1}, -desc_.lda}, -ldb}, stream);
  }
}

void Solver::queue_trsm(const View<const std::byte>& v, const View<std::byte>& b,
                        const TrsmParams& params, const Stream& stream) const {
  const Size tiles = ceil_div(params.order, tile_side) * ceil_div(params.columns, tile_side);
  scratch_.fill({}, stream);
  if (params.columns == 1) {
    trsv_.launch({.grid = tiles, .block = tile_threads, .stream = stream}, v, b, scratch_,
                 scratch_.subview(counter_bytes), params);
    return;
  }
  LaunchConfig config = panel_config(device_, math_, desc_.type, tiles);
  config.stream = stream;
  trsm_.launch(config, v, b, scratch_, params);
}

}  // namespace ptxrt::ops::potrf
