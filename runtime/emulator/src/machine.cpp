#include "machine.hpp"

#include <algorithm>
#include <deque>
#include <thread>

#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::emulator {
namespace {

struct Registry {
  support::Mutex mutex;
  std::deque<Machine> machines;
};

Registry& registry() {
  return support::singleton([] { return Registry{}; });
}

/// Trivially destructible, because static objects may still make calls after a thread's own are
/// gone.
struct ThreadState {
  std::array<Machine*, 16> contexts;
  std::size_t depth;
  std::array<char, 2048> log;
};

ThreadState& this_thread() {
  thread_local ThreadState state{};
  return state;
}

std::uint64_t number_from(const char* variable, std::uint64_t otherwise) {
  const auto text = support::environment(variable);
  if (!text) return otherwise;
  if (const auto number = support::parse_number<std::uint64_t>(*text)) return *number;
  throw Error(ErrorKind::usage, support::format("{} is '{}', but must be a whole number", variable,
                                                support::excerpt(*text)));
}

}  // namespace

Model model_for(const EmulatorOptions& options) {
  const auto limits = DeviceLimits::of(options.arch);
  if (!limits) {
    throw Error(ErrorKind::usage, support::format("the emulator does not know the limits of {}",
                                                  to_string(options.arch)));
  }
  // The newest release in the tables, or a newer toolkit that this was built with.
  constexpr Version newest =
      std::max(Version{13, 3}, Version{CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10});
  const auto budget = options.instruction_budget
                          ? *options.instruction_budget
                          : number_from("PTXRT_EMULATOR_BUDGET", 1'000'000'000);
  const auto threads =
      options.threads ? *options.threads : number_from("PTXRT_EMULATOR_THREADS", 0);
  return {.arch = Arch(options.arch.number),
          .driver = options.driver.value_or(newest),
          .limits = *limits,
          .sanitize =
              options.sanitize ? *options.sanitize : number_from("PTXRT_EMULATOR_SANITIZE", 0) != 0,
          .instruction_budget = budget != 0 ? budget : UINT64_MAX,
          .threads = threads != 0 ? threads : std::max(1U, std::thread::hardware_concurrency())};
}

CUdevice device_for(const Model& model) {
  const std::lock_guard lock(registry().mutex);
  auto& machines = registry().machines;
  const auto index = std::ranges::find(machines, model, &Machine::model) - machines.begin();
  if (index == std::ssize(machines)) machines.emplace_back(model);
  return static_cast<CUdevice>(index);
}

Machine& machine_of(CUdevice device) {
  const std::lock_guard lock(registry().mutex);
  auto& machines = registry().machines;
  if (device < 0 || device >= std::ssize(machines)) throw Failure(CUDA_ERROR_INVALID_DEVICE, "");
  return machines[device];
}

void push_current(Machine* machine) {
  ThreadState& thread = this_thread();
  if (thread.depth == thread.contexts.size()) {
    throw Failure(CUDA_ERROR_INVALID_VALUE, "too many contexts are pushed");
  }
  thread.contexts.at(thread.depth++) = machine;
}

Machine* pop_current() {
  Machine* machine = current();
  if (machine == nullptr) throw Failure(CUDA_ERROR_INVALID_CONTEXT, "");
  --this_thread().depth;
  return machine;
}

Machine* current() {
  const ThreadState& thread = this_thread();
  return thread.depth == 0 ? nullptr : thread.contexts.at(thread.depth - 1);
}

CUresult log_failure(const Failure& failure) {
  auto& log = this_thread().log;
  const std::string text = support::format("{:.2000}\nReturning {} from the emulator\n",
                                           failure.what(), static_cast<int>(failure.code()));
  log.at(text.copy(log.data(), log.size() - 1)) = '\0';
  return failure.code();
}

std::string_view failure_log() { return this_thread().log.data(); }

}  // namespace ptxrt::emulator
