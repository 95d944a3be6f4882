// A product of matrices in device memory, for Matmul and Blas alike.
#pragma once

#include "planner.hpp"

namespace ptxrt::ops::gemm {

struct DeviceMatrices {
  template <class T>
  DeviceMatrices(const View<const T>& left, const View<const T>& right, const View<T>& result)
      : a(left.template as<const std::byte>()),
        b(right.template as<const std::byte>()),
        c(result.template as<std::byte>()) {}

  View<const std::byte> a;
  View<const std::byte> b;
  View<std::byte> c;
};

/// Checks a call's arguments and queues its launches. It uses `workspace` unless the call brings
/// its own.
void queue_product(const Planner& planner, const ShapePlans& plans, Workspace& workspace,
                   const MatmulShape& shape, const DeviceMatrices& matrices,
                   const MatmulCall& call);

}  // namespace ptxrt::ops::gemm
