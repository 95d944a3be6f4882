// The matrices that `ptxrt cholesky` works on.
#pragma once

#include "command.hpp"
#include "matrix_batch.hpp"
#include "table_flags.hpp"

namespace ptxrt::cli {

class CholeskyInput {
 public:
  void declare(Options& options);

  /// Whether neither a file nor a size was given.
  [[nodiscard]] bool is_absent() const { return path_.empty() && !size_; }

  /// The paths of A and B; a path is empty if it was not given.
  [[nodiscard]] std::vector<std::string> files() const { return {path_, rhs_path_}; }

  /// The full symmetric matrix A, or a batch. Throws if one is not square, or not symmetric.
  template <class T>
  [[nodiscard]] MatrixBatch<T> matrices() const;

  /// The matrix B of --solve, if that was given, with a copy for each matrix of a batch unless the
  /// file has its own for each. Throws unless it has A's rows, and finite values.
  template <class T>
  [[nodiscard]] std::optional<MatrixBatch<T>> right_hand_sides(const Dimensions& a) const;

 private:
  template <class T>
  [[nodiscard]] MatrixBatch<T> read() const;

  std::string path_;
  std::optional<std::size_t> size_;
  std::optional<std::size_t> seed_;
  std::string triangle_;
  std::string rhs_path_;
  TableFlags tables_;
};

}  // namespace ptxrt::cli
