#include <algorithm>
#include <thread>

#include "emulator/emulator.hpp"
#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::emulator {
namespace {

std::uint64_t number_from(const char* variable, std::uint64_t otherwise) {
  const auto text = support::environment(variable);
  if (!text) return otherwise;
  if (const auto number = support::parse_number<std::uint64_t>(*text)) return *number;
  throw Error(ErrorKind::usage, support::format("{} is '{}', but must be a whole number", variable,
                                                support::excerpt(*text)));
}

}  // namespace

DeviceConfig configure(const EmulatorOptions& options) {
  const auto limits = DeviceLimits::of(options.arch);
  if (!limits) {
    throw Error(ErrorKind::usage, support::format("the emulator does not know the limits of {}",
                                                  to_string(options.arch)));
  }
  // The newest release in the tables, or a newer toolkit that this was built with.
  constexpr Version newest = std::max(Version{13, 5}, driver::cuda_version(CUDA_VERSION));
  const auto budget = options.instruction_budget
                          ? *options.instruction_budget
                          : number_from("PTXRT_EMULATOR_BUDGET", 1'000'000'000);
  const auto threads =
      options.threads ? *options.threads : number_from("PTXRT_EMULATOR_THREADS", 0);
  const auto is_on = [](std::optional<bool> option, const char* variable) {
    return option ? *option : number_from(variable, 0) != 0;
  };
  const bool keep_going =
      is_on(options.keep_going, "PTXRT_EMULATOR_KEEP_GOING") && options.sanitize != false;
  const auto sm_count =
      options.sm_count ? *options.sm_count : number_from("PTXRT_EMULATOR_SM_COUNT", 1);
  if (sm_count == 0 || sm_count > max_sm_count) {
    throw Error(ErrorKind::usage, support::format("the emulator can have 1 to {} SMs, but not {}",
                                                  max_sm_count, sm_count));
  }
  return {.arch = Arch(options.arch.number),
          .driver = options.driver.value_or(newest),
          .limits = *limits,
          .sanitize = is_on(options.sanitize, "PTXRT_EMULATOR_SANITIZE") || keep_going,
          .keep_going = keep_going,
          .sm_count = sm_count,
          .instruction_budget = budget != 0 ? budget : UINT64_MAX,
          .threads = threads != 0 ? threads : std::max(1U, std::thread::hardware_concurrency()),
          .instance = options.instance};
}

}  // namespace ptxrt::emulator
