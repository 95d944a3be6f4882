// The bodies of the emulator's entry points. A body reports an error by throwing a Failure, which
// table.cpp turns into the entry point's CUresult and a line of the error log.
#pragma once

#include <string_view>

#include "driver/table.hpp"
#include "failure.hpp"

namespace ptxrt::emulator {

namespace api {

#define PTXRT_ENTRY(member, name, suffix, version, ...) void member(__VA_ARGS__);
#include "driver/entry_points.inc"

}  // namespace api

/// Logs the exception that is being handled, and returns its result.
CUresult current_failure() noexcept;

/// Throws CUDA_ERROR_INVALID_VALUE, with `problem` for the error log, unless an argument is valid.
inline void require_valid(bool valid, const char* problem) {
  if (!valid) throw Failure(CUDA_ERROR_INVALID_VALUE, problem);
}

/// What a pointer argument points to. Throws CUDA_ERROR_INVALID_VALUE if it is null.
template <class T>
T& deref(T* pointer) {
  require_valid(pointer != nullptr, "a pointer argument is null");
  return *pointer;
}

/// Writes `text` and a NUL to a caller's buffer, cut to fit. Returns the length without the NUL.
inline std::size_t copy_text(std::string_view text, char* buffer, std::size_t capacity) {
  if (buffer == nullptr || capacity == 0) return 0;
  const std::size_t length = text.copy(buffer, capacity - 1);
  buffer[length] = '\0';
  return length;
}

}  // namespace ptxrt::emulator
