#pragma once

#include <string_view>

#include "ptxrt/error.hpp"

namespace ptxrt {

/// A failed call of the CUDA Driver API.
class DriverError : public Error {
 public:
  DriverError(ErrorKind kind, std::string summary, int code,
              std::vector<Diagnostic> diagnostics = {})
      : Error(kind, std::move(summary), std::move(diagnostics)), code_(code) {}

  /// The CUresult that the call returned.
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

/// The name of a CUresult: "CUDA_ERROR_INVALID_PTX" for 218. Needs no driver.
std::string driver_error_name(int code);

}  // namespace ptxrt
