#pragma once

#include <atomic>

#include "context/context_state.hpp"
#include "launch/argument_check.hpp"
#include "ptxrt/function.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

/// A kernel's handle and everything that a launch checks, gathered once. The module owns it.
struct FunctionState {
  /// `logged` is the resource usage from the compiler's log. The driver's own figures replace it.
  FunctionState(ContextState& owner, CUfunction function, Signature declared,
                KernelResources logged);

  /// Throws a LaunchError unless `config` suits the kernel. Opts into the dynamic shared memory and
  /// the cluster size that it needs.
  void prepare_launch(const LaunchConfig& config);
  void reserve_shared(std::size_t bytes);

  // The fast path of a launch reads only the members from `context` to `has_required_block`. They
  // are adjacent, because the driver's launch evicts most else from the CPU's cache.
  ContextState& context;
  CUfunction handle;
  const std::string* name;  ///< The qualified name, interned in the context's FaultLog.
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
