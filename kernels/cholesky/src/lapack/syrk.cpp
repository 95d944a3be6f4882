// SYRK by GEMM. On Hopper one launch takes only the tiles of the triangle. Otherwise C is halved
// until its diagonal blocks are small, and those are computed whole.
#include "state.hpp"

namespace ptxrt::ops::potrf {

void LapackState::syrk(const UpperTriangles& c, const Operand& a, Size k, const SyrkCall& factors,
                       OtherTriangle other, Size max_terms) {
  if (k == 0 || factors.alpha == 0) return scale(c.diagonals(0), c.u, factors.beta);

  constexpr Size max_whole_order = 1024;
  const bool is_whole = c.order <= max_whole_order;
  const bool can_fold = kernels_.device().has_wgmma && !is_whole;
  Product product{.m = c.order,
                  .n = c.order,
                  .k = k,
                  .count = c.count,
                  .a = a,
                  .b = a.transposed(),
                  .c = c.u,
                  .alpha = factors.alpha,
                  .beta = factors.beta,
                  .is_upper_only = can_fold && c.order % fold_step == 0,
                  .max_terms = max_terms};
  if (is_whole || product.is_upper_only) {
    const Size overwritten = (is_whole ? c.order : gemm::fold_side) - 1;
    return keeping_other(c, other == OtherTriangle::keep ? overwritten : 0,
                         [&] { multiply(product); });
  }

  const Size top = (can_fold ? c.order : c.order / 2) / fold_step * fold_step;
  syrk({top, c.count, c.u}, a, k, factors, other, max_terms);
  product.m = top;
  product.n = c.order - top;
  product.b = a.at(top, 0).transposed();
  product.c = c.u.at(0, top);
  multiply(product);
  syrk({c.order - top, c.count, c.u.at(top, top)}, a.at(top, 0), k, factors, other, max_terms);
}

}  // namespace ptxrt::ops::potrf
