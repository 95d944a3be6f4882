// The products inside the other routines.
#include "state.hpp"

namespace ptxrt::ops::potrf {

void LapackState::multiply(const Product& product) {
  Product p = product;
  gemm::Part part = p.is_upper_only ? gemm::Part::upper : gemm::Part::whole;
  if (p.c.is_transposed) {  // GEMM writes only by rows, so it computes Cᵀ = Bᵀ Aᵀ.
    std::swap(p.m, p.n);
    p.a = product.b.transposed();
    p.b = product.a.transposed();
    if (p.is_upper_only) part = gemm::Part::lower;
  }
  for (Size first = 0; first < p.k;) {
    const Size terms = std::min(p.max_terms, p.k - first);
    const Operand a = p.a.at(0, first);
    const Operand b = p.b.at(first, 0);
    products_.queue_checked(
        {.type = type(),
         .shape = {p.m, p.n, terms, a.is_transposed, b.is_transposed, a.pitch, b.pitch, p.c.pitch},
         .batch = {p.count, a.batch, b.batch, p.c.batch},
         .part = part,
         .a = a.memory,
         .b = b.memory,
         .c = p.c.memory},
        {.alpha = p.alpha, .beta = first == 0 ? p.beta : 1, .stream = stream_});
    first += terms;
  }
}

}  // namespace ptxrt::ops::potrf
