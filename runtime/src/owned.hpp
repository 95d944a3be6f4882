// Ownership of driver objects, written once.
#pragma once

#include <memory>

#include "context_state.hpp"

namespace ptxrt::detail {

/// Whether queued work may still use the object, so that its release has to wait.
enum class Release { at_once, when_idle };

/// A driver object, released by a table entry. It keeps its context alive.
template <class Handle>
class Owned {
 public:
  using Releaser = driver::Entry<Handle> driver::Table::*;

  /// Starts empty: the driver creates the object straight into receive(), so that there is no
  /// moment at which an exception could lose it.
  Owned(std::shared_ptr<ContextState> context, Releaser releaser, Release when)
      : context_(std::move(context)), releaser_(releaser), when_(when) {}
  Owned(const Owned&) = delete;
  Owned(Owned&&) = delete;
  Owned& operator=(const Owned&) = delete;
  Owned& operator=(Owned&&) = delete;

  ~Owned() {
    if (handle_ == Handle{}) return;
    if (when_ == Release::when_idle) context_->try_call(&driver::Table::synchronize);
    context_->note_release(context_->try_call(releaser_, handle_),
                           (context_->driver().*releaser_).symbol);
  }

  [[nodiscard]] Handle* receive() { return &handle_; }
  [[nodiscard]] Handle get() const { return handle_; }
  [[nodiscard]] ContextState& context() const { return *context_; }

 private:
  std::shared_ptr<ContextState> context_;
  Releaser releaser_;
  Release when_;
  Handle handle_{};
};

template <class Handle>
std::shared_ptr<Owned<Handle>> make_owned(std::shared_ptr<ContextState> context,
                                          driver::Entry<Handle> driver::Table::*releaser,
                                          Release when) {
  return std::make_shared<Owned<Handle>>(std::move(context), releaser, when);
}

/// A pointer to the owner's context that keeps the owner alive: all that a public handle needs.
template <class Owner>
std::shared_ptr<ContextState> through(const std::shared_ptr<Owner>& owner) {
  return {owner, &owner->context()};
}

}  // namespace ptxrt::detail
