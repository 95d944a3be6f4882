#pragma once

#include <atomic>

#include "context/context_state.hpp"
#include "launch/argument_check.hpp"
#include "ptxrt/function.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

/// A kernel with all that a launch checks, gathered once. Its module owns it.
struct FunctionState {
  /// `logged` is what the compiler's log says of the kernel; the driver's own figures go over it.
  FunctionState(ContextState& owner, CUfunction function, Signature declared,
                KernelResources logged);

  /// Throws a LaunchError unless the launch suits the kernel, and opts into what it needs.
  void admit(const LaunchConfig& config);
  void reserve_shared(std::size_t bytes);

  // A plain launch reads only these, which lie together: the driver leaves little else in the
  // cache.
  ContextState& context;
  CUfunction handle;
  const std::string* name;  ///< Without its parameters; the context's fault log keeps it.
  ArgumentCheck arguments;
  std::size_t max_threads;
  std::atomic<std::size_t> dynamic_shared_limit;
  std::array<std::size_t, 3> max_grid;
  std::array<std::size_t, 3> max_block;
  bool has_required_block;

  Signature signature;
  KernelResources resources;
  support::Mutex raising_limit;
  std::atomic<bool> allows_large_clusters = false;
};

}  // namespace ptxrt::detail
