// POTRI: with Y = U⁻ᵀ from a triangular solve, A⁻¹ = YᵀY. Both steps skip most of Y's zeros.
#include "state.hpp"

namespace ptxrt::ops::potrf {

void LapackState::potri(const UpperTriangles& factor, OtherTriangle other) {
  const Size n = factor.order;
  const Size count = factor.count;
  const Size pitch = ceil_div(n, 4) * 4;
  matrices_.use({count * n * pitch * size_of(type())}, {}, [&](const View<std::byte>& memory) {
    const Operand y{type(), memory, pitch, {n * pitch}};
    fill(rectangle(n, n, count), y, 0);
    fill(factor.diagonals(0, 0), y, 1);
    // Each sum starts with its largest term, from Y's diagonal, so one long chain would round
    // badly. In FP32, GEMM's own chains are short.
    const Size max_terms = type() == DataType::f64 ? 128 : SIZE_MAX;
    solve_recursively({n, n, count, factor.u, y, Sweep::forward}, 1, {1, max_terms});

    // A panel of Y's rows adds to the leading block of A⁻¹ that ends where the panel does.
    const Size height = std::max<Size>(ceil_div(n, 4096) * 512, 1024);
    for (Size end = n; end != 0;) {
      const Size first = (end - 1) / height * height;
      syrk({end, count, factor.u}, y.at(first, 0).transposed(), end - first,
           {.beta = end == n ? 0.0 : 1.0}, other, max_terms);
      end = first;
    }
  });
  finish_other(factor, other);
}

}  // namespace ptxrt::ops::potrf
