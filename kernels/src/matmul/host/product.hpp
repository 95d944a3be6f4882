// What Matmul and Blas do, apart from their types.
#pragma once

#include "pipeline.hpp"
#include "planner.hpp"

namespace ptxrt::gemm {

/// A call's matrices in device memory.
struct OnDevice {
  template <class T>
  OnDevice(const View<const T>& left, const View<const T>& right, const View<T>& result)
      : a(left.template as<const std::byte>()),
        b(right.template as<const std::byte>()),
        c(result.template as<std::byte>()) {}

  View<const std::byte> a;
  View<const std::byte> b;
  View<std::byte> c;
};

/// The workspace of a Matmul or a Blas, and the calls on device memory that may use it.
class Workspace {
 public:
  /// Enlarges it for `prepared`, unless the options leave that to the caller. Not for use while
  /// another thread may be in enqueue().
  void reserve(const Planner& planner, const Prepared& prepared);

  /// Checks a call and queues it, with this workspace unless it brings its own.
  void enqueue(const Planner& planner, const Prepared& prepared, const MatmulShape& shape,
               const OnDevice& matrices, const MatmulCall& call);

 private:
  support::Mutex
      queueing_;  ///< So that threads which share a stream do not interleave their launches.
  Buffer<std::byte> memory_;
};

/// The state of a Matmul.
class Product {
 public:
  Product(std::shared_ptr<Planner> planner, const MatmulShape& shape);

  void enqueue(const OnDevice& matrices, const MatmulCall& call) {
    workspace_.enqueue(*planner_, *prepared_, shape_, matrices, call);
  }

  void run(const OnHost& matrices, const MatmulCall& call);

  [[nodiscard]] const Prepared& prepared() const { return *prepared_; }

 private:
  std::shared_ptr<Planner> planner_;
  MatmulShape shape_;
  std::shared_ptr<const Prepared> prepared_;
  Workspace workspace_;

  support::Mutex host_calls_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace ptxrt::gemm
