// A product of matrices in device memory, for Matmul and Blas alike.
#pragma once

#include "planner.hpp"

namespace ptxrt::ops::gemm {

struct DeviceMatrices {
  template <Real T>
  DeviceMatrices(const View<const T>& left, const View<const T>& right, const View<T>& result)
      : a(left.region()), b(right.region()), c(result.region()) {}

  template <Real T>
  DeviceMatrices(const View<const T* const>& left, const View<const T* const>& right,
                 const View<T* const>& result)
      : a(left.region()), b(right.region()), c(result.region()), are_pointers(true) {}

  View<const std::byte> a;
  View<const std::byte> b;
  View<std::byte> c;
  bool are_pointers = false;  ///< The views hold a pointer to each product's matrix.
};

/// A batch of products, and its plan.
struct PlannedProduct {
  MatmulShape shape;
  MatmulBatch batch;
  std::shared_ptr<const LoadedPlan> plan;
};

/// Checks a call's arguments and queues its launches. It uses `workspace` unless the call brings
/// its own.
void queue_product(const Planner& planner, const PlannedProduct& product, Workspace& workspace,
                   const DeviceMatrices& matrices, const MatmulCall& call);

}  // namespace ptxrt::ops::gemm
