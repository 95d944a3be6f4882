// The Cholesky family, with the names and the meanings of LAPACK and BLAS, for row-major matrices
// and batches of them. docs/lapack.md describes the methods and their accuracy.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>

#include "ptxrt/context.hpp"
#include "ptxrt/kernels/real.hpp"

namespace ptxrt {

namespace ops::potrf {
class LapackState;
}

/// The triangle that holds a symmetric or a triangular matrix. The Cholesky factor is U, with
/// A = UᵀU, or L, with A = L Lᵀ. Row-major upper is column-major lower.
enum class Uplo { upper, lower };

/// What a call leaves in the triangle that does not hold its result.
enum class OtherTriangle { keep, zero, mirror };

enum class TrsmSide { left, right };

/// An argument of Lapack: a matrix or a batch in device memory. A Buffer or a View converts to one.
template <class T>
class LapackMatrix {
 public:
  /// `ld` is the leading dimension: the elements from one stored row's start to the next. `stride`
  /// is the elements from one matrix to the next; with 0, a whole batch shares an input. By default
  /// there are no gaps, and the matrices must fill the memory exactly; otherwise they need only
  /// fit.
  template <std::convertible_to<View<T>> Memory>
  LapackMatrix(const Memory& memory, std::size_t ld = 0, std::optional<std::size_t> stride = {})
      : memory_(View<T>(memory).region()), ld_(ld), stride_(stride) {}

  /// An array in device memory with a pointer to each matrix. ptxrt cannot check those pointers,
  /// nor keep their memory alive.
  template <class Pointer>
    requires(std::is_pointer_v<Pointer> && std::convertible_to<Pointer, T*>)
  LapackMatrix(const View<Pointer>& pointers, std::size_t ld = 0)
      : memory_(pointers.region()), ld_(ld), is_pointer_array_(true) {}

  template <class U>
    requires(std::is_same_v<const U, T> && !std::is_const_v<U>)
  LapackMatrix(const LapackMatrix<U>& writable)
      : memory_(writable.memory().region()),
        ld_(writable.ld()),
        stride_(writable.stride()),
        is_pointer_array_(writable.is_pointer_array()) {}

  [[nodiscard]] const View<const std::byte>& memory() const { return memory_; }
  [[nodiscard]] std::size_t ld() const { return ld_; }
  [[nodiscard]] std::optional<std::size_t> stride() const { return stride_; }
  [[nodiscard]] bool is_pointer_array() const { return is_pointer_array_; }

 private:
  View<const std::byte> memory_;
  std::size_t ld_;
  std::optional<std::size_t> stride_;
  bool is_pointer_array_ = false;
};

// In every shape, a size may be 0, and a batch has at most 2^28 matrices.

/// For potrf() and potri(). A is n x n.
struct PotrfShape {
  std::size_t n = 0;
  std::size_t batch = 1;
  Uplo uplo = Uplo::upper;
  OtherTriangle other = OtherTriangle::keep;
};

/// For potrs() and both forms of posv_mixed(). B is n x `columns`, with a right-hand side in each
/// column.
struct PotrsShape {
  std::size_t n = 0;
  std::size_t columns = 1;
  std::size_t batch = 1;
  Uplo uplo = Uplo::upper;
  bool transpose_b = false;  ///< Memory holds B's transpose, so each right-hand side is a row.
};

/// B is m x n. A is m x m on the left, and n x n on the right.
struct TrsmShape {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t batch = 1;
  TrsmSide side = TrsmSide::left;
  Uplo uplo = Uplo::upper;     ///< The triangle that memory holds.
  bool transpose_a = false;    ///< op(A) is Aᵀ.
  bool unit_diagonal = false;  ///< A's diagonal counts as ones, whatever memory holds.
};

/// C is n x n, and A is n x k.
struct SyrkShape {
  std::size_t n = 0;
  std::size_t k = 0;
  std::size_t batch = 1;
  Uplo uplo = Uplo::upper;
  bool transpose_a = false;  ///< Memory holds A's transpose, which is k x n.
  OtherTriangle other = OtherTriangle::keep;
};

/// Each output is either empty, or has an element for each matrix.
struct PotrfCall {
  /// LAPACK's `info`: 0, or the first pivot that is not positive and finite, counted from 1.
  View<int> failed_pivots{};

