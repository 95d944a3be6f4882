// Managed (unified) memory, which the host and the device both address.
#pragma once

#include "ptxrt/buffer.hpp"

namespace ptxrt {

/// Hints on the use of managed memory, as for cudaMemAdvise. "Device" is the buffer's own.
enum class MemoryAdvice {
  read_mostly,         ///< Each reader gets a copy of its own, and a write is costly.
  prefer_device,       ///< The pages stay on the device where possible.
  prefer_host,         ///< The pages stay on the host where possible.
  accessed_by_device,  ///< The device keeps a mapping, so that its accesses do not fault.
  accessed_by_host,    ///< The host does.
  none,                ///< Takes back all earlier advice.
};

namespace detail {
void prefetch(const Region& memory, bool to_host, const Stream& stream);
void advise(const Region& memory, MemoryAdvice advice);
}  // namespace detail

/// Managed memory; see Context::allocate_managed(). It is a View for kernels and copies, and a
/// range for the host, which must first wait for the work that uses it. Copies refer to the same
/// elements.
template <DeviceValue T>
class ManagedBuffer : public View<T> {
 public:
  ManagedBuffer() = default;
  explicit ManagedBuffer(detail::Region region) : View<T>(std::move(region)) {}

  [[nodiscard]] T* begin() const { return this->data(); }
  [[nodiscard]] T* end() const { return this->data() + this->size(); }
  T& operator[](std::size_t index) const { return this->data()[index]; }

  [[nodiscard]] ManagedBuffer subview(std::size_t first, std::size_t count) const {
    return ManagedBuffer(View<T>::subview(first, count).region());
  }
  [[nodiscard]] ManagedBuffer subview(std::size_t first) const {
    return ManagedBuffer(View<T>::subview(first).region());
  }

  /// Queue a migration of the pages. Like advise(), they change no value, and do nothing on a
  /// system without paging on demand, such as WSL. A graph cannot capture them.
  void prefetch_to_device(const Stream& stream = {}) const {
    detail::prefetch(this->region(), false, stream);
  }
  void prefetch_to_host(const Stream& stream = {}) const {
    detail::prefetch(this->region(), true, stream);
  }

  void advise(MemoryAdvice advice) const { detail::advise(this->region(), advice); }
};

}  // namespace ptxrt
