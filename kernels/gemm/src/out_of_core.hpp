// A product from host memory to host memory, whose matrices need not fit on the device.
#pragma once

#include "out_of_core_tiling.hpp"
#include "staged_copier.hpp"

namespace ptxrt::ops::gemm {

struct HostMatrices {
  std::span<const std::byte> a;
  std::span<const std::byte> b;
  std::span<std::byte> c;
};

/// The device memory, streams and staging buffers for one shape, whose C is not empty.
class OutOfCoreGemm {
 public:
  OutOfCoreGemm(Planner& planner, const MatmulShape& shape, bool pinned);

  /// Returns, or throws, only once the device has finished with the host's memory.
  void run(const HostMatrices& host, const MatmulCall& call) const;

  [[nodiscard]] bool is_for_pinned() const { return pinned_; }

 private:
  /// What one host thread works with.
  struct ThreadResources {
    StagedCopier copier;
    std::array<Buffer<std::byte>, 3> matrices;  ///< A subproblem's A, B and C.
    Buffer<std::byte> workspace;
  };

  /// Runs `work` for each task. A thread takes its next task once its stream has finished the
  /// previous one. The caller's thread takes part.
  void parallel_for(Size tasks,
                    const std::function<void(const ThreadResources&, Size)>& work) const;

  void upload_cached_operand(const HostMatrices& host) const;

  /// Computes the part of C that starts at `row` and `column`, one subproblem along K at a time.
  void compute_subproblems(const ThreadResources& own, const HostMatrices& host,
                           const MatmulCall& call, Size row, Size column) const;

  MatmulShape shape_;
  Size element_bytes_;
  bool pinned_;
  OutOfCoreTiling tiling_;
  Buffer<std::byte> cached_operand_;
  std::vector<ThreadResources> threads_;
};

}  // namespace ptxrt::ops::gemm
