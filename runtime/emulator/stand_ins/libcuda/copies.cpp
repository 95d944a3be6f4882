// The copies and memsets that take no stream, and the rarer ones that do.
#include "api/copies.hpp"

#include "api/operations.hpp"
#include "driver/copy_parameters.hpp"
#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

using driver::array_side;
using driver::device_side;
using driver::host_side;
using driver::unified_side;

bool is_on_device(CUmemorytype type, CUdeviceptr address) {
  return type == CU_MEMORYTYPE_ARRAY || GlobalMemory::is_device_address(address);
}

CUstream default_stream() { return resolve(CUstream{}); }

/// The host waits for such a copy, unless both of its sides are on the device.
void copy_synchronously(const CUDA_MEMCPY3D& copy) {
  CUstream stream = default_stream();
  refuse_if_captured(*LockedContext(), stream, "a synchronous copy");
  api::copy_3d(&copy, stream);
  if (!is_on_device(copy.srcMemoryType, copy.srcDevice) ||
      !is_on_device(copy.dstMemoryType, copy.dstDevice))
    api::stream_synchronize(stream);
}

template <class T>
void enqueue_rows(CUdeviceptr to, std::size_t pitch, T value, std::size_t width, std::size_t height,
                  CUstream stream) {
  enqueue(*LockedContext(), stream, Memset({to, pitch, value, sizeof value, width, height}));
}

/// The host waits for such a memset only if it could see the memory.
template <class T>
void set_synchronously(CUdeviceptr to, std::size_t pitch, T value, std::size_t width,
                       std::size_t height) {
  CUstream stream = default_stream();
  enqueue_rows(to, pitch, value, width, height, stream);
  if (!GlobalMemory::is_device_address(to)) api::stream_synchronize(stream);
}

}  // namespace

void api::copy_unified(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  const CUDA_MEMCPY3D copy = driver::linear_copy(unified_side(to), unified_side(from), bytes);
  copy_3d(&copy, stream);
}

void api::copy_unified_now(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  copy_synchronously(driver::linear_copy(unified_side(to), unified_side(from), bytes));
}

void api::upload_now(CUdeviceptr to, const void* from, std::size_t bytes) {
  copy_synchronously(driver::linear_copy(device_side(to), host_side(from), bytes));
}

void api::download_now(void* to, CUdeviceptr from, std::size_t bytes) {
  copy_synchronously(driver::linear_copy(host_side(to), device_side(from), bytes));
}

void api::copy_now(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  copy_synchronously(driver::linear_copy(device_side(to), device_side(from), bytes));
}

void api::upload_array_now(CUarray to, std::size_t offset, const void* from, std::size_t bytes) {
  copy_synchronously(driver::linear_copy(array_side(to, offset), host_side(from), bytes));
}

void api::download_array_now(void* to, CUarray from, std::size_t offset, std::size_t bytes) {
  copy_synchronously(driver::linear_copy(host_side(to), array_side(from, offset), bytes));
}

void api::copy_2d_now(const CUDA_MEMCPY2D* copy) { copy_synchronously(driver::as_3d(deref(copy))); }

void api::copy_2d_unaligned_now(const CUDA_MEMCPY2D* copy) { copy_2d_now(copy); }

void api::copy_3d_now(const CUDA_MEMCPY3D* copy) {
  CUDA_MEMCPY3D whole = deref(copy);
  if (whole.srcMemoryType == CU_MEMORYTYPE_HOST)
    whole.srcDevice = std::bit_cast<Address>(whole.srcHost);
  if (whole.dstMemoryType == CU_MEMORYTYPE_HOST)
    whole.dstDevice = std::bit_cast<Address>(whole.dstHost);
  copy_synchronously(whole);
}

void api::set_halves(CUdeviceptr to, unsigned short value, std::size_t count, CUstream stream) {
  enqueue_rows(to, 0, value, count, 1, stream);
}

void api::set_bytes_now(CUdeviceptr to, unsigned char value, std::size_t count) {
  set_synchronously(to, 0, value, count, 1);
}

void api::set_halves_now(CUdeviceptr to, unsigned short value, std::size_t count) {
  set_synchronously(to, 0, value, count, 1);
}

void api::set_words_now(CUdeviceptr to, unsigned value, std::size_t count) {
  set_synchronously(to, 0, value, count, 1);
}

void api::set_bytes_2d(CUdeviceptr to, std::size_t pitch, unsigned char value, std::size_t width,
                       std::size_t height, CUstream stream) {
  enqueue_rows(to, pitch, value, width, height, stream);
}

void api::set_words_2d(CUdeviceptr to, std::size_t pitch, unsigned value, std::size_t width,
                       std::size_t height, CUstream stream) {
  enqueue_rows(to, pitch, value, width, height, stream);
}

void api::set_bytes_2d_now(CUdeviceptr to, std::size_t pitch, unsigned char value,
                           std::size_t width, std::size_t height) {
  set_synchronously(to, pitch, value, width, height);
}

void api::set_words_2d_now(CUdeviceptr to, std::size_t pitch, unsigned value, std::size_t width,
                           std::size_t height) {
  set_synchronously(to, pitch, value, width, height);
}

}  // namespace ptxrt::emulator
