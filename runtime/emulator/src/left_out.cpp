// What the runtime calls in place of the emulator, in a quick build that leaves it out. See
// cmake/QuickBuild.cmake.
#ifdef PTXRT_LEFT_OUT

#include "emulator/emulator.hpp"
#include "ptxrt/error.hpp"

namespace ptxrt {
namespace {

[[noreturn]] void refuse() {
  throw Error(
      ErrorKind::unsupported,
      "this quick build of ptxrt has no emulator\n  to add it, run: scripts/run.sh devices");
}

}  // namespace

emulator::DeviceConfig emulator::configure(const EmulatorOptions& /*options*/) { refuse(); }

const driver::Table& emulator::table() { refuse(); }

CUdevice emulator::device_for(const DeviceConfig& /*config*/) { refuse(); }

std::vector<std::string> sanitizer_findings() { return {}; }

}  // namespace ptxrt

#endif
