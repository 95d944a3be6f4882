#include "choose_device.hpp"

#include <iostream>

#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {

Device choose_device(const std::string& name) {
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

}  // namespace ptxrt::cli
