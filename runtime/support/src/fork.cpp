#include "support/fork.hpp"

#include <pthread.h>

#include <atomic>

#include "ptxrt/error.hpp"

namespace ptxrt::support {
namespace {

constinit std::atomic<int> open_guards = 0;
constinit std::atomic<bool> unsafe_fork = false;

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  if (open_guards != 0) unsafe_fork = true;
});

}  // namespace

bool forked_unsafely() noexcept { return unsafe_fork.load(std::memory_order_relaxed); }

void require_safe_fork() {
  if (!forked_unsafely()) return;
  throw Error(ErrorKind::unsupported,
              "this process was forked while a thread was inside ptxrt, whose work cannot be "
              "resumed here\n  fork while no thread uses ptxrt, or exec in the child");
}

void ForkGuard::enter() {
  require_safe_fork();
  ++open_guards;
}

void ForkGuard::leave() noexcept { --open_guards; }

}  // namespace ptxrt::support
