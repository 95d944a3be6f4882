#include "common/workspace.hpp"

namespace ptxrt::ops {

void Workspace::reserve(const WorkspaceNeed& need) {
  const std::lock_guard lock(mutex_);
  grow(need);
}

void Workspace::grow(const WorkspaceNeed& need) {
  if (!may_allocate_ || memory_.size() >= need.bytes) return;
  memory_ = {};  // The device may not have room for both.
  memory_ = need.zeroed ? context_.zeros<std::byte>(need.bytes)
                        : context_.allocate<std::byte>(need.bytes);
}

}  // namespace ptxrt::ops
