// The device model's time for a product, for layers that decide whether to run it at all.
#pragma once

#include <functional>

#include "common/data_type.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::ops::gemm {

/// Returns the estimated time of the fastest variant, in microseconds. It loads no kernel.
using Estimator = std::function<double(const MatmulShape&, const MatmulBatch&)>;

/// The estimator for the default MatmulOptions.
Estimator make_estimator(const Device& device, DataType type);

}  // namespace ptxrt::ops::gemm