  View<double> log_determinants{};  ///< ln det A, or NaN if a pivot failed.
  Stream stream{};
};

struct TrsmCall {
  double alpha = 1;  ///< With 0, the values of A and B play no part.
  Stream stream{};
};

struct SyrkCall {
  double alpha = 1;  ///< With 0, the values of A play no part.
  double beta = 0;   ///< With 0, the values of C play no part.
  Stream stream{};
};

struct [[nodiscard]] PosvMixedResult {
  /// Whether X comes from the FP32 factor. If not, A has been replaced by its FP64 factor.
  bool refined = false;

  std::size_t steps = 0;  ///< The solves with the FP32 factor, also where they were in vain.

  /// The FP64 factorisation's, as in CholeskyResult. With one, B is unchanged.
  std::optional<std::size_t> failed_pivot{};
};

/// Each output has one element. All but `refined` may be empty.
struct PosvMixedCall {
  View<int> refined{};  ///< 1 if B now holds X, or 0 if B is unchanged.
  View<int> steps{};    ///< As in PosvMixedResult.

  /// The FP32 factorisation's, as in PotrfCall. A may still be positive definite in FP64.
  View<int> failed_pivot{};

  /// The steps that are queued. If the refinement has not ended by then, `refined` is 0. It always
  /// ends within 30.
  std::size_t max_steps = 10;

  Stream stream{};
};

struct LapackOptions {
  LoadOptions jit{};
};

/// A handle for calls of any shape. Every call but posv_mixed() only queues its work. The first
/// call with a shape may load kernels and allocate workspace; repeated calls do neither, and can be
/// captured in a graph. Copies share everything, and any thread may use them. Calls must not
/// overlap on the device, so give each stream its own Lapack.
template <Real T>
class Lapack {
 public:
  explicit Lapack(const Context& context, const LapackOptions& options = {});

  /// Replaces a symmetric positive-definite A by its Cholesky factor. A matrix with a failed pivot
  /// harms no other.
  void potrf(const PotrfShape& shape, const LapackMatrix<T>& a, const PotrfCall& call = {}) const;

  /// B = A⁻¹ B, given A's factor.
  void potrs(const PotrsShape& shape, const LapackMatrix<const T>& factor, const LapackMatrix<T>& b,
             const Stream& stream = {}) const;

  /// Replaces A's factor by A⁻¹.
  void potri(const PotrfShape& shape, const LapackMatrix<T>& factor,
             const Stream& stream = {}) const;

  /// B = alpha op(A)⁻¹ B on the left, or B = alpha B op(A)⁻¹ on the right, for a triangular A.
  void trsm(const TrsmShape& shape, const LapackMatrix<const T>& a, const LapackMatrix<T>& b,
            const TrsmCall& call = {}) const;

  /// C = alpha A Aᵀ + beta C, in one triangle.
  void syrk(const SyrkShape& shape, const LapackMatrix<const T>& a, const LapackMatrix<T>& c,
            const SyrkCall& call = {}) const;

  /// B = A⁻¹ B for one matrix, as LAPACK's dsposv does it: by an FP32 factor and iterative
  /// refinement, or by an FP64 factor if that falls short of FP64's backward error. It waits for
  /// the stream, so it cannot be captured.
  PosvMixedResult posv_mixed(const PotrsShape& shape, const LapackMatrix<T>& a,
                             const LapackMatrix<T>& b, const Stream& stream = {}) const
    requires std::same_as<T, double>;

  /// The refinement of posv_mixed() for up to 16 columns, only queued. It has no FP64 factor to
  /// fall back on: where the FP32 factor falls short, it leaves B unchanged and says so in `call`.
  void posv_mixed_async(const PotrsShape& shape, const LapackMatrix<const T>& a,
                        const LapackMatrix<T>& b, const PosvMixedCall& call) const
    requires std::same_as<T, double>;

 private:
  std::shared_ptr<ops::potrf::LapackState> state_;
};

extern template class Lapack<float>;
extern template class Lapack<double>;

}  // namespace ptxrt
