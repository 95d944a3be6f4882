// A Lapack without its element type. Each routine has a file in this folder, and takes arguments
// that lapack.cpp has checked. A stored lower triangle arrives as the upper one of the transpose.
#pragma once

#include "gemm/products.hpp"
#include "planner.hpp"
#include "ptxrt/kernels/lapack.hpp"
#include "substitution.hpp"

namespace ptxrt::ops::potrf {

/// The symmetric or triangular matrices of a batch, in their upper triangles. No size is 0.
struct UpperTriangles {
  Size order;
  Size count;
  Operand u;

  [[nodiscard]] BatchedPotrfParams params() const {
    return {order, 0, static_cast<unsigned>(count), u.strided()};
  }

  /// The diagonals from `first` to `last`, where 0 is the main one and 1 the next above it.
  [[nodiscard]] Band diagonals(Size first, Size last = SIZE_MAX) const {
    return {order, order, count, static_cast<long long>(first),
            static_cast<long long>(std::min(last, order - 1))};
  }
};

/// Where to halve an order beyond 1024, so that the first half is made of whole tiles.
constexpr Size half_of(Size order) { return order / 1024 * 512; }

/// Every element of a batch.
inline Band rectangle(Size rows, Size columns, Size count) {
  return {rows, columns, count, -static_cast<long long>(rows), static_cast<long long>(columns)};
}

/// C = alpha A B + beta C for a batch, with the sizes of MatmulShape.
struct Product {
  Size m;
  Size n;
  Size k;
  Size count;
  Operand a;
  Operand b;
  Operand c;
  double alpha;
  double beta;
  bool is_upper_only = false;  ///< See gemm::Part.

  /// K is taken in pieces of this length, which shortens the chains of roundings.
  Size max_terms = SIZE_MAX;
};

/// Queues a kernel of band.cuh. `from` is `to` where the action has one operand.
void queue_band(const Function& kernel, BandAction action, Band band, Operand to, Operand from,
                double value, const Stream& stream);

class LapackState {
 public:
  LapackState(const Context& context, DataType type, const LapackOptions& options);

  [[nodiscard]] const Context& context() const { return kernels_.context(); }
  [[nodiscard]] DataType type() const { return kernels_.type(); }

  /// Holds the lock that keeps threads from interleaving their launches, and names the stream of
  /// the routines below.
  [[nodiscard]] std::unique_lock<support::Mutex> begin_call(const Stream& stream);

  void potrf(const UpperTriangles& a, OtherTriangle other, const PotrfCall& outputs);
  void potri(const UpperTriangles& factor, OtherTriangle other);
  void trsm(const TriangularSystem& system, double alpha = 1);

  /// C = alpha A Aᵀ + beta C, where A has `k` columns. With `keep`, the other triangle stays as it
  /// is; any other choice lets parts of it be overwritten, and is left to finish_other().
  void syrk(const UpperTriangles& c, const Operand& a, Size k, const SyrkCall& factors,
            OtherTriangle other, Size max_terms = SIZE_MAX);
  void finish_other(const UpperTriangles& a, OtherTriangle other);

  PosvMixedResult posv_mixed(const UpperTriangles& a, const Operand& b, Size columns);
  void posv_mixed_async(const UpperTriangles& a, const Operand& b, Size columns,
                        const PosvMixedCall& call);

 private:
  class Refinement;

  struct RightHandSides {
    bool is_upper_triangular = false;  ///< Only for a backward sweep, which keeps those zeros.
    Size max_terms = SIZE_MAX;         ///< As in Product.
  };

  void potrf_in_tiles(const UpperTriangles& a);
  void potrf_alone(const UpperTriangles& a, OtherTriangle other);
  void potrf_by_halves(const UpperTriangles& a, OtherTriangle other);
  void solve_recursively(const TriangularSystem& system, double alpha, RightHandSides sides);

  void multiply(const Product& product);

  void copy(const Band& band, const Operand& to, const Operand& from);
  void fill(const Band& band, const Operand& to, double value);
  void scale(const Band& band, const Operand& to, double factor);
  void transpose(const UpperTriangles& a);

  /// Calls `write()`, and then restores the first `depth` diagonals of the other triangle.
  template <class Write>
  void keeping_other(const UpperTriangles& a, Size depth, Write write) {
    depth = std::min(depth, a.order - 1);
    if (depth == 0) return write();
    // With a pitch of `depth`, a band of depth + 1 diagonals has no gaps.
    const Size stride = a.order * (depth + 1);
    saved_.use({a.count * stride * size_of(type())}, {}, [&](const View<std::byte>& memory) {
      const Operand saved{type(), memory, depth, {stride}, !a.u.is_transposed};
      copy(a.diagonals(1, depth), saved, a.u.transposed());
      write();
      copy(a.diagonals(1, depth), a.u.transposed(), saved);
    });
  }

  support::Mutex mutex_;
  Stream stream_;

  LapackOptions options_;
  KernelSet kernels_;
  Substitution substitution_;
  gemm::Products products_;
  std::optional<Planner> planner_;       ///< For one large matrix.
  std::unique_ptr<LapackState> single_;  ///< The FP32 side of posv_mixed().

  Workspace factoring_;
  Workspace saved_;     ///< Parts of the other triangle.
  Workspace matrices_;  ///< The inverse factor of potri(), or the matrices of posv_mixed().
};

}  // namespace ptxrt::ops::potrf
