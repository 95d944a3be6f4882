// POTRI: with X from the triangular solve U X = I, A⁻¹ = X Xᵀ. Both steps skip most of X's zeros.
//
// A X Xᵀ - I is Uᵀ (U X - I) Xᵀ + (X U - I)ᵀ. A small U X - I bounds both terms by a multiple of
// u ||A|| ||A⁻¹||, which a small X U - I, from the other solve, would not.
#include "state.hpp"

namespace ptxrt::ops::potrf {

void LapackState::potri(const UpperTriangles& factor, OtherTriangle other) {
  const Size n = factor.order;
  const Size count = factor.count;
  const Size pitch = ceil_div(n, 4) * 4;
  matrices_.use({count * n * pitch * size_of(type())}, {}, [&](const View<std::byte>& memory) {
    const Operand x{type(), memory, pitch, {n * pitch}};
    fill(rectangle(n, n, count), x, 0);
    fill(factor.diagonals(0, 0), x, 1);
    // A term from X's diagonal outweighs the others, so a long chain after it would round
    // badly. In FP32, GEMM's own chains are short.
    const Size max_terms = type() == DataType::f64 ? 128 : SIZE_MAX;
    solve_recursively({n, n, count, factor.u, x, Sweep::backward}, 1, {true, max_terms});

    // A panel of X's columns adds to the leading block of A⁻¹ that ends where the panel does.
    const Size height = std::max<Size>(ceil_div(n, 4096) * 512, 1024);
    for (Size end = n; end != 0;) {
      const Size first = (end - 1) / height * height;
      syrk({end, count, factor.u}, x.at(0, first), end - first, {.beta = end == n ? 0.0 : 1.0},
           other, max_terms);
      end = first;
    }

    // Tensor cores truncate, so in FP32 the diagonal's sums of squares would all come out low.
    if (type() == DataType::f64 || n <= max_small_order) return;
    constexpr Size threads = 256;
    kernels_.elementwise().row_squares.launch(
        {.grid = ceil_div(count * n * 32, threads), .block = threads, .stream = stream_}, x.memory,
        pitch, factor.u.memory, factor.params());
  });
  finish_other(factor, other);
}

}  // namespace ptxrt::ops::potrf
