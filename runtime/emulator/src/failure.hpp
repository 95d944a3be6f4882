#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

namespace ptxrt::emulator {

/// Leaves the table as a result code; the message goes to the log, as a driver's would.
class Failure : public std::runtime_error {
 public:
  Failure(CUresult code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] CUresult code() const { return code_; }

 private:
  CUresult code_;
};

}  // namespace ptxrt::emulator
