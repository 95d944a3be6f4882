// The stand-in for libcudart is a client of the stand-in for libcuda, as NVIDIA's runtime is of its
// driver. It takes only types from the runtime's headers, since their functions differ by version.
#pragma once

#include <driver_types.h>
#include <texture_types.h>

#include <bit>

#include "common/exports.hpp"

namespace ptxrt::cudart {

/// How a body fails. The Runtime API has the Driver API's codes, and some more.
struct Failure {
  int code;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure{otherwise};
}

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw Failure{result};
}

/// What a pointer argument points to. Throws cudaErrorInvalidValue if it is null.
template <class T>
T& deref(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// The driver's entry points, which return their results.
namespace unchecked {

#define PTXRT_ENTRY(member, name, suffix, version, ...)          \
  PTXRT_VISIBLE CUresult member(__VA_ARGS__) asm(#name #suffix); \
  PTXRT_VISIBLE CUresult member##_per_thread(__VA_ARGS__) asm(#name #suffix "_ptds");
#include "libcuda/entry_points.inc"

}  // namespace unchecked

/// The driver's entry points, which throw a Failure.
namespace cu {

#define PTXRT_ENTRY(member, name, suffix, version, ...)     \
  inline void member(PTXRT_PARAMETERS(__VA_ARGS__)) {       \
    check(unchecked::member(PTXRT_ARGUMENTS(__VA_ARGS__))); \
  }
#include "libcuda/entry_points.inc"

}  // namespace cu

namespace body {

#define PTXRT_OWN(name, symbol, ...) void name(__VA_ARGS__);
#define PTXRT_SAME(member, symbol, ...)
#define PTXRT_HAS_VERSION(major) 1
#include "libcudart/entry_points.inc"

}  // namespace body

/// The version that this library stands in for: 12 or 13.
int major_version();

/// Makes the device's primary context current, unless the thread has a current one.
void ensure_context();

/// Keeps a code, unless it is cudaSuccess, as the thread's last error. Returns it.
cudaError_t note_error(int code);

/// The stream that the driver is to use for a program's handle.
inline CUstream resolved(CUstream stream) {
  return stream != nullptr ? stream : stand_in::default_stream;
}

inline CUdeviceptr address_of(const void* pointer) { return std::bit_cast<CUdeviceptr>(pointer); }

}  // namespace ptxrt::cudart
