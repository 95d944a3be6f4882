#pragma once

#include "arrays/call.hpp"

namespace ptxrt::python {

/// An array as BLAS describes it: its last two axes are a matrix, and the others a strided batch.
struct Matrices {
  /// Adds the array to `call`. `name` starts each error, as in "matmul: a". The batch is broadcast
  /// to that of `result`, whose dtype the array must have. Throws BadStrides unless rows or columns
  /// are contiguous, and one stride leads from each matrix to the next.
  Matrices(Call& call, nb::handle value, Access access, std::string name,
           const Matrices* result = nullptr);

  /// Throws BadStrides if the matrices are column-major.
  void require_row_major() const;

  template <class T>
  [[nodiscard]] View<T> view(const Call& call) const {
    return call.memory(array).as<T>();
  }

  std::string name;
  ArrayRef array;
  std::size_t rows = 0;
  std::size_t columns = 0;
  bool is_transposed = false;  ///< Memory holds the transpose.
  std::size_t leading = 0;     ///< The leading dimension.
  std::size_t count = 1;
  std::size_t stride = 0;  ///< In elements; 0 if one matrix serves the whole batch.

 private:
  void find_leading();
  void find_stride(const Matrices& result);
};

}  // namespace ptxrt::python
