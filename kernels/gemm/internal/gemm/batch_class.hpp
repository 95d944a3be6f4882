// Which batches are planned alike.
#pragma once

#include <bit>

#include "common/size.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::ops::gemm {

/// Batches of one class share their choices of variant. Those of one `count` share their tunings.
struct BatchClass {
  Size count = 1;  ///< A power of two.
  bool shares_a = false;
  bool shares_b = false;

  /// The largest batch of the class.
  [[nodiscard]] MatmulBatch largest() const {
    const auto stride = [](bool shares) { return shares ? std::optional<Size>(0) : std::nullopt; };
    return {count, stride(shares_a), stride(shares_b)};
  }

  auto operator<=>(const BatchClass&) const = default;
};

inline BatchClass class_of(const MatmulBatch& batch) {
  if (batch.count <= 1) return {};
  return {std::bit_ceil(batch.count), batch.stride_a == 0U, batch.stride_b == 0U};
}

}  // namespace ptxrt::ops::gemm
