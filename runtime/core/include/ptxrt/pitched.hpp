// Device memory of two or three dimensions, with aligned rows.
#pragma once

#include "ptxrt/buffer.hpp"

namespace ptxrt {

/// A size in elements, as cudaExtent. A dimension that is 0 is absent.
struct Extent {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t depth = 0;

  [[nodiscard]] constexpr std::size_t rows() const { return height != 0 ? height : 1; }
  [[nodiscard]] constexpr std::size_t slices() const { return depth != 0 ? depth : 1; }
  [[nodiscard]] constexpr std::size_t count() const { return width * rows() * slices(); }

  bool operator==(const Extent&) const = default;
};

namespace detail {
/// Throws unless the host's side of a copy has the elements of `extent`.
void require_count(std::size_t count, const Extent& extent);
}  // namespace detail

/// An allocation with padded rows, as from cudaMallocPitch or cudaMalloc3D; see
/// Context::allocate_pitched(). Element (x, y, z) is at index x + pitch() * (y + rows * z). As a
/// kernel argument it is a pointer. Copies refer to the same elements.
template <DeviceValue T>
class PitchedBuffer {
 public:
  using Value = T;

  PitchedBuffer() = default;
  PitchedBuffer(detail::Region region, const Extent& extent)
      : memory_(std::move(region)), extent_(extent) {}

  [[nodiscard]] const Extent& extent() const { return extent_; }

  /// The distance from one row's start to the next, in elements.
  [[nodiscard]] std::size_t pitch() const {
    return memory_.size() / extent_.rows() / extent_.slices();
  }
  [[nodiscard]] std::size_t pitch_bytes() const { return pitch() * sizeof(T); }

  /// The whole allocation, padding included.
  [[nodiscard]] const View<T>& view() const { return memory_; }
  [[nodiscard]] std::uint64_t address() const { return memory_.address(); }
  [[nodiscard]] T* data() const { return memory_.data(); }

  /// Copies as View has them. The host's elements have no padding.
  void upload_async(std::span<const T> host, const Stream& stream = {}) const {
    detail::require_count(host.size(), extent_);
    memory_.upload_2d_async(host, {all_rows(), extent_.width, 0, pitch()}, stream);
  }
  void download_async(std::span<T> host, const Stream& stream = {}) const {
    detail::require_count(host.size(), extent_);
    memory_.download_2d_async(host, {all_rows(), extent_.width, pitch(), 0}, stream);
  }
  void upload(std::span<const T> host, const Stream& stream = {}) const {
    region().require_no_capture();
    const Stream queue = region().for_waiting(stream);
    upload_async(host, queue);
    region().wait(queue);
  }
  [[nodiscard]] std::vector<T> download(const Stream& stream = {}) const {
    std::vector<T> host(extent_.count());
    const Stream queue = region().for_waiting(stream);
    download_async(host, queue);
    region().wait(queue);
    return host;
  }

  /// Internal to ptxrt.
  [[nodiscard]] const detail::Region& region() const { return memory_.region(); }

 private:
  [[nodiscard]] std::size_t all_rows() const { return extent_.rows() * extent_.slices(); }

  View<T> memory_;
  Extent extent_;
};

}  // namespace ptxrt
