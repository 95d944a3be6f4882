// A forked child works or throws, whatever other threads were doing. It never hangs.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "cache/store.hpp"
#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

enum class Child { works, is_told_why, fails, hangs };

Child outcome_in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    Child outcome = Child::works;
    try {
      work();
    } catch (const Error& error) {
      const bool told = testing::Value(error.summary(), HasSubstr("was forked while a thread"));
      outcome = told ? Child::is_told_why : Child::fails;
    }
    _exit(static_cast<int>(outcome));
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFEXITED(status)) return static_cast<Child>(WEXITSTATUS(status));
  return WTERMSIG(status) == SIGALRM ? Child::hangs : Child::fails;
}

class Fork : public OnEmulator {
 protected:
  /// Runs `busy` on another thread, and passes it a function that pauses. Expects `work` to throw
  /// the fork error in a child that is forked during the pause, and to succeed in a later child.
  static void expect_refused_during(const std::function<void(const std::function<void()>&)>& busy,
                                    const std::function<void()>& work) {
    std::latch paused(1);
    std::latch forked(1);
    std::thread other(busy, [&] {
      paused.count_down();
      forked.wait();
    });
    paused.wait();
    EXPECT_EQ(outcome_in_child(work), Child::is_told_why);
    forked.count_down();
    other.join();
    EXPECT_EQ(outcome_in_child(work), Child::works);
  }
};

TEST_F(Fork, DuringALaunchOnTheEmulator) {
  const Function wait =
      load_cuda("__global__ void k(volatile int* flags) { flags[0] = 1; while (!flags[1]) {} }")
          .function("k");
  const auto flags = gpu().allocate_pinned<int>(2);
  flags[0] = flags[1] = 0;
  auto buffer = gpu().zeros<int>(1);
  auto profiler = std::make_unique<Profiler>(gpu());
  std::thread other([&] { wait.launch({}, flags.data()); });
  while (std::atomic_ref(flags[0]).load() == 0) std::this_thread::yield();

  EXPECT_EQ(outcome_in_child([&] { static_cast<void>(buffer.download()); }), Child::is_told_why);
  const auto destroy = [&] {
    buffer = {};
    profiler.reset();
  };
  EXPECT_EQ(outcome_in_child(destroy), Child::works);
  std::atomic_ref(flags[1]).store(1);
  other.join();
  EXPECT_EQ(outcome_in_child([&] { static_cast<void>(buffer.download()); }), Child::works);
}

TEST_F(Fork, DuringACompile) {
  const Cache cache = Cache::in_memory();
  expect_refused_during(
      [&](const auto& pause) {
        cache::store_of(cache).find_or_make(cache::Key("compile", 1), [&] {
          pause();
          return cache::Entry{};
        });
      },
      [&] { compile({.text = "__global__ void k() {}"}, {.cache = cache}); });
}

TEST_F(Fork, DuringACapture) {
  expect_refused_during([&](const auto& pause) { static_cast<void>(gpu().capture(pause)); },
                        [&] { gpu().synchronize(); });
}

}  // namespace
}  // namespace ptxrt::test
