// TRSM. A large system is halved: one half is solved, a product updates the other, and that is
// solved. Nearly all the arithmetic is then GEMM's, and no block is ever inverted.
#include "state.hpp"

namespace ptxrt::ops::potrf {
namespace {

bool gains_from_gemm(const TriangularSystem& system, const DeviceModel& device) {
  const CholeskyCrossovers& crossovers = device.cholesky;
  const Size max_elements = system.u.type == DataType::f32
                                ? crossovers.max_f32_substituted_elements
                                : crossovers.max_f64_substituted_elements;
  return system.order > crossovers.max_substituted_order && system.columns > tile_side &&
         system.count * system.order * system.columns > max_elements * device.sm_count;
}

}  // namespace

void LapackState::trsm(const TriangularSystem& system, double alpha) {
  if (alpha == 0) return fill(rectangle(system.order, system.columns, system.count), system.b, 0);
  solve_recursively(system, alpha, {});
}

void LapackState::solve_recursively(const TriangularSystem& system, double alpha,
                                    RightHandSides sides) {
  if (!gains_from_gemm(system, kernels_.device())) {
    scale(rectangle(system.order, system.columns, system.count), system.b, alpha);
    return substitution_(system, stream_);
  }
  if (system.sweep == Sweep::both) {
    TriangularSystem half = system;
    half.sweep = Sweep::forward;
    solve_recursively(half, alpha, sides);
    half.sweep = Sweep::backward;
    return solve_recursively(half, 1, sides);
  }

  const Size leaf = kernels_.device().cholesky.max_substituted_order;
  const Size top = ceil_div(system.order, 2 * leaf) * leaf;
  const Size zero_columns = sides.is_upper_triangular ? top : 0;  // In the lower half.
  TriangularSystem upper = system;
  upper.order = top;
  TriangularSystem lower = system;
  lower.order -= top;
  lower.columns -= zero_columns;
  lower.u = system.u.at(top, top);
  lower.b = system.b.at(top, zero_columns);

  const bool is_forward = system.sweep == Sweep::forward;
  const TriangularSystem& first = is_forward ? upper : lower;
  const TriangularSystem& second = is_forward ? lower : upper;
  solve_recursively(first, alpha, sides);
  multiply({.m = second.order,
            .n = first.columns,
            .k = first.order,
            .count = system.count,
            .a = system.u.at(0, top).transposed(is_forward),
            .b = first.b,
            .c = second.b.at(0, zero_columns),
            .alpha = -1,
            .beta = alpha,
            .max_terms = sides.max_terms});
  solve_recursively(second, 1, sides);
}

}  // namespace ptxrt::ops::potrf
