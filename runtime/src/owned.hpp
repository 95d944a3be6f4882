// Ownership of driver objects, written once.
#pragma once

#include <memory>
#include <tuple>

#include "context_state.hpp"

namespace ptxrt::detail {

/// Whether queued work may still use the object, so that its release has to wait.
enum class Release { at_once, when_idle };

/// A driver object, released by a table entry that may take a stream too. It keeps its context
/// alive.
template <class Handle, class... Queue>
class Owned {
 public:
  using Releaser = driver::Entry<Handle, Queue...> driver::Table::*;

  /// Starts empty: the driver creates the object straight into receive(), so that there is no
  /// moment at which an exception could lose it.
  Owned(std::shared_ptr<ContextState> context, Releaser releaser, Release when, Queue... queue)
      : context_(std::move(context)), releaser_(releaser), when_(when), queue_(queue...) {}
  Owned(const Owned&) = delete;
  Owned(Owned&&) = delete;
  Owned& operator=(const Owned&) = delete;
  Owned& operator=(Owned&&) = delete;

  ~Owned() {
    if (handle_ == Handle{}) return;
    context_->captures().release_when_none(
        [context = context_, releaser = releaser_, when = when_, handle = handle_, queue = queue_] {
          if (when == Release::when_idle) {
            context->note_release(context->try_call(&driver::Table::synchronize), "waiting");
          }
          const auto release = [&](Queue... stream) {
            return context->try_call(releaser, handle, stream...);
          };
          context->note_release(std::apply(release, queue), (context->driver().*releaser).symbol);
        });
  }

  [[nodiscard]] Handle* receive() { return &handle_; }
  [[nodiscard]] Handle get() const { return handle_; }
  [[nodiscard]] ContextState& context() const { return *context_; }

 private:
  std::shared_ptr<ContextState> context_;
  Releaser releaser_;
  Release when_;
  std::tuple<Queue...> queue_;
  Handle handle_{};
};

template <class Handle, class... Queue>
auto make_owned(std::shared_ptr<ContextState> context,
                driver::Entry<Handle, Queue...> driver::Table::*releaser, Release when,
                Queue... queue) {
  return std::make_shared<Owned<Handle, Queue...>>(std::move(context), releaser, when, queue...);
}

/// A pointer to the owner's context that keeps the owner alive: all that a public handle needs.
template <class Owner>
std::shared_ptr<ContextState> through(const std::shared_ptr<Owner>& owner) {
  return {owner, &owner->context()};
}

}  // namespace ptxrt::detail
