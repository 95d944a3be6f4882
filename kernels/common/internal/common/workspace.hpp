// The scratch memory of an operation's calls.
#pragma once

#include "common/size.hpp"
#include "ptxrt/context.hpp"
#include "support/fork.hpp"

namespace ptxrt::ops {

/// The workspace that a plan needs.
struct WorkspaceNeed {
  Size bytes = 0;
  bool zeroed = false;  ///< The memory must hold zeros before the plan's first call.
};

/// Device memory that grows to what its plans need. Any thread may use it.
class Workspace {
 public:
  /// Without `may_allocate` it stays empty, and each call must bring memory of its own.
  explicit Workspace(Context context, bool may_allocate = true)
      : context_(std::move(context)), may_allocate_(may_allocate) {}

  /// Grows the memory now, so that use() need not allocate.
  void reserve(const WorkspaceNeed& need);

  /// Calls `queue(memory)` to queue one call's launches. The memory is the caller's, or this
  /// workspace's if `callers` is empty. A lock is held meanwhile, so that threads which share a
  /// stream do not interleave their launches.
  template <class Queue>
  void use(const WorkspaceNeed& need, const View<std::byte>& callers, Queue queue) {
    const std::lock_guard lock(mutex_);
    if (callers.empty()) grow(need);
    queue(callers.empty() ? memory_ : callers);
  }

 private:
  void grow(const WorkspaceNeed& need);

  Context context_;
  bool may_allocate_;
  support::Mutex mutex_;
  Buffer<std::byte> memory_;
};

}  // namespace ptxrt::ops
