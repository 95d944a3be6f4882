// SYRK by GEMM. On Hopper one launch takes only the tiles of the triangle. Otherwise C is halved
// until its diagonal blocks are small, and those are computed whole.
#include "state.hpp"

namespace ptxrt::ops::potrf {

void LapackState::syrk(const UpperTriangles& c, const Operand& a, Size k, const SyrkCall& factors,
                       OtherTriangle other, Size max_terms) {
  if (k == 0 || factors.alpha == 0) return scale(c.diagonals(0), c.u, factors.beta);

  constexpr Size max_whole_order = 1024;
  const bool is_whole = c.order <= max_whole_order;
  Product product{.m = c.order,
                  .n = c.order,
                  .k = k,
                  .count = c.count,
                  .a = a,
                  .b = a.transposed(),
                  .c = c.u,
                  .alpha = factors.alpha,
                  .beta = factors.beta,
                  .is_upper_only = kernels_.device().has_wgmma && !is_whole,
                  .max_terms = max_terms};
  if (product.is_upper_only) return multiply(product);
  if (is_whole)
    return keeping_other(c, other == OtherTriangle::keep ? c.order : 0, [&] { multiply(product); });

  const Size top = half_of(c.order);
  syrk({top, c.count, c.u}, a, k, factors, other, max_terms);
  product.m = top;
  product.n = c.order - top;
  product.b = a.at(top, 0).transposed();
  product.c = c.u.at(0, top);
  multiply(product);
  syrk({c.order - top, c.count, c.u.at(top, top)}, a.at(top, 0), k, factors, other, max_terms);
}

}  // namespace ptxrt::ops::potrf
