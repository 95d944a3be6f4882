// POTRF: a group of lanes for each small matrix, one queue of tiles for a whole batch, or the
// blocked kernels of Cholesky for one large matrix after another. A very large FP64 matrix is
// halved first.
#include "state.hpp"

namespace ptxrt::ops::potrf {
namespace {

/// The blocked kernels have the shorter chain of pivots, and in FP32 the tensor cores. The queue of
/// tiles overlaps the chains of a batch, and needs no passes to keep or to transpose a triangle.
bool is_faster_alone(const UpperTriangles& a, const CholeskyCrossovers& crossovers) {
  if (a.u.batch.is_indirect) return false;
  if (a.count == 1) return a.order > crossovers.max_order_of_one_in_tiles;
  return a.order > (a.u.type == DataType::f32 ? crossovers.max_f32_batch_order_in_tiles
                                              : crossovers.max_f64_batch_order_in_tiles);
}

}  // namespace

void LapackState::potrf(const UpperTriangles& a, OtherTriangle other, const PotrfCall& outputs) {
  if (a.order <= max_small_order) {
    const KernelSet::Small& small = kernels_.small(a.order);
    small.factor.launch(small.config(a.count, stream_), a.u.memory, a.params(),
                        other == OtherTriangle::zero, outputs.failed_pivots,
                        outputs.log_determinants);
    if (other == OtherTriangle::mirror) finish_other(a, other);
    return;
  }

  if (is_faster_alone(a, kernels_.device().cholesky)) {
    for (Size i = 0; i < a.count; ++i) potrf_alone({a.order, 1, a.u.from(i)}, other);
  } else {
    potrf_in_tiles(a);
    finish_other(a, other);
  }
  if (outputs.failed_pivots.empty() && outputs.log_determinants.empty()) return;
  kernels_.elementwise().outcome.launch({.grid = a.count,
                                         .block = std::min<Size>(ceil_div(a.order, 64) * 32, 1024),
                                         .stream = stream_},
                                        a.u.memory, a.params(), outputs.failed_pivots,
                                        outputs.log_determinants);
}

void LapackState::potrf_in_tiles(const UpperTriangles& a) {
  constexpr Size max_tickets = Size{1} << 22U;
  const Size across = ceil_div(a.order, tile_side);
  const Size tiles = across * (across + 1) / 2;
  const Size step = std::clamp<Size>(max_tickets / tiles, 1, a.count);
  const auto counter_bytes = [&](Size count) {
    return (first_counter + count * across) * sizeof(unsigned);
  };
  factoring_.use({counter_bytes(step), true}, {}, [&](const View<std::byte>& counters) {
    for (BatchedPotrfParams params = a.params(); params.first < a.count; params.first += step) {
      const Size count = std::min(step, a.count - params.first);
      params.count = static_cast<unsigned>(count);
      counters.subview(0, counter_bytes(count)).as<unsigned>().fill(0, stream_);
      kernels_.tiles().factor.launch(kernels_.tiles_config(count * tiles, stream_), a.u.memory,
                                     counters, params);
    }
  });
}

/// The large products of the two middle steps run on the INT8 tensor cores.
void LapackState::potrf_by_halves(const UpperTriangles& a, OtherTriangle other) {
  const Size top = half_of(a.order);
  const UpperTriangles trailing{a.order - top, 1, a.u.at(top, top)};
  const Operand panel = a.u.at(0, top);
  potrf_alone({top, 1, a.u}, OtherTriangle::keep);
  trsm({top, trailing.order, 1, a.u, panel, Sweep::forward});
  syrk(trailing, panel.transposed(), top, {.alpha = -1, .beta = 1}, OtherTriangle::keep);
  potrf_alone(trailing, OtherTriangle::keep);
  finish_other(a, other);
}

void LapackState::potrf_alone(const UpperTriangles& a, OtherTriangle other) {
  const DeviceModel& device = kernels_.device();
  if (type() == DataType::f64 && device.has_tensor_cores &&
      a.order > device.cholesky.max_f64_blocked_order)
    return potrf_by_halves(a, other);
  if (!planner_) planner_.emplace(context(), type(), CholeskyOptions{.jit = options_.jit});
  const auto plan = planner_->plan({type(), a.order, a.u.pitch, other != OtherTriangle::zero});
  const auto factor = [&] {
    factoring_.use(plan->workspace, {}, [&](const View<std::byte>& scratch) {
      plan->launch(a.u.memory, scratch, stream_);
    });
  };

  // The blocked kernels take the triangle that is the upper one in memory.
  const UpperTriangles by_rows{a.order, 1, a.u.transposed(a.u.is_transposed)};
  if (a.u.is_transposed) transpose(by_rows);
  other == OtherTriangle::keep ? keeping_other(by_rows, syrk_tile_side - 1, factor) : factor();
  if (other == OtherTriangle::mirror) return finish_other(by_rows, other);
  if (a.u.is_transposed) transpose(by_rows);
}

}  // namespace ptxrt::ops::potrf
