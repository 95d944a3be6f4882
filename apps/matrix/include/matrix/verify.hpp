// Verification of a matrix product, in two passes: the worst-case bound for every element, and then
// a recheck of the suspicious ones against their exact sums. docs/matmul.md gives the rules.
#pragma once

#include <optional>

#include "matrix/dot_product.hpp"
#include "matrix/files.hpp"
#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// The product A B in double, by OpenBLAS.
template <class T>
Matrix<double> reference_product(const Matrix<T>& a, const Matrix<T>& b);

/// The product of the absolute values, |A||B|. Like A B, it can be accumulated over slices of K.
template <class T>
Matrix<double> product_of_magnitudes(const Matrix<T>& a, const Matrix<T>& b);

struct Mismatch {
  std::size_t row;  ///< With `column`, counted from 0.
  std::size_t column;
  double actual;
  double expected;
  double tolerance;
  std::optional<double> exact{};         ///< The exact sum, if the element was rechecked.
  std::optional<std::size_t> product{};  ///< Which of a batch it is in.
};

struct Verdict {
  std::optional<Mismatch> first_bad{};
  std::size_t bad_count = 0;
  double worst_ratio = 0;  ///< The largest error, as a fraction of its tolerance.
  /// The number of elements that passed, but whose tolerance could hide a term of average size.
  std::size_t inconclusive_count = 0;
  /// True if only some suspicious elements were rechecked, so that more than `bad_count` may be
  /// wrong.
  bool is_sampled = false;

  [[nodiscard]] bool correct() const { return !first_bad; }

  /// Adds the verdict on other elements of the same product.
  void merge(const Verdict& other);
};

/// Compares `c` with `expected`, element by element. The tolerance is (K + 16) u |A||B|, which
/// bounds the error of any summation order in T, plus underflow, plus the rounding of a file with
/// these `digits` if `expected` comes from one. Inf and NaN must match. An element whose error
/// could be a missing term is rechecked with DotProduct.
template <class T>
Verdict verify_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                       const Matrix<double>& expected, const std::optional<Digits>& digits = {},
                       Arithmetic arithmetic = Arithmetic::tensor_cores);

/// verify_product() in steps, for a product whose operands are never in one process's memory.
template <class T>
class ProductVerifier {
 public:
  /// Checks the worst-case bound. `magnitudes` is |A||B|. The matrices must outlive the verifier.
  ProductVerifier(const Matrix<T>& c, const Matrix<double>& expected,
                  const Matrix<double>& magnitudes, std::size_t k,
                  const std::optional<Digits>& digits);

  /// Whether verdict() will recheck elements, and so needs gather().
  [[nodiscard]] bool needs_recheck() const { return !suspects_.empty(); }

  /// Copies the operands of the elements to recheck, from some columns of A and the matching rows
  /// of B. `first` is their position in K.
  void gather(const Matrix<T>& a, const Matrix<T>& b, std::size_t first);

  /// Rechecks the suspicious elements. Call it once gather() has seen all of K.
  [[nodiscard]] Verdict verdict(Arithmetic arithmetic) const;

 private:
  struct Suspect {
    double suspicion;
    std::size_t index;

    auto operator<=>(const Suspect&) const = default;
  };

  [[nodiscard]] double file_rounding(std::size_t index) const;
  [[nodiscard]] double worst_case(std::size_t index) const;
  [[nodiscard]] double average_term(std::size_t index) const;
  [[nodiscard]] bool could_hide_term(std::size_t index, double error) const;
  [[nodiscard]] Verdict verdict_on(std::size_t index, double ratio, double tolerance) const;
  void check_bound(std::size_t index);
  void add_suspect(Suspect suspect);
  [[nodiscard]] Verdict recheck(std::size_t suspect, Arithmetic arithmetic) const;

  const Matrix<T>& c_;
  const Matrix<double>& expected_;
  const Matrix<double>& magnitudes_;
  std::size_t k_;
  std::optional<Digits> digits_;
  Verdict bound_verdict_;
  std::vector<Suspect> suspects_;  ///< The elements to recheck: a heap, least suspicious on top.
  Matrix<T> rows_;                 ///< Each suspect's row of A.
  Matrix<T> columns_;              ///< Each suspect's column of B, stored as a row.
};

/// The relative error ||actual - expected|| / ||expected||, in the Frobenius norm.
template <class T>
double relative_error(std::span<const T> actual, std::span<const double> expected);

}  // namespace ptxrt::matrix
