// Whether a computed product is right. docs/matmul.md gives the rules.
#pragma once

#include <optional>

#include "matrix/dot_product.hpp"
#include "matrix/files.hpp"
#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

/// A B in double, by OpenBLAS.
template <class T>
Matrix<double> reference_product(const Matrix<T>& a, const Matrix<T>& b);

/// |A||B|. Like the product itself, it can be summed over parts of K.
template <class T>
Matrix<double> product_of_magnitudes(const Matrix<T>& a, const Matrix<T>& b);

struct Mismatch {
  std::size_t row;  ///< From 0.
  std::size_t column;
  double actual;
  double expected;
  double tolerance;
  std::optional<double> exact{};  ///< Set if the element was summed again without rounding.
};

struct Verdict {
  std::optional<Mismatch> first_bad{};
  std::size_t bad_count = 0;
  double worst_ratio = 0;  ///< The largest error, as a fraction of its tolerance.
  /// The elements that passed although rounding could hide a term of average size in them.
  std::size_t inconclusive_count = 0;
  /// Some doubtful elements got no second look, so more than `bad_count` may be wrong.
  bool is_sampled = false;

  [[nodiscard]] bool correct() const { return !first_bad; }

  /// Takes in the verdict on other elements of the same product.
  void merge(const Verdict& other);
};

/// Compares `c` with `expected`, element by element. None may be off by more than (K + 16) u
/// |A||B|, which bounds what any order of summing in T can lose, plus underflow and, if `expected`
/// comes from a file with these `digits`, what writing it lost. Inf and NaN must match. An element
/// whose error could be a missing term gets a second look, by DotProduct.
template <class T>
Verdict verify_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c,
                       const Matrix<double>& expected, const std::optional<Digits>& digits = {},
                       Arithmetic arithmetic = Arithmetic::tensor_cores);

/// verify_product() in steps, for a product whose operands are never in one place.
template <class T>
class ProductJudge {
 public:
  /// Takes the first look. `magnitudes` is |A||B|. The matrices must outlive the judge.
  ProductJudge(const Matrix<T>& c, const Matrix<double>& expected, const Matrix<double>& magnitudes,
               std::size_t k, const std::optional<Digits>& digits);

  /// Whether verdict() needs the operands.
  [[nodiscard]] bool has_doubts() const { return !doubts_.empty(); }

  /// Copies what the second look needs from a strip of A's columns and the matching rows of B,
  /// which starts at `first` in K.
  void gather(const Matrix<T>& a, const Matrix<T>& b, std::size_t first);

  /// Takes the second look, once all of K has been gathered.
  [[nodiscard]] Verdict verdict(Arithmetic arithmetic) const;

 private:
  struct Doubt {
    double suspicion;
    std::size_t index;

    auto operator<=>(const Doubt&) const = default;
  };

  [[nodiscard]] double written_rounding(std::size_t index) const;
  [[nodiscard]] double worst_case(std::size_t index) const;
  [[nodiscard]] double average_term(std::size_t index) const;
  [[nodiscard]] bool could_hide_term(std::size_t index, double error) const;
  [[nodiscard]] Verdict verdict_on(std::size_t index, double ratio, double tolerance) const;
  void look_first(std::size_t index);
  void add_doubt(Doubt doubt);
  [[nodiscard]] Verdict look_again(std::size_t doubt, Arithmetic arithmetic) const;

  const Matrix<T>& c_;
  const Matrix<double>& expected_;
  const Matrix<double>& magnitudes_;
  std::size_t k_;
  std::optional<Digits> digits_;
  Verdict first_look_;
  std::vector<Doubt> doubts_;  ///< A heap with the least suspicious on top.
  Matrix<T> rows_;             ///< Of A, one for each doubt.
  Matrix<T> columns_;          ///< Of B, stored as rows.
};

/// The first look alone, which is blind to a missing term at large K.
template <class T>
Verdict compare_product(const Matrix<T>& c, const Matrix<double>& expected,
                        const Matrix<double>& bounds, std::size_t k,
                        const std::optional<Digits>& digits);

/// ||actual - expected|| / ||expected||, in the Frobenius norm.
template <class T>
double relative_error(std::span<const T> actual, std::span<const double> expected);

}  // namespace ptxrt::matrix
