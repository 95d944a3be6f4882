// Runs a grid on host threads. Blocks start in order, so a block may wait for an earlier one.
#include <atomic>
#include <cfenv>
#include <exception>
#include <thread>
#include <utility>

#include "block.hpp"
#include "failure.hpp"
#include "ptxrt/names.hpp"
#include "support/activity.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

/// Sets the default floating-point environment for a scope. The host program may use another
/// rounding mode, trap, or flush subnormals as -ffast-math does.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment(DefaultFloatEnvironment&&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(DefaultFloatEnvironment&&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

class Grid {
 public:
  explicit Grid(const Launch& launch)
      : launch_(launch),
        blocks_(std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2]),
        name_(qualified_name(demangle(launch.kernel.routine->name))),
        activity_("emulating", name_, blocks_) {}

  void run() {
    work(true);
    workers_.clear();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  /// A launch stays on the calling thread for this many instructions, which take about as long as
  /// starting a thread.
  static constexpr std::uint64_t serial_instructions = 10'000;

  /// After a fault, earlier blocks run this many more instructions. If one faults too it is the one
  /// reported, so that every run reports the same fault.
  static constexpr std::uint64_t grace_instructions = 2'000'000;

  void work(bool first_thread) {
    const DefaultFloatEnvironment float_environment;
    std::uint64_t number = 0;
    try {
      Block block(launch_);
      std::uint64_t executed = 0;
      while (failed_ == none && (number = next_++) < blocks_) {
        block.start(index_in(launch_.grid, number));
        for (std::uint64_t grace = 0; !block.finished();) {
          const std::uint64_t count = block.advance();
          executed += count;
          if (failed_ != none) grace += count;
          if (failed_ < number || grace > grace_instructions) return;
          if (first_thread && executed > serial_instructions) start_workers();
        }
        activity_.advance();
      }
    } catch (const Failure& failure) {
      fail(number, Failure(failure.code(),
                           format("{}, block {}, {}", name_,
                                  to_string(index_in(launch_.grid, number)), failure.what())));
    } catch (const std::bad_alloc&) {
      fail(number, Failure(CUDA_ERROR_LAUNCH_FAILED, "the host has too little memory for a block"));
    } catch (const std::exception& error) {
      fail(number, Failure(CUDA_ERROR_UNKNOWN, error.what()));
    }
  }

  void start_workers() {
    if (std::exchange(has_workers_, true)) return;
    const std::uint64_t left = blocks_ - std::min(next_.load(), blocks_);
    try {
      while (workers_.size() < std::min<std::uint64_t>(launch_.device.threads - 1, left))
        workers_.emplace_back([this] { work(false); });
    } catch (const std::system_error&) {
      return;  // The threads that did start will run the grid.
    }
  }

  void fail(std::uint64_t number, const Failure& failure) {
    const std::lock_guard lock(mutex_);
    if (number > failed_) return;
    failed_ = number;
    failure_ = std::make_exception_ptr(failure);
  }

  const Launch& launch_;
  std::uint64_t blocks_;
  std::string name_;
  support::Activity activity_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<std::uint64_t> failed_ = none;
  std::mutex mutex_;
  std::exception_ptr failure_;
  bool has_workers_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace

std::string to_string(const Index3& index) {
  return format("({}, {}, {})", index[0], index[1], index[2]);
}

void run_grid(const Launch& launch) { Grid(launch).run(); }

}  // namespace ptxrt::emulator
