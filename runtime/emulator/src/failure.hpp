#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

namespace ptxrt::emulator {

/// An error inside the emulator. The entry point returns its code, and logs its message.
class Failure : public std::runtime_error {
 public:
  Failure(CUresult code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] CUresult code() const { return code_; }

 private:
  CUresult code_;
};

}  // namespace ptxrt::emulator
