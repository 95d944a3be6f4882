// Whether the arguments of a Lapack call agree with its shape, and with each other.
#pragma once

#include "common/matrix_layout.hpp"
#include "state.hpp"

namespace ptxrt::ops::potrf {

/// Checks one call's arguments, as they are given to it. Every error names the routine.
class CallChecker {
 public:
  CallChecker(const Context& context, std::string_view routine, Size batch);

  /// `name` is 'A', 'B' or 'C'. The sizes are those of the matrix, whose transpose memory may hold.
  template <class T>
  Operand general(char name, const LapackMatrix<T>& given, Size rows, Size columns,
                  bool is_transposed) {
    if (is_transposed) std::swap(rows, columns);
    const Argument argument{data_type_of<std::remove_const_t<T>>,
                            given.memory(),
                            given.ld(),
                            given.stride(),
                            given.is_pointer_array(),
                            !std::is_const_v<T>};
    return check(name, argument, rows, columns).transposed(is_transposed);
  }

  template <class T>
  UpperTriangles triangles(char name, const LapackMatrix<T>& given, Size order, Uplo uplo) {
    return {order, batch_, general(name, given, order, order, uplo == Uplo::lower)};
  }

  /// An output that is empty, or has an element for each matrix.
  template <class T>
  void per_matrix(std::string_view name, const View<T>& output) {
    check_output(name, View<const std::byte>(output.region()), sizeof(T));
  }

  [[noreturn]] void refuse(const std::string& problem) const;

 private:
  struct Argument {
    DataType type;
    const View<const std::byte>& memory;
    Size ld;
    std::optional<Size> stride;
    bool is_pointer_array;
    bool is_written;
  };
  struct Claim {
    std::string_view name;
    BatchLayout bytes;
  };

  Operand check(char name, const Argument& argument, Size rows, Size columns);
  void check_output(std::string_view name, const View<const std::byte>& memory, Size element_bytes);

  /// No two arguments may share a byte, since at most one of a call's is only read.
  void claim(const Claim& claim, const View<const std::byte>& memory);

  const Context& context_;
  std::string_view routine_;
  Size batch_;
  std::array<Claim, 5> claims_{};
  Size claim_count_ = 0;
};

}  // namespace ptxrt::ops::potrf
