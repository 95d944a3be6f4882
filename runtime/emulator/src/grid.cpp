// Runs a grid on host threads. Clusters start in order. A host thread runs one at a time, and takes
// on more only while all that it has are spinning, so that memory use does not grow with the grid.
#include <atomic>
#include <cfenv>
#include <exception>
#include <list>
#include <thread>
#include <utility>

#include "cluster.hpp"
#include "failure.hpp"
#include "ptxrt/emulator_interrupt.hpp"
#include "support/activity.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

/// The number of calls of interrupt_emulator() so far.
constinit std::atomic<unsigned> interrupts = 0;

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
        clusters_(volume(launch.clusters())),
        most_resident_(max_sm_count *
                       blocks_on_one_sm(launch.device.limits, launch.kernel, launch.threads(),
                                        launch.dynamic_shared_bytes) /
                       volume(launch.cluster)),
        name_(launch.kernel.name()),
        activity_("emulating", name_, clusters_) {}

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

  /// The rounds for which a thread's clusters all spin before it starts others.
  static constexpr unsigned stall_rounds = 8;

  /// A spin-wait may look like work, if it counts its tries with an atomic. So a thread also starts
  /// others when none of its clusters has finished in this many instructions.
  static constexpr std::uint64_t stall_instructions = 50'000'000;

  /// What one host thread runs.
  struct Worker {
    std::list<Cluster> resident{};  ///< Oldest first.
    std::list<Cluster> idle{};
    std::uint64_t running = 0;  ///< The number of the cluster that a Failure comes from.
    std::uint64_t executed = 0;
    std::uint64_t since_change = 0;  ///< Instructions since a cluster started.
    std::uint64_t since_fault = 0;
    unsigned stalled_rounds = 0;
  };

  /// Starts the grid's next cluster, if there is one and a GPU would have room for it.
  bool admit(Worker& worker) {
    if (failed_ != none || (!worker.resident.empty() && resident_ >= most_resident_)) return false;
    const std::uint64_t number = next_++;
    if (number >= clusters_) return false;
    worker.running = number;
    if (worker.idle.empty()) worker.idle.emplace_back(launch_);
    worker.resident.splice(worker.resident.end(), worker.idle, worker.idle.begin());
    worker.resident.back().start(number);
    worker.since_change = 0;
    ++resident_;
    return true;
  }

  void run_round(Worker& worker) {
    std::uint64_t executed = 0;
    std::uint64_t by_oldest = 0;
    Progress progress = Progress::blocked;
    for (auto next = worker.resident.begin(); next != worker.resident.end();) {
      const auto cluster = next++;
      worker.running = cluster->number();
      executed += cluster->advance();
      if (cluster == worker.resident.begin()) by_oldest = executed;
      progress = std::max(progress, cluster->finished() ? Progress::worked : cluster->progress());
      if (!cluster->finished()) continue;
      worker.idle.splice(worker.idle.begin(), worker.resident, cluster);
      --resident_;
      activity_.advance();
    }
    worker.executed += executed;
    worker.since_change += executed;
    if (failed_ != none) worker.since_fault += executed;
    const bool stalled = progress == Progress::polled;
    if (progress == Progress::worked) worker.stalled_rounds = 0;
    if (stalled) ++worker.stalled_rounds;
    // An endless spin ends after one budget, however many blocks take part.
    if (progress != Progress::worked) worker.resident.front().charge(executed - by_oldest);
    if ((!stalled || worker.stalled_rounds < stall_rounds) &&
        worker.since_change < stall_instructions)
      return;
    for (std::size_t more = stalled ? worker.resident.size() : 1; more != 0 && admit(worker);
         --more)
      worker.stalled_rounds = 0;
  }

  void work(bool first_thread) {
    const DefaultFloatEnvironment float_environment;
    Worker worker;
    const std::uint64_t& number = worker.running;
    try {
      while (!worker.resident.empty() || admit(worker)) {
        if (failed_ < worker.resident.front().number() || worker.since_fault > grace_instructions)
          return;
        if (interrupts != interrupts_at_start_)
          throw Failure(CUDA_ERROR_LAUNCH_FAILED, "the host interrupted the kernel");
        run_round(worker);
        if (first_thread && worker.executed > serial_instructions) start_workers();
      }
    } catch (const Failure& failure) {
      fail(number, Failure(failure.code(), format("{}, {}", name_, failure.what())));
    } catch (const std::bad_alloc&) {
      fail(number, Failure(CUDA_ERROR_LAUNCH_FAILED, "the host has too little memory for a block"));
    } catch (const std::exception& error) {
      fail(number, Failure(CUDA_ERROR_UNKNOWN, error.what()));
    }
  }

  void start_workers() {
    if (std::exchange(has_workers_, true)) return;
    const std::uint64_t left = clusters_ - std::min(next_.load(), clusters_);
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
  std::uint64_t clusters_;
  std::uint64_t most_resident_;
  std::string name_;
  support::Activity activity_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<std::uint64_t> resident_ = 0;
  std::atomic<std::uint64_t> failed_ = none;
  unsigned interrupts_at_start_ = interrupts;
  std::mutex mutex_;
  std::exception_ptr failure_;
  bool has_workers_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace

std::string to_string(const Index3& index) {
  return format("({}, {}, {})", index[0], index[1], index[2]);
}

std::size_t blocks_on_one_sm(const DeviceLimits& limits, const Kernel& kernel, std::size_t threads,
                             std::size_t dynamic_shared_bytes) {
  const std::size_t shared_bytes =
      kernel.static_shared_bytes + dynamic_shared_bytes + limits.shared_bytes_reserved;
  return std::min({limits.blocks_per_sm, limits.threads_per_sm / align_up(threads, warp_size),
                   limits.shared_bytes_per_sm / std::max<std::size_t>(shared_bytes, 1)});
}

void run_grid(const Launch& launch) { Grid(launch).run(); }

}  // namespace ptxrt::emulator

void ptxrt::interrupt_emulator() noexcept { ++emulator::interrupts; }
