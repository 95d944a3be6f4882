// An FP64 solve by an FP32 factor and iterative refinement. Each step solves for a correction in
// FP32, and computes the new residual in FP64. The device decides when the steps end, so the host
// may queue more of them than are needed.
#include "state.hpp"

namespace ptxrt::ops::potrf {
namespace {

// The steps that posv_mixed() queues before it first asks the device, and between its later
// questions. A needless step costs less than a question, and condition 1e4 takes four or five.
constexpr Size first_steps = 5;
constexpr Size later_steps = 2;

}  // namespace

/// One refinement, in its workspace.
class LapackState::Refinement {
 public:
  /// Where each part of the workspace starts, in bytes.
  struct Layout {
    Layout(Size order, Size columns)
        : tiles(ceil_div(order, tile_side)),
          sweep_bytes(first_counter * sizeof(unsigned) +
                      (tiles - 1) * tile_side * (columns == 1 ? 1 : few_columns) * sizeof(float)),
          scratch(order * tiles * tile_side * sizeof(float)),
          partials(scratch + 2 * sweep_bytes),
          x(partials + 2 * tiles * order * columns * sizeof(double)),
          residual(x + order * columns * sizeof(double)),
          state(residual + order * columns * sizeof(double)),
          correction(state + sizeof(RefineState)),
          end(correction + order * columns * sizeof(float)) {}

    Size tiles;
    Size sweep_bytes;  ///< The scratch memory of each sweep.
    Size scratch;      ///< The FP32 factor comes before it.
    Size partials;
    Size x;
    Size residual;
    Size state;
    Size correction;
    Size end;
  };

  /// Calls `use` with a Refinement for this system.
  template <class Use>
  static void with(LapackState& owner, const UpperTriangles& a, const Operand& b, Size columns,
                   Use use) {
    if (!owner.single_)
      owner.single_ = std::make_unique<LapackState>(owner.context(), DataType::f32, owner.options_);
    const auto lock = owner.single_->begin_call(owner.stream_);
    owner.matrices_.use(
        {Layout(a.order, columns).end, true}, {},
        [&](const View<std::byte>& memory) { use(Refinement(owner, a, b, columns, memory)); });
  }

  /// Queues the FP32 factorisation, and the residual of X = 0.
  void queue_start(const View<int>& failed_pivot) const {
    state().as<unsigned>().fill(0, stream_);
    queue_band(kernels_.narrow, BandAction::copy, a_.diagonals(0), factor_.u, a_.u, 0, stream_);
    single_.potrf(factor_, OtherTriangle::zero, {.failed_pivots = failed_pivot});
    queue_residual(0);
  }

  void queue_steps(Size count) const {
    for (Size i = 0; i < count; ++i) {
      queue_sweep(Sweep::forward);
      queue_sweep(Sweep::backward);
      kernels_.products.launch(
          {.grid = {layout_.tiles, layout_.tiles}, .block = 2 * tile_side, .stream = stream_},
          a_.u.memory, from(layout_.x), from(layout_.partials), state(), params_);
      queue_residual(layout_.tiles);
    }
  }

  /// Writes X to B only if the steps have ended, at FP64's backward error.
  void queue_finish(const View<int>& refined, const View<int>& steps) const {
    kernels_.finish.launch(over_x(), b_.memory, from(layout_.x), state(), refined, steps, params_);
  }

  /// Waits for the stream.
  [[nodiscard]] RefineProgress progress() const {
    RefineProgress found{};
    state().subview(0, sizeof found).as<RefineProgress>().download(std::span(&found, 1), stream_);
    return found;
  }

 private:
  Refinement(LapackState& owner, const UpperTriangles& a, const Operand& b, Size columns,
             const View<std::byte>& memory)
      : single_(*owner.single_),
        kernels_(owner.kernels_.refine()),
        stream_(owner.stream_),
        a_(a),
        b_(b),
        layout_(a.order, columns),
        params_{a.order, static_cast<unsigned>(columns), a.u.strides(), b.strides(),
                2 * layout_.sweep_bytes / sizeof(unsigned)},
        memory_(memory),
        factor_{a.order, 1, {DataType::f32, memory, layout_.tiles * tile_side}} {}

  [[nodiscard]] View<std::byte> from(Size first) const { return memory_.subview(first); }
  [[nodiscard]] View<std::byte> state() const {
    return memory_.subview(layout_.state, sizeof(RefineState));
  }

  /// A thread for each element of X.
  [[nodiscard]] LaunchConfig over_x() const {
    return {.grid = {layout_.tiles, params_.columns}, .block = tile_side, .stream = stream_};
  }

  /// With no tiles, the residual is B.
  void queue_residual(Size tiles) const {
    kernels_.residual.launch(over_x(), b_.memory, from(layout_.partials),
                             static_cast<unsigned>(tiles), from(layout_.residual),
                             from(layout_.scratch), state(), params_);
  }

  void queue_sweep(Sweep sweep) const {
    const Operand correction{DataType::f32, from(layout_.correction), a_.order, {}, true};
    TrsmParams params{.order = a_.order,
                      .columns = params_.columns,
                      .v = factor_.u.strided(),
                      .b = correction.strided(),
                      .unit_diagonal = false,
                      .slabs = 1,
                      .first_job = 0,
                      .jobs = 1};
    const bool is_backward = sweep == Sweep::backward;
    if (is_backward) params.reverse();
    (params_.columns == 1 ? kernels_.sweep.one : kernels_.sweep.few)
        .launch({.grid = layout_.tiles, .block = tile_threads, .stream = stream_}, factor_.u.memory,
                correction.memory, from(layout_.scratch + (is_backward ? layout_.sweep_bytes : 0)),
                from(layout_.residual), from(layout_.x), state(), params, is_backward);
  }

  LapackState& single_;
  const KernelSet::Refine& kernels_;
  const Stream& stream_;
  const UpperTriangles& a_;
  const Operand& b_;
  Layout layout_;
  RefineParams params_;
  View<std::byte> memory_;
  UpperTriangles factor_;
};

void LapackState::posv_mixed_async(const UpperTriangles& a, const Operand& b, Size columns,
                                   const PosvMixedCall& call) {
  Refinement::with(*this, a, b, columns, [&](const Refinement& refinement) {
    refinement.queue_start(call.failed_pivot);
    refinement.queue_steps(std::min<Size>(call.max_steps, max_refinement_steps));
    refinement.queue_finish(call.refined, call.steps);
  });
}

PosvMixedResult LapackState::posv_mixed(const UpperTriangles& a, const Operand& b, Size columns) {
  RefineProgress progress{};
  if (columns <= max_refined_columns) {
    Refinement::with(*this, a, b, columns, [&](const Refinement& refinement) {
      refinement.queue_start({});
      for (Size count = first_steps; !progress.has_stopped; count = later_steps) {
        refinement.queue_steps(count);
        refinement.queue_finish({}, {});
        progress = refinement.progress();
      }
    });
  }
  PosvMixedResult result{progress.is_refined, progress.steps};
  if (result.refined) return result;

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
