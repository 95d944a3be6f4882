// A product from host memory to host memory.
#pragma once

#include "courier.hpp"
#include "panelling.hpp"

namespace ptxrt::gemm {

struct OnHost {
  std::span<const std::byte> a;
  std::span<const std::byte> b;
  std::span<std::byte> c;
};

/// The device memory, streams and staging memory for one shape, whose C is not empty.
class Pipeline {
 public:
  Pipeline(Planner& planner, const MatmulShape& shape, bool pinned);

  /// Returns, or throws, only once the device has finished with the host's memory.
  void run(const OnHost& host, const MatmulCall& call) const;

  [[nodiscard]] bool is_for_pinned() const { return pinned_; }

 private:
  struct Lane {
    Courier courier;
    std::array<Buffer<std::byte>, 3> panels;
    Buffer<std::byte> workspace;
  };

  void share_out(Size tasks, const std::function<void(const Lane&, Size)>& work) const;
  void upload_held(const OnHost& host) const;
  void compute_block(const Lane& lane, const OnHost& host, const MatmulCall& call, Size row,
                     Size column) const;

  Planner* planner_;
  MatmulShape shape_;
  bool pinned_;
  Panelling cut_;
  Buffer<std::byte> held_;
  std::vector<Lane> lanes_;
};

}  // namespace ptxrt::gemm
