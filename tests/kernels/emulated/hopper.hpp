#pragma once

#include "common/devices.hpp"

namespace ptxrt::test {

/// An emulated H100 under the sanitizer. With three SMs, persistent kernels take several tiles each
/// and end in a ragged wave, even on small matrices.
inline EmulatorOptions sanitized_hopper() {
  return {.arch = 90, .sanitize = true, .threads = 2, .sm_count = 3};
}

class OnHopper : public testing::Test {
 protected:
  [[nodiscard]] const Context& hopper() const { return context_; }

 private:
  Context context_{Device::emulator(sanitized_hopper())};
};

}  // namespace ptxrt::test
