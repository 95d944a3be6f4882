// Typed device memory, and pinned host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "ptxrt/stream.hpp"

namespace ptxrt {

/// A type that can be copied to a device byte by byte.
template <class T>
concept DeviceValue = std::is_trivially_copyable_v<T>;

/// The shape of a 2D copy, as in cudaMemcpy2D but counted in elements. A pitch is the distance from
/// one row's start to the next; 0 means `columns`.
struct Copy2d {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t source_pitch = 0;
  std::size_t destination_pitch = 0;
};

/// The shape of a 3D copy, as in cudaMemcpy3D but counted in elements. For the rows of a slice, 0
/// means `rows`.
struct Copy3d {
  std::size_t slices = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t source_pitch = 0;
  std::size_t source_rows_per_slice = 0;
  std::size_t destination_pitch = 0;
  std::size_t destination_rows_per_slice = 0;
};

namespace detail {

/// An untyped range of device memory. It keeps its allocation or module alive, and is empty after a
/// move.
class Region {
 public:
  Region() = default;
  Region(std::shared_ptr<ContextState> owner, std::uint64_t address, std::size_t bytes)
      : owner_(std::move(owner)), address_(address), bytes_(bytes) {}
  Region(const Region&) = default;
  Region(Region&& other) noexcept { *this = std::move(other); }
  Region& operator=(const Region&) = default;
  Region& operator=(Region&& other) noexcept {
    owner_ = std::exchange(other.owner_, nullptr);
    address_ = std::exchange(other.address_, 0);
    bytes_ = std::exchange(other.bytes_, 0);
    return *this;
  }
  ~Region() = default;

