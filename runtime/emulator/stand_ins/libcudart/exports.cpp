// The symbols of one version of libcudart, made from the list of its calls.
#include <new>

#include "libcudart/bodies.hpp"

namespace ptxrt::cudart {
namespace {

template <class T>
T resolved(T value) {
  return value;
}

using cudart::resolved;

template <class... Parameters>
cudaError_t call_body(void (*function)(Parameters...), Parameters... arguments) noexcept {
  try {
    ensure_context();
    function(resolved(arguments)...);
    return cudaSuccess;
  } catch (const Failure& failure) {
    return note_error(failure.code);
  } catch (const std::bad_alloc&) {
    return note_error(cudaErrorMemoryAllocation);
  }
}

}  // namespace

int major_version() { return PTXRT_CUDART_MAJOR; }

#define PTXRT_CALL(function, symbol, ...)               \
  PTXRT_EXPORT(cudaError_t, exported_##symbol, #symbol, \
               call_body(function __VA_OPT__(, ) PTXRT_ARGUMENTS(__VA_ARGS__)), __VA_ARGS__)
#define PTXRT_OWN(name, symbol, ...) PTXRT_CALL(body::name, symbol, __VA_ARGS__)
#define PTXRT_SAME(member, symbol, ...) PTXRT_CALL(cu::member, symbol, __VA_ARGS__)
#define PTXRT_HAS_VERSION(major) ((major) == PTXRT_CUDART_MAJOR)
#include "libcudart/entry_points.inc"

}  // namespace ptxrt::cudart
