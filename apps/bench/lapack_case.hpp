// One row for each routine of Lapack, beside the fastest way that cuBLAS and cuSOLVER offer.
#pragma once

#include "bench.hpp"
#include "matrix/positive_definite.hpp"
#include "peers.hpp"

namespace ptxrt::bench {

/// Makes a matrix of this kind, with cuBLAS for any product.
template <Real T>
matrix::Matrix<T> trial_matrix(const Context& context, const matrix::TrialKind<T>& kind,
                               std::size_t n);

/// A batch of copies of one positive-definite matrix, and of its factor. Errors are those of
/// matrix::product_residual(), at the batch's end.
template <Real T>
class LapackCase {
 public:
  LapackCase(const Context& context, const matrix::TrialKind<T>& kind, std::size_t n,
             std::size_t batch = 1);

  [[nodiscard]] Row potrf_batched(Uplo uplo = Uplo::upper) const;
  [[nodiscard]] Row potrs_batched(std::size_t columns) const;

  /// These take the first matrix. TRSM has as many right-hand sides as rows, and SYRK a square A.
  [[nodiscard]] Row trsm(TrsmSide side, bool transpose_a) const;
  [[nodiscard]] Row syrk(bool transpose_a) const;
  [[nodiscard]] Row potri() const;
  [[nodiscard]] Row posv_mixed() const
    requires std::same_as<T, double>;

 private:
  using Matrix = matrix::Matrix<T>;

  /// One way to do a row's work, in place on a fresh copy of `input`.
  struct Way {
    std::string name;
    View<const T> input;
    std::function<void()> queue;
    std::function<double()> error;
  };

  [[nodiscard]] Row contest(const std::string& name, const View<T>& work, const Way& ours,
                            const std::vector<Way>& peers) const;

  /// The matrix's values over and over, for `each` elements in every member of the batch.
  [[nodiscard]] Buffer<T> repeated(const Matrix& matrix, std::size_t each) const;
  [[nodiscard]] Buffer<T*> pointers_to(const View<T>& matrices) const;
  [[nodiscard]] std::string batch_name(std::string_view routine) const;

  /// A loop of single calls can only win for a small batch.
  [[nodiscard]] bool may_loop() const { return batch_ <= 64; }

  Context context_;
  std::string_view kind_;
  std::size_t n_;
  std::size_t batch_;
  Lapack<T> lapack_;
  Cublas cublas_;
  Cusolver<T> cusolver_;
  Matrix a_;
  Buffer<T> matrices_;
  Buffer<T> factors_;
};

}  // namespace ptxrt::bench
