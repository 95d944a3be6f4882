#include "device_options.hpp"

#include <iostream>

#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {

void DeviceOptions::declare(Options& options) {
  options.add({"--device", "N|emulator", "The device to use"}, name);
  options.add({"--jit", "KEY=VALUE",
               "A JIT option: threads_per_block, max_threads_per_block, min_blocks_per_sm, "
               "max_registers, optimization_level, target, load_cache, line_info, debug_info, "
               "force_compile"},
              jit);
}

Device DeviceOptions::device() const {
  if (!name.empty()) return Device::named(name);
  try {
    return Device::preferred();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_device || support::environment("PTXRT_DEVICE")) throw;
    std::string_view reason = error.summary();
    std::cerr << "ptxrt: using the CPU emulator: " << support::take_until(reason, '\n') << '\n';
    return Device::emulator();
  }
}

LoadOptions DeviceOptions::load_options() const {
  LoadOptions options;
  for (const auto& assignment : jit) options.set(assignment);
  return options;
}

}  // namespace ptxrt::cli
