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

/// Checks a call and queues it, with `own_workspace` unless it brings one.
void enqueue_checked(const Planner& planner, const Prepared& prepared, const MatmulShape& shape,
                     const OnDevice& matrices, const MatmulCall& call,
                     const View<std::byte>& own_workspace);

/// The state of a Matmul.
class Product {
 public:
  Product(std::shared_ptr<Planner> planner, const MatmulShape& shape);

  void enqueue(const OnDevice& matrices, const MatmulCall& call);
  void run(const OnHost& matrices, const MatmulCall& call);

  [[nodiscard]] const Prepared& prepared() const { return *prepared_; }

 private:
  void allocate_workspace();

  std::shared_ptr<Planner> planner_;
  MatmulShape shape_;
  std::shared_ptr<const Prepared> prepared_;
  std::mutex allocating_;
  Buffer<std::byte> workspace_;

  std::mutex host_calls_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace ptxrt::gemm
