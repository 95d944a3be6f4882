// The matrices that `ptxrt cholesky` works on.
#pragma once

#include "command.hpp"
#include "matrix/matrix.hpp"
#include "table_flags.hpp"

namespace ptxrt::cli {

class CholeskyInput {
 public:
  void declare(Options& options);

  /// Whether neither a file nor a size was given.
  [[nodiscard]] bool is_absent() const { return path_.empty() && !size_; }

  /// The files of A and B; a name is empty if there is none.
  [[nodiscard]] std::vector<std::string> files() const { return {path_, sides_path_}; }

  /// A, with both triangles alike. Throws if the file is not square, or not symmetric.
  template <class T>
  [[nodiscard]] matrix::Matrix<T> matrix() const;

  /// B, if there is one to solve for.
  template <class T>
  [[nodiscard]] std::optional<matrix::Matrix<T>> right_hand_sides(std::size_t n) const;

 private:
  template <class T>
  [[nodiscard]] matrix::Matrix<T> read() const;

  std::string path_;
  std::optional<std::size_t> size_;
  std::optional<std::size_t> seed_;
  std::string triangle_;
  std::string sides_path_;
  TableFlags tables_;
};

}  // namespace ptxrt::cli
