// A = UᵀU for a symmetric positive-definite, row-major A. docs/cholesky.md describes the kernels
// and their accuracy.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ptxrt/family.hpp"
#include "ptxrt/kernels/real.hpp"

namespace ptxrt {

namespace potrf {
class Factorisation;
}

/// A is n x n, and n may be 0.
struct CholeskyShape {
  std::size_t n = 0;

  /// Elements from one row's start to the next. With 0 the rows have no gaps, and the matrix must
  /// fill its view or span exactly; otherwise it need only fit.
  std::size_t lda = 0;

  bool operator==(const CholeskyShape&) const = default;
};

/// B is n x `columns`, with a right-hand side in each column.
struct CholeskySolveShape {
  std::size_t columns = 1;
  std::size_t ldb = 0;  ///< As CholeskyShape::lda.

  bool operator==(const CholeskySolveShape&) const = default;
};

enum class CholeskyKernel {
  automatic,     ///< The fastest, which is the next.
  blocked,       ///< In tiles, and on tensor cores where they are as accurate.
  per_column,    ///< The textbook's, with two launches for each column.
  single_block,  ///< The textbook's, by one block.
};

/// "auto", "blocked", "per-column" or "single-block".
std::string_view to_string(CholeskyKernel kernel);

struct CholeskyOptions {
  CholeskyKernel kernel = CholeskyKernel::automatic;
  LoadOptions jit{};
  Variant variant{};       ///< Only variants with these values are considered; see variants().
  TuningResults tuning{};  ///< From Cholesky::tuning().
};

struct [[nodiscard]] CholeskyResult {
  /// The first pivot that is not positive and finite, counted from 1 as in LAPACK. The square of U
  /// above and left of it is right, and the rest is of no use.
  std::optional<std::size_t> failed_pivot{};

  double log_determinant = 0;  ///< The natural logarithm of A's, or NaN if a pivot failed.
};

/// Factorisations of one shape, with their kernel chosen and loaded, to be run any number of times.
/// Copies share the workspace, so calls must not overlap: keep them on one stream.
template <Real T>
class Cholesky {
 public:
  Cholesky(const Context& context, const CholeskyShape& shape, const CholeskyOptions& options = {});

  /// Queues the factorisation, without allocating or waiting. It reads the upper triangle of `a`,
  /// puts U there, and zeroes the lower. Only result() tells whether it succeeded.
  void operator()(const View<T>& a, const Stream& stream = {}) const;

  /// Waits for the stream, and reads the outcome from the diagonal of `u`.
  CholeskyResult result(const View<const T>& u, const Stream& stream = {}) const;

  /// Queues B = A⁻¹ B, given A's factor. The first call loads a kernel; later ones do not allocate.
  void solve(const View<const T>& u, const View<T>& b, const CholeskySolveShape& shape = {},
             const Stream& stream = {}) const;

  /// What was chosen; never `automatic`.
  [[nodiscard]] CholeskyKernel kernel() const;

  /// The kernel with its type, such as "blocked split f32" or "per-column f64".
  [[nodiscard]] std::string name() const;

  /// The variant, and why it was chosen.
  [[nodiscard]] const Selection& selection() const;

  /// What the JIT did with the kernel.
  [[nodiscard]] const LoadReport& report() const { return selection().module().report(); }

  /// Never more than half the matrix plus 64 MiB.
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// Those that the device and the options allow.
  [[nodiscard]] std::vector<Variant> variants() const;

  /// Measures them on a random matrix. This Cholesky keeps the kernel that it has.
  TuneReport tune(const TuneOptions& options = {}) const;

  /// The results that it was given and its own, for the options of a later Cholesky.
  [[nodiscard]] TuningResults tuning() const;

 private:
  std::shared_ptr<potrf::Factorisation> state_;
};

extern template class Cholesky<float>;
extern template class Cholesky<double>;

/// One factorisation, of a device buffer or of a host range, complete when it returns. A host range
/// changes only if it succeeds. This loads its kernel each time; keep a Cholesky to run many.
template <class A>
CholeskyResult cholesky(const Context& context, const CholeskyShape& shape, A&& a,
                        const CholeskyOptions& options = {}) {
  using T = std::remove_pointer_t<decltype(std::data(a))>;
  if constexpr (std::is_convertible_v<A, const View<T>&>) {
    const Cholesky<T> factor(context, shape, options);
    factor(a);
    return factor.result(a);
  } else {
    const Buffer<T> copy = context.upload(a);
    const CholeskyResult result = cholesky(context, shape, copy, options);
    if (!result.failed_pivot) copy.download(a);
    return result;
  }
}

}  // namespace ptxrt
