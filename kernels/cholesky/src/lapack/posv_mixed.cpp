// An FP64 solve by an FP32 factor and iterative refinement. Each step solves for a correction in
// FP32, and computes the new residual in FP64.
#include <cmath>

#include "state.hpp"

namespace ptxrt::ops::potrf {
namespace {

constexpr double unit_roundoff = 0x1p-53;
constexpr Size max_steps = 30;  ///< As in LAPACK's dsposv.

/// The largest backward errors among the columns. Both are infinite if a value is not finite.
struct BackwardError {
  double normwise = 0;
  double componentwise = 0;

  explicit BackwardError(std::span<const ResidualNorms> columns) {
    for (const ResidualNorms& norms : columns) {
      if (!std::isfinite(norms.scale) || !std::isfinite(norms.residual))
        normwise = componentwise = INFINITY;
      if (norms.residual != 0) normwise = std::max(normwise, norms.residual / norms.scale);
      componentwise = std::max(componentwise, norms.componentwise);
    }
  }
};

}  // namespace

/// One refinement, in its workspace.
class LapackState::Refinement {
 public:
  /// Where each part of the workspace starts, in bytes.
  struct Layout {
    Layout(Size order, Size columns)
        : tiles(ceil_div(order, tile_side)),
          partials(order * tiles * tile_side * sizeof(float)),
          x(partials + 2 * tiles * order * columns * sizeof(double)),
          residual(x + order * columns * sizeof(double)),
          norms(residual + order * columns * sizeof(double)),
          correction(norms + columns * sizeof(ResidualNorms)),
          end(correction + order * columns * sizeof(float)) {}

    Size tiles;
    Size partials;  ///< The FP32 factor comes before them.
    Size x;
    Size residual;
    Size norms;
    Size correction;
    Size end;
  };

  Refinement(LapackState& owner, const UpperTriangles& a, const Operand& b, Size columns,
             const View<std::byte>& memory)
      : owner_(owner),
        single_(*owner.single_),
        kernels_(owner.kernels_.refine()),
        a_(a),
        b_(b),
        params_{a.order, static_cast<unsigned>(columns), a.u.strides(), b.strides()},
        layout_(a.order, columns),
        memory_(memory),
        factor_{a.order, 1, {DataType::f32, memory, layout_.tiles * tile_side}} {}

  /// Writes X to B only if it reaches FP64's backward error.
  PosvMixedResult run() const {
    queue_band(kernels_.narrow, BandAction::copy, a_.diagonals(0), factor_.u, a_.u, 0,
               owner_.stream_);
    single_.potrf(factor_, OtherTriangle::zero, {});
    part(layout_.x, layout_.residual).as<double>().fill(0, owner_.stream_);
    queue_residual(0);

    // A failed pivot makes X NaN, which ends the loop like any step that gains too little.
    PosvMixedResult result;
    std::optional<BackwardError> before;
    while (true) {
      queue_correction();
      ++result.steps;
      const BackwardError now = measure();
      const bool has_gained = !before || now.normwise < before->normwise / 2 ||
                              now.componentwise < before->componentwise / 2;
      if (has_gained && now.componentwise > unit_roundoff / 4 && std::isfinite(now.normwise) &&
          result.steps < max_steps) {
        before = now;
        continue;
      }
      const double allowed = (std::sqrt(static_cast<double>(a_.order)) + 2) * unit_roundoff;
      result.refined = now.normwise <= allowed;
      break;
    }
    if (result.refined)
      owner_.copy(rectangle(a_.order, params_.columns, 1), b_,
                  by_columns(DataType::f64, layout_.x));
    return result;
  }

 private:
  [[nodiscard]] View<std::byte> part(Size first, Size end) const {
    return memory_.subview(first, end - first);
  }
  [[nodiscard]] Operand by_columns(DataType type, Size first) const {
    return {type, memory_.subview(first), a_.order, {}, true};
  }
  [[nodiscard]] View<std::byte> norms() const { return part(layout_.norms, layout_.correction); }

  /// A thread for each element of X.
  [[nodiscard]] LaunchConfig over_x() const {
    return {.grid = {layout_.tiles, params_.columns}, .block = tile_side, .stream = owner_.stream_};
  }

  /// With no tiles, the residual is B.
  void queue_residual(Size tiles) const {
    norms().as<double>().fill(0, owner_.stream_);
    kernels_.residual.launch(over_x(), b_.memory, memory_.subview(layout_.partials),
                             static_cast<unsigned>(tiles), memory_.subview(layout_.residual),
                             norms(), params_);
  }

  void queue_correction() const {
    const Operand correction = by_columns(DataType::f32, layout_.correction);
    kernels_.round.launch(over_x(), memory_.subview(layout_.residual), norms(), correction.memory,
                          a_.order);
    single_.trsm({a_.order, params_.columns, 1, factor_.u, correction, Sweep::both});
    kernels_.correct.launch(over_x(), correction.memory, norms(), memory_.subview(layout_.x),
                            a_.order);
  }

  /// Computes the residual of X, and waits for its norms.
  [[nodiscard]] BackwardError measure() const {
    kernels_.products.launch(
        {.grid = {layout_.tiles, layout_.tiles}, .block = 2 * tile_side, .stream = owner_.stream_},
        a_.u.memory, memory_.subview(layout_.x), memory_.subview(layout_.partials), params_);
    queue_residual(layout_.tiles);
    std::array<ResidualNorms, max_refined_columns> found{};
    const auto columns = std::span(found).first(params_.columns);
    norms().as<ResidualNorms>().download(columns, owner_.stream_);
    return BackwardError(columns);
  }

  LapackState& owner_;
  LapackState& single_;
  const KernelSet::Refine& kernels_;
  const UpperTriangles& a_;
  const Operand& b_;
  RefineParams params_;
  Layout layout_;
  View<std::byte> memory_;
  UpperTriangles factor_;
};

PosvMixedResult LapackState::posv_mixed(const UpperTriangles& a, const Operand& b, Size columns) {
  PosvMixedResult result;
  if (columns <= max_refined_columns) {
    if (!single_) single_ = std::make_unique<LapackState>(context(), DataType::f32, options_);
    const auto lock = single_->begin_call(stream_);
    matrices_.use({Refinement::Layout(a.order, columns).end, true}, {},
                  [&](const View<std::byte>& memory) {
                    result = Refinement(*this, a, b, columns, memory).run();
                  });
    if (result.refined) return result;
  }

  int failed_pivot = 0;
  matrices_.use({sizeof failed_pivot}, {}, [&](const View<std::byte>& memory) {
    const View<int> info = memory.subview(0, sizeof failed_pivot).as<int>();
    potrf(a, OtherTriangle::keep, {.failed_pivots = info});
    info.download(std::span(&failed_pivot, 1), stream_);
  });
  if (failed_pivot != 0) {
    result.failed_pivot = failed_pivot;
  } else {
    trsm({a.order, columns, 1, a.u, b, Sweep::both});
  }
  return result;
}

}  // namespace ptxrt::ops::potrf
