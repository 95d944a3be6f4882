// Each thread's last error, and the names and texts of errors.
#include <algorithm>
#include <array>

#include "common/messages.hpp"
#include "libcudart/bodies.hpp"

namespace ptxrt::cudart {
namespace {

constinit thread_local cudaError_t last_error = cudaSuccess;

struct ErrorText {
  int code;
  const char* text;
};

constexpr auto error_names = std::to_array<ErrorText>({
#include "runtime_errors.inc"
});

/// The errors of this library that the driver does not have.
constexpr auto own_errors = std::to_array<ErrorText>({
    {cudaErrorInvalidConfiguration, "the device does not allow this grid or block"},
    {cudaErrorInvalidPitchValue, "the pitch is less than a row"},
    {cudaErrorInvalidSymbol, "the address is not that of a device variable"},
    {cudaErrorInvalidChannelDescriptor, "a texel cannot have these channels"},
    {cudaErrorInvalidMemcpyDirection, "the copy cannot go in this direction"},
    {cudaErrorInvalidFilterSetting, "integers cannot be filtered"},
    {cudaErrorInvalidNormSetting, "only integers of 8 or 16 bits can be normalised"},
    {cudaErrorInvalidDeviceFunction, "the address is not that of a kernel"},
});

template <class Table>
const char* text_in(const Table& table, int code) {
  const auto found = std::ranges::find(table, code, &ErrorText::code);
  return found != table.end() ? found->text : nullptr;
}

}  // namespace

cudaError_t note_error(int code) {
  if (code != cudaSuccess) last_error = static_cast<cudaError_t>(code);
  return static_cast<cudaError_t>(code);
}

PTXRT_VISIBLE cudaError_t take_last_error() asm("cudaGetLastError");
cudaError_t take_last_error() { return std::exchange(last_error, cudaSuccess); }

PTXRT_VISIBLE cudaError_t peek_at_last_error() asm("cudaPeekAtLastError");
cudaError_t peek_at_last_error() { return last_error; }

PTXRT_VISIBLE const char* error_name(int code) asm("cudaGetErrorName");
const char* error_name(int code) {
  const char* name = text_in(error_names, code);
  return name != nullptr ? name : "unrecognized error code";  // As cuda_runtime_api.h specifies.
}

PTXRT_VISIBLE const char* error_string(int code) asm("cudaGetErrorString");
const char* error_string(int code) {
  const char* text = text_in(own_errors, code);
  if (text == nullptr && code >= 0 && code <= CUDA_ERROR_UNKNOWN)
    unchecked::get_error_string(static_cast<CUresult>(code), &text);
  return text != nullptr ? text : error_name(code);
}

}  // namespace ptxrt::cudart

int ptxrt::stand_in::not_provided(const char* call) {
  return cudart::note_error(tell_not_provided(call));
}
