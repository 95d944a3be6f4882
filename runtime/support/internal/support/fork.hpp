// Locks that a forked child never hangs on.
//
// fork() copies only the calling thread. A lock that another thread held stays locked in the child,
// and the data behind it may be half updated. So the library counts the threads that are inside
// such a section. A child that was forked while there was one gets an Error instead of a lock.
// The parent is never delayed.
#pragma once

#include <mutex>
#include <shared_mutex>

namespace ptxrt::support {

/// Whether this process was forked while a thread was inside a ForkGuard or held a Mutex.
bool forked_unsafely() noexcept;

/// Throws an Error of kind unsupported if forked_unsafely().
void require_safe_fork();

/// Marks work that a forked child could neither finish nor wait for, such as a compile that others
/// wait on. The constructor throws as require_safe_fork() does.
class ForkGuard {
 public:
  ForkGuard() { enter(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard(ForkGuard&&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ForkGuard& operator=(ForkGuard&&) = delete;
  ~ForkGuard() { leave(); }

  static void enter();
  static void leave() noexcept;
};

/// A standard mutex that counts as a ForkGuard while it is held or waited for.
template <class Standard>
class ForkGuarded {
 public:
  void lock() {
    ForkGuard::enter();
    mutex_.lock();
  }
  void unlock() noexcept {
    mutex_.unlock();
    ForkGuard::leave();
  }
  void lock_shared() {
    ForkGuard::enter();
    mutex_.lock_shared();
  }
  void unlock_shared() noexcept {
    mutex_.unlock_shared();
    ForkGuard::leave();
  }

 private:
  Standard mutex_;
};

using Mutex = ForkGuarded<std::mutex>;
using SharedMutex = ForkGuarded<std::shared_mutex>;

/// The process's one result of `make`, a lambda. It is made on first use and never destroyed, so
/// static objects may use it until the very end. This replaces a static local variable, whose
/// initialisation takes a lock of the compiler's own.
template <class Make>
auto& singleton(Make make) {
  const ForkGuard guard;
  static auto* const only = new auto(make());
  return *only;
}

}  // namespace ptxrt::support
