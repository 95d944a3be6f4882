// Ownership of driver objects, written once.
#pragma once

#include <memory>

#include "context/context_state.hpp"

namespace ptxrt::detail {

enum class ReleaseMode {
  immediate,   ///< The driver's call returns without waiting, even if queued work uses the object.
  deferred,    ///< The driver's call waits for the whole context, so it goes to DeferredReleases.
  after_idle,  ///< The driver's call might not wait for the work that uses the object.
};

/// A driver object, released by a table entry. It keeps its context alive.
template <class Handle>
class Owned {
 public:
  using Releaser = driver::Entry<Handle> driver::Table::*;

  /// Starts empty: the driver creates the object straight into receive(), so that there is no
  /// moment at which an exception could lose it.
  Owned(std::shared_ptr<ContextState> context, Releaser releaser, ReleaseMode mode,
        Footprint footprint = {})
      : context_(std::move(context)), releaser_(releaser), mode_(mode), footprint_(footprint) {}
  Owned(const Owned&) = delete;
  Owned(Owned&&) = delete;
  Owned& operator=(const Owned&) = delete;
  Owned& operator=(Owned&&) = delete;

  ~Owned() {
    if (handle_ == Handle{}) return;
    const auto release = [&context = *context_, releaser = releaser_, handle = handle_,
                          waits = mode_ == ReleaseMode::after_idle] {
      if (waits) context.wait_for_idle();
      context.release(releaser, handle);
    };
    if (mode_ == ReleaseMode::immediate) {
      release();
    } else {
      context_->defer(release, footprint_);
    }
  }

  [[nodiscard]] Handle* receive() { return &handle_; }
  [[nodiscard]] Handle get() const { return handle_; }
  [[nodiscard]] ContextState& context() const { return *context_; }

 private:
  std::shared_ptr<ContextState> context_;
  Releaser releaser_;
  ReleaseMode mode_;
  Footprint footprint_;
  Handle handle_{};
};

template <class Handle>
auto make_owned(std::shared_ptr<ContextState> context,
                driver::Entry<Handle> driver::Table::*releaser, ReleaseMode mode,
                Footprint footprint = {}) {
  return std::make_shared<Owned<Handle>>(std::move(context), releaser, mode, footprint);
}

/// A pointer to `owner`'s context that keeps `owner` alive. A public handle holds only this.
template <class Owner>
std::shared_ptr<ContextState> context_holding(const std::shared_ptr<Owner>& owner) {
  return {owner, &owner->context()};
}

}  // namespace ptxrt::detail
