#pragma once

#include <atomic>
#include <mutex>

#include "argument_check.hpp"
#include "context_state.hpp"
#include "ptxrt/function.hpp"

namespace ptxrt::detail {

/// A kernel with all that a launch checks, gathered once. Its module owns it.
struct FunctionState {
  /// `logged` is what the compiler's log says of the kernel; the driver's own figures go over it.
  FunctionState(ContextState& owner, CUfunction function, Signature declared,
                KernelResources logged);

  ContextState& context;
  CUfunction handle;
  ArgumentCheck arguments;
  std::size_t max_threads;
  std::atomic<std::size_t> dynamic_shared_limit;
  Signature signature;
  KernelResources resources;
  std::mutex raising_limit;
};

}  // namespace ptxrt::detail
