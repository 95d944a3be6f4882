// A checked argument, or a part of one, as the launchers pass it around.
#pragma once

#include "device/lapack_params.hpp"
#include "ptxrt/buffer.hpp"

namespace ptxrt::ops::potrf {

/// A batch of matrices in device memory. Its sizes travel beside it.
struct Operand {
  DataType type;
  View<std::byte> memory;  ///< It starts at the first element, or is the array of pointers.
  Size pitch;
  gemm::BatchedMatrix batch{};
  bool is_transposed = false;  ///< Memory holds the transpose.

  [[nodiscard]] Operand transposed(bool really = true) const {
    Operand result = *this;
    result.is_transposed = is_transposed != really;
    return result;
  }

  [[nodiscard]] MatrixStrides strides() const {
    return is_transposed ? MatrixStrides{1, pitch} : MatrixStrides{pitch, 1};
  }

  /// The submatrices whose first element is (row, column).
  [[nodiscard]] Operand at(Size row, Size column) const {
    Operand result = *this;
    const Size offset = row * strides().row + column * strides().column;
    if (batch.is_indirect) {
      result.batch.offset += offset;
    } else {
      result.memory = memory.subview(offset * size_of(type));
    }
    return result;
  }

  /// The batch from one of its matrices on.
  [[nodiscard]] Operand from(Size matrix) const {
    Operand result = *this;
    const Size entry_bytes = batch.is_indirect ? sizeof(void*) : size_of(type);
    result.memory = memory.subview(matrix * batch.stride * entry_bytes);
    return result;
  }

  /// The kernels' argument beside `memory`.
  [[nodiscard]] StridedMatrices strided() const { return {batch, strides()}; }
};

}  // namespace ptxrt::ops::potrf