  [[nodiscard]] ContextState* context() const { return owner_.get(); }
  [[nodiscard]] std::uint64_t address() const { return address_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  [[nodiscard]] Region part(std::size_t first, std::size_t count, std::size_t element_bytes) const;
  [[nodiscard]] Region as_elements(std::size_t element_bytes, std::size_t alignment) const;

  void upload(const void* host, std::size_t count, std::size_t element_bytes,
              const Stream& stream) const;
  void download(void* host, std::size_t count, std::size_t element_bytes,
                const Stream& stream) const;
  void copy_from(const Region& source, std::size_t element_bytes, const Stream& stream) const;
  void fill(const void* element, std::size_t element_bytes, const Stream& stream) const;
  void wait(const Stream& stream) const;

  void upload_2d(const void* host, std::size_t count, const Copy2d& shape,
                 std::size_t element_bytes, const Stream& stream) const;
  void download_2d(void* host, std::size_t count, const Copy2d& shape, std::size_t element_bytes,
                   const Stream& stream) const;
  void copy_2d_from(const Region& source, const Copy2d& shape, std::size_t element_bytes,
                    const Stream& stream) const;

  void upload_3d(const void* host, std::size_t count, const Copy3d& shape,
                 std::size_t element_bytes, const Stream& stream) const;
  void download_3d(void* host, std::size_t count, const Copy3d& shape, std::size_t element_bytes,
                   const Stream& stream) const;
  void copy_3d_from(const Region& source, const Copy3d& shape, std::size_t element_bytes,
                    const Stream& stream) const;

  void copy_from_peer(const Region& source, std::size_t element_bytes, const Stream& stream) const;

  /// The stream for a synchronous copy: `stream`, or CUDA's legacy default stream if none was
  /// given.
  [[nodiscard]] Stream for_waiting(const Stream& stream) const;

  void require_no_capture() const;

 private:
  std::shared_ptr<ContextState> owner_;
  std::uint64_t address_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace detail

/// A span of device memory: a whole Buffer, part of one, or a module's variable. Copies of a View
/// refer to the same elements and keep them alive. As with std::span, View<const T> is read-only.
/// An upload, a download or a device copy throws unless both sides have the same number of
/// elements.
template <DeviceValue T>
class View {
 public:
  using Value = std::remove_const_t<T>;

  View() = default;
  explicit View(detail::Region region) : region_(std::move(region)) {}

  template <class U>
    requires(std::is_same_v<const U, T> && !std::is_const_v<U>)
  View(const View<U>& writable) : region_(writable.region()) {}

  [[nodiscard]] std::size_t size() const { return region_.bytes() / sizeof(T); }
  [[nodiscard]] std::size_t size_bytes() const { return region_.bytes(); }
  [[nodiscard]] bool empty() const { return region_.bytes() == 0; }

  /// The device address: address() as a CUdeviceptr, and data() as a pointer for structs and other
  /// libraries.
  [[nodiscard]] std::uint64_t address() const { return region_.address(); }
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(region_.address());  // NOLINT(performance-no-int-to-ptr)
  }

  /// The `count` elements from index `first`; without `count`, all from there on. Throws if the
  /// range does not lie inside this view.
  [[nodiscard]] View subview(std::size_t first, std::size_t count) const {
    return View(region_.part(first, count, sizeof(T)));
  }
  [[nodiscard]] View subview(std::size_t first) const {
    return subview(first, first < size() ? size() - first : 0);
  }

  /// Reinterprets the memory as elements of type U. Throws unless the size and the address suit U.
  template <DeviceValue U>
    requires(std::is_const_v<U> || !std::is_const_v<T>)
  [[nodiscard]] View<U> as() const {
    return View<U>(region_.as_elements(sizeof(U), alignof(U)));
  }

  /// Synchronous device-to-host copy, after the stream's earlier work; throws if that work faulted.
  /// Without a stream it follows the work of every blocking stream, as cudaMemcpy does.
  [[nodiscard]] std::vector<Value> download(const Stream& stream = {}) const {
    std::vector<Value> host(size());
    download(host, stream);
    return host;
  }
  void download(std::span<Value> host, const Stream& stream = {}) const {
    const Stream queue = region_.for_waiting(stream);
    download_async(host, queue);
    region_.wait(queue);
  }

  /// Synchronous host-to-device copy, ordered with other work as download() is.
  void upload(std::span<const Value> host, const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.require_no_capture();
    const Stream queue = region_.for_waiting(stream);
    upload_async(host, queue);
    region_.wait(queue);
  }

  /// Asynchronous copies. `host` must stay valid and untouched until the stream has run the copy. A
  /// copy overlaps with other work only if `host` is pinned memory.
  void download_async(std::span<Value> host, const Stream& stream = {}) const {
    region_.download(host.data(), host.size(), sizeof(T), stream);
  }
  void upload_async(std::span<const Value> host, const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.upload(host.data(), host.size(), sizeof(T), stream);
  }

  /// Asynchronous device-to-device copy.
  void copy_from(const View<const Value>& source, const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.copy_from(source.region(), sizeof(T), stream);
  }

  /// As copy_from(), from memory of another context, which need not be a peer. `stream` is one of
  /// this view's context, and does not wait for the work of the other.
  void copy_from_peer(const View<const Value>& source, const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.copy_from_peer(source.region(), sizeof(T), stream);
  }

  /// Asynchronous 2D copies, which start at the first element of each side. The shape must fit both
  /// sides. In copy_2d_from(), source and destination must share no element.
  void upload_2d_async(std::span<const Value> host, const Copy2d& shape,
                       const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.upload_2d(host.data(), host.size(), shape, sizeof(T), stream);
  }
  void download_2d_async(std::span<Value> host, const Copy2d& shape,
                         const Stream& stream = {}) const {
    region_.download_2d(host.data(), host.size(), shape, sizeof(T), stream);
  }
  void copy_2d_from(const View<const Value>& source, const Copy2d& shape,
                    const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.copy_2d_from(source.region(), shape, sizeof(T), stream);
  }

  /// Asynchronous 3D copies, with the rules of the 2D ones.
  void upload_3d_async(std::span<const Value> host, const Copy3d& shape,
                       const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.upload_3d(host.data(), host.size(), shape, sizeof(T), stream);
  }
  void download_3d_async(std::span<Value> host, const Copy3d& shape,
                         const Stream& stream = {}) const {
    region_.download_3d(host.data(), host.size(), shape, sizeof(T), stream);
  }
  void copy_3d_from(const View<const Value>& source, const Copy3d& shape,
                    const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.copy_3d_from(source.region(), shape, sizeof(T), stream);
  }

  /// Sets every element to `value`, asynchronously.
  void fill(const Value& value, const Stream& stream = {}) const
    requires(!std::is_const_v<T>)
  {
    region_.fill(&value, sizeof(T), stream);
  }

  /// Internal to ptxrt.
  [[nodiscard]] const detail::Region& region() const { return region_; }

 private:
  detail::Region region_;
};

/// An allocation of device memory; see Context::allocate() and upload(). Destroying its last view
/// does not synchronise: the memory is freed later, after the work that is already queued.
template <DeviceValue T>
class Buffer : public View<T> {
 public:
  Buffer() = default;
  explicit Buffer(detail::Region region) : View<T>(std::move(region)) {}
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  [[nodiscard]] View<T> view() const { return *this; }
};

/// Pinned (page-locked) host memory, whose copies can overlap with kernels; see
/// Context::allocate_pinned(). It converts to std::span, and is freed after any queued work.
template <DeviceValue T>
class PinnedBuffer {
 public:
  PinnedBuffer() = default;
  explicit PinnedBuffer(detail::Region region) : memory_(std::move(region)) {}

  [[nodiscard]] T* data() const { return memory_.data(); }
  [[nodiscard]] std::size_t size() const { return memory_.size(); }
  [[nodiscard]] bool empty() const { return memory_.empty(); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  Buffer<T> memory_;  // With unified addressing, the host pointer is a device address too.
};

}  // namespace ptxrt
