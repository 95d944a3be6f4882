// The description of a factorisation: the key of its plan, and all that a plan function knows of
// it.
#pragma once

#include "common/matrix_layout.hpp"
#include "common/selector.hpp"

namespace ptxrt::ops::potrf {

/// The order is not 0: an empty matrix is planned as if it were 1 x 1. The kernels take any
/// address, so its alignment is no part of the description.
struct CholeskyDesc {
  DataType type;
  Size n;
  Size lda;

  /// The blocked kernels then write nothing that is syrk_tile_side or more below the diagonal.
  bool keeps_lower = false;

  /// The most workspace that a plan may use: half the matrix plus 64 MiB.
  [[nodiscard]] Size workspace_limit() const {
    return n * n * size_of(type) / 2 + (Size{64} << 20U);
  }

  auto operator<=>(const CholeskyDesc&) const = default;
};

CholeskyDesc describe(DataType type, const MatrixLayout& matrix);

/// Such as "f64 1000x1000, lda 1024, workspace limit 67.8 MiB".
std::string to_string(const CholeskyDesc& desc);

TuningKey tuning_key(const CholeskyDesc& desc);

}  // namespace ptxrt::ops::potrf
