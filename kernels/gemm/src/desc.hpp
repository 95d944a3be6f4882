// The description of a product: the key of its plan, and all that a plan function knows of it.
#pragma once

#include "common/selector.hpp"
#include "gemm/tile_schedule.hpp"
#include "layout.hpp"

namespace ptxrt::ops::gemm {

/// No size is 0: an empty dimension is planned as if it were 1.
struct GemmDesc {
  DataType type;
  Size m;
  Size n;
  Size k;
  bool transpose_a;
  bool transpose_b;
  Size lda;
  Size ldb;
  Size ldc;
  Size workspace_limit;  ///< In bytes.

  Size batch = 1;  ///< The number of products.

  /// Whether all products have the same matrix as this operand.
  bool a_is_shared = false;
  bool b_is_shared = false;

  Part part = Part::whole;

  /// The elements of A and B, and those of C, in the whole batch.
  [[nodiscard]] Size inputs() const {
    return ((a_is_shared ? 1 : batch) * m + (b_is_shared ? 1 : batch) * n) * k;
  }
  [[nodiscard]] Size outputs() const { return batch * m * n; }

  /// The length of a stored row, which is the pitch of a contiguous operand. Time estimates use it
  /// in place of the pitch, which must not change the split-K slices and with them the result's
  /// bits.
  [[nodiscard]] Size a_row_length() const { return transpose_a ? m : k; }
  [[nodiscard]] Size b_row_length() const { return transpose_b ? k : n; }

  [[nodiscard]] Extent extent() const { return {m, n, k}; }
  [[nodiscard]] MatmulShape shape() const {
    return {m, n, k, transpose_a, transpose_b, lda, ldb, ldc};
  }
  [[nodiscard]] Strides a_strides() const { return params_of(shape(), 1, 0).a; }
  [[nodiscard]] Strides b_strides() const { return params_of(shape(), 1, 0).b; }

  auto operator<=>(const GemmDesc&) const = default;
};

/// Describes a batch of products. Its workspace may be 1.1 times the size of A and B plus
/// 64 MiB, or `max_workspace_bytes` if that is less.
GemmDesc describe(DataType type, const MatmulShape& given,
                  std::optional<Size> max_workspace_bytes = {}, const MatmulBatch& batch = {},
                  Part part = Part::whole);

/// Such as "f32 512x256x64 NT, lda 64, ldb 64, ldc 256, workspace limit 64.2 MiB".
std::string to_string(const GemmDesc& desc);

TuningKey tuning_key(const GemmDesc& desc);

/// The contiguous product with the sizes and the transposes of a key.
MatmulShape shape_of(const TuningKey& key);

}  // namespace ptxrt::ops::gemm
