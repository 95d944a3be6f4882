// Predicts whether ptxrt computes a call faster than cuBLAS would.
#pragma once

#include <array>

#include "gemm.hpp"
#include "gemm/estimate.hpp"

namespace ptxrt::cublas {

/// Below this much work, launches take longer than the arithmetic, and there is nothing to gain.
constexpr double min_flops = 2e8;

/// Whether the card is one on which both libraries were measured: a whole H100 or H200 of 132 SMs.
bool is_measured(const DeviceProperties& device);

/// The two libraries' times on a measured card, for a regular call.
class Model {
 public:
  explicit Model(const Device& device);

  [[nodiscard]] double our_us(const Gemm& gemm) const;

  /// A roofline: the launch, and the longer of the arithmetic and of moving each matrix once.
  [[nodiscard]] static double cublas_us(const Gemm& gemm);

  [[nodiscard]] bool is_faster(const Gemm& gemm) const;

 private:
  std::array<ops::gemm::Estimator, 2> estimators_;  ///< By DataType.
};

}  // namespace ptxrt::cublas
