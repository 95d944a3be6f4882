#include "model.hpp"

#include <algorithm>

namespace ptxrt::cublas {
namespace {

constexpr double launch_us = 6;
constexpr double memory_bytes_per_us = 2.8e6;

/// In FP64, cuBLAS's best rate. In FP32 it reaches 52e6, but only on large products, where ptxrt is
/// far ahead. This is its rate on the middling shapes for which the choice is close.
constexpr double cublas_f32_flops_per_us = 40e6;
constexpr double cublas_f64_flops_per_us = 58e6;

/// Covers the error of ptxrt's estimate, and the host's time in this library.
constexpr double required_gain = 1.15;

/// The time to read or write one of the call's matrices once, for all products.
double transfer_us(const Gemm& gemm, const Matrix& matrix, std::int64_t rows,
                   std::int64_t columns) {
  const bool is_shared = !gemm.by_pointers && matrix.stride == 0;
  return static_cast<double>(rows) * static_cast<double>(columns) *
         static_cast<double>(is_shared ? 1 : gemm.count) * size_of(gemm.type()) /
         memory_bytes_per_us;
}

}  // namespace

bool is_measured(const DeviceProperties& device) {
  const auto is_named = [&](const char* card) {
    return device.name.find(card) != std::string::npos;
  };
  return (is_named("H100") || is_named("H200")) && device.sm_count == 132;
}

Model::Model(const Device& device)
    : estimators_{ops::gemm::make_estimator(device, ops::DataType::f32),
                  ops::gemm::make_estimator(device, ops::DataType::f64)} {}

double Model::our_us(const Gemm& gemm) const {
  const double product_us =
      estimators_.at(static_cast<std::size_t>(gemm.type()))(gemm.shape(), gemm.batch());
  if (!gemm.has_added_terms()) return product_us;
  const int passes = gemm.has_separate_c() ? 3 : 2;
  return product_us + launch_us / 2 + passes * transfer_us(gemm, gemm.d, gemm.m, gemm.n);
}

double Model::cublas_us(const Gemm& gemm) {
  const double rate =
      gemm.type() == ops::DataType::f32 ? cublas_f32_flops_per_us : cublas_f64_flops_per_us;
  const double memory_us = transfer_us(gemm, gemm.a, gemm.m, gemm.k) +
                           transfer_us(gemm, gemm.b, gemm.k, gemm.n) +
                           transfer_us(gemm, gemm.d, gemm.m, gemm.n);
  return launch_us + std::max(gemm.flops() / rate, memory_us);
}

bool Model::is_faster(const Gemm& gemm) const {
  return required_gain * our_us(gemm) < cublas_us(gemm);
}

}  // namespace ptxrt::cublas
