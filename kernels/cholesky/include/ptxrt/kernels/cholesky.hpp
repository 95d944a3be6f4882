// The Cholesky factorisation (POTRF) A = UᵀU of a symmetric positive-definite, row-major A, and
// its solve (POTRS). docs/cholesky.md describes the kernels and their accuracy.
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

namespace ops::potrf {
class CholeskyState;
}

/// A is n x n, and n may be 0.
struct CholeskyShape {
  std::size_t n = 0;

  /// The leading dimension: the elements from one row's start to the next. With 0 the matrix is
  /// contiguous, and must fill its view or span exactly; otherwise it need only fit.
  std::size_t lda = 0;

  bool operator==(const CholeskyShape&) const = default;
};

/// B is n x `columns`, with a right-hand side in each column.
struct CholeskySolveShape {
  std::size_t columns = 1;
  std::size_t ldb = 0;  ///< B's leading dimension, with the rules of CholeskyShape::lda.

  bool operator==(const CholeskySolveShape&) const = default;
};

enum class CholeskyKernel {
  automatic,     ///< Currently the same as blocked.
  blocked,       ///< Tiled, and on tensor cores where they are as accurate as FMAs.
  per_column,    ///< The textbook algorithm, with two launches for each column.
  single_block,  ///< The textbook algorithm, in one thread block.
};

/// "auto", "blocked", "per-column" or "single-block".
std::string_view to_string(CholeskyKernel kernel);

struct CholeskyOptions {
  CholeskyKernel kernel = CholeskyKernel::automatic;
  LoadOptions jit{};
  Variant variant{};       ///< Only variants with these values are considered; see variants().
  TuningResults tuning{};  ///< Earlier tuning results, from Cholesky::tuning() or a file.
};

struct [[nodiscard]] CholeskyResult {
  /// The first pivot that is not positive and finite, counted from 1 as in LAPACK. The leading
  /// block of U before that pivot is valid, and the rest of the matrix is not.
  std::optional<std::size_t> failed_pivot{};

  double log_determinant = 0;  ///< ln det A, or NaN if a pivot failed.
};

/// Factorisations of one shape, with their kernel chosen and loaded, to be run any number of times.
/// Copies share the workspace, so calls must not overlap: keep them on one stream.
template <Real T>
class Cholesky {
 public:
  Cholesky(const Context& context, const CholeskyShape& shape, const CholeskyOptions& options = {});

  /// Queues the factorisation, without allocating or waiting. It reads the upper triangle of `a`,
  /// overwrites it with U, and zeroes the lower triangle. Only result() tells whether it succeeded.
  void operator()(const View<T>& a, const Stream& stream = {}) const;

  /// Waits for the stream, and reads the outcome from the diagonal of `u`.
  CholeskyResult result(const View<const T>& u, const Stream& stream = {}) const;

  /// Queues B = A⁻¹ B, given A's factor. The first call loads a kernel; later ones do not allocate.
  void solve(const View<const T>& u, const View<T>& b, const CholeskySolveShape& shape = {},
             const Stream& stream = {}) const;

  /// The kernel that was chosen; never `automatic`.
  [[nodiscard]] CholeskyKernel kernel() const;

  /// The kernel's name with its type, such as "blocked split f32" or "per-column f64".
  [[nodiscard]] std::string name() const;

  /// The variant, and why it was chosen.
  [[nodiscard]] const Selection& selection() const;

  /// The report of the kernel's load, with any JIT time and log.
  [[nodiscard]] const LoadReport& report() const { return selection().module().report(); }

  /// The size of the workspace, which is never more than half the matrix plus 64 MiB.
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// The variants that the device and the options allow.
  [[nodiscard]] std::vector<Variant> variants() const;

  /// Autotunes: times the variants on a random matrix. This Cholesky keeps its present kernel; pass
  /// tuning() to a new one.
  TuneReport tune(const TuneOptions& options = {}) const;

  /// The tuning results passed to the constructor, plus those measured since.
  [[nodiscard]] TuningResults tuning() const;

 private:
  std::shared_ptr<ops::potrf::CholeskyState> state_;
};

extern template class Cholesky<float>;
extern template class Cholesky<double>;

/// Factors one matrix, in a device buffer or a host range, and waits for the result. A host range
/// changes only on success. This loads its kernel each time; keep a Cholesky to run many.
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
