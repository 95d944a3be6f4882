// Triangular solves by substitution alone, with the kernel that suits their shape.
#pragma once

#include "kernel_set.hpp"
#include "operand.hpp"

namespace ptxrt::ops::potrf {

/// A batch of systems with an upper triangular U. No size is 0.
struct TriangularSystem {
  Size order;
  Size columns;
  Size count;
  Operand u;
  Operand b;
  Sweep sweep;
  bool unit_diagonal = false;
};

/// The caller keeps threads apart.
class Substitution {
 public:
  /// A launch takes as many jobs as `scratch_bytes` allow, but at least one.
  Substitution(KernelSet& kernels, Size scratch_bytes)
      : kernels_(kernels), scratch_bytes_(scratch_bytes), scratch_(kernels.context()) {}

  /// Loads and allocates all that any system of this order needs.
  void prepare(Size order);

  /// Queues the solve, in place.
  void operator()(const TriangularSystem& system, const Stream& stream);

 private:
  void queue_sweep(const TriangularSystem& system, Sweep sweep, const Stream& stream);

  /// The scratch memory of one job whose slab is `width` columns wide.
  [[nodiscard]] Size job_bytes(Size order, Size width) const;

  KernelSet& kernels_;
  Size scratch_bytes_;
  Workspace scratch_;
};

}  // namespace ptxrt::ops::potrf
