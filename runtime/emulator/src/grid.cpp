// Host threads take the blocks in order, so a block may wait for any before it.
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

/// The host program may round otherwise, trap, or flush subnormals as -ffast-math has it do.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic(DefaultArithmetic&&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(DefaultArithmetic&&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&before_); }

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
    helpers_.clear();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  /// About as long as it takes to start a thread. Shorter launches stay on the caller's.
  static constexpr std::uint64_t instructions_alone = 10'000;

  /// Earlier blocks get this long to fail too, so that the same fault is reported every time.
  static constexpr std::uint64_t instructions_of_grace = 2'000'000;

  void work(bool first_thread) {
    const DefaultArithmetic arithmetic;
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
          if (failed_ < number || grace > instructions_of_grace) return;
          if (first_thread && executed > instructions_alone) start_helpers();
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

  void start_helpers() {
    if (std::exchange(has_helpers_, true)) return;
    const std::uint64_t left = blocks_ - std::min(next_.load(), blocks_);
    try {
      while (helpers_.size() < std::min<std::uint64_t>(launch_.device.threads - 1, left))
        helpers_.emplace_back([this] { work(false); });
    } catch (const std::system_error&) {
      return;  // Fewer will do.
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
  bool has_helpers_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace

std::string to_string(const Index3& index) {
  return format("({}, {}, {})", index[0], index[1], index[2]);
}

void run_grid(const Launch& launch) { Grid(launch).run(); }

}  // namespace ptxrt::emulator
