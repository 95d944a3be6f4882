// CUDA arrays: opaque device memory that kernels reach through textures and surfaces.
#pragma once

#include <array>
#include <optional>

#include "ptxrt/pitched.hpp"

namespace ptxrt {

enum class ChannelType { u8, u16, u32, i8, i16, i32, f16, f32 };

/// A texel's one, two or four channels, as cudaChannelFormatDesc.
struct TexelFormat {
  ChannelType type = ChannelType::f32;
  unsigned channels = 1;

  bool operator==(const TexelFormat&) const = default;
};

struct ArrayOptions {
  /// Makes the extent's depth a number of layers, each of which is a texture of its own.
  bool layered = false;

  /// Needed unless the element is a number or a std::array of numbers, as for float4 or __half.
  std::optional<TexelFormat> format{};
};

/// A part of an array. By default its extent reaches to the array's end.
struct ArrayBox {
  std::size_t x = 0;
  std::size_t y = 0;
  std::size_t z = 0;
  std::optional<Extent> extent{};
};

namespace detail {

template <class T>
inline constexpr std::optional<TexelFormat> texel_format = []() -> std::optional<TexelFormat> {
  using enum ChannelType;
  if constexpr (std::is_same_v<T, float>) return TexelFormat{f32};
  if constexpr (std::is_integral_v<T> && sizeof(T) <= 4) {
    constexpr std::array types =
        std::is_signed_v<T> ? std::array{i8, i16, i32} : std::array{u8, u16, u32};
    return TexelFormat{types[sizeof(T) / 2]};
  }
  return std::nullopt;
}();

template <class T, std::size_t Channels>
inline constexpr std::optional<TexelFormat> texel_format<std::array<T, Channels>> =
    texel_format<T>
        ? std::optional(TexelFormat{texel_format<T>->type, Channels* texel_format<T>->channels})
        : std::nullopt;

/// An array without its element's type.
struct UntypedArray {
  Region owner{};  ///< Keeps the array alive, and has no address.
  CUarray_st* handle = nullptr;
  Extent extent{};
  TexelFormat format{};

  /// The extent of a box. Throws unless the box lies inside the array.
  [[nodiscard]] Extent extent_of(const ArrayBox& box) const;

  void upload(const void* host, std::size_t count, const ArrayBox& box, const Stream& stream) const;
  void download(void* host, std::size_t count, const ArrayBox& box, const Stream& stream) const;
  void copy_from(const Region& source, const ArrayBox& box, const Stream& stream) const;
  void copy_to(const Region& destination, const ArrayBox& box, const Stream& stream) const;
};

}  // namespace detail

/// A CUDA array of one to three dimensions; see Context::allocate_array(). Copies refer to the same
/// array. It is freed, after any queued work, once its copies, textures and surfaces are gone.
template <DeviceValue T>
class Array {
 public:
  Array() = default;
  explicit Array(detail::UntypedArray array) : array_(std::move(array)) {}

  [[nodiscard]] const Extent& extent() const { return array_.extent; }
  [[nodiscard]] const TexelFormat& format() const { return array_.format; }

  /// Copies as View has them, of the whole array or of a box. The other side must have exactly the
  /// elements that are copied, with x varying fastest.
  void upload_async(std::span<const T> host, const Stream& stream = {},
                    const ArrayBox& box = {}) const {
    array_.upload(host.data(), host.size(), box, stream);
  }
  void download_async(std::span<T> host, const Stream& stream = {},
                      const ArrayBox& box = {}) const {
    array_.download(host.data(), host.size(), box, stream);
  }
  void copy_from(const View<const T>& source, const Stream& stream = {},
                 const ArrayBox& box = {}) const {
    array_.copy_from(source.region(), box, stream);
  }
  void copy_to(const View<T>& destination, const Stream& stream = {},
               const ArrayBox& box = {}) const {
    array_.copy_to(destination.region(), box, stream);
  }
  void upload(std::span<const T> host, const Stream& stream = {}, const ArrayBox& box = {}) const {
    array_.owner.require_no_capture();
    const Stream queue = array_.owner.for_waiting(stream);
    upload_async(host, queue, box);
    array_.owner.wait(queue);
  }
  [[nodiscard]] std::vector<T> download(const Stream& stream = {}, const ArrayBox& box = {}) const {
    std::vector<T> host(array_.extent_of(box).count());
    const Stream queue = array_.owner.for_waiting(stream);
    download_async(host, queue, box);
    array_.owner.wait(queue);
    return host;
  }

  [[nodiscard]] CUarray_st* native() const { return array_.handle; }

  /// Internal to ptxrt.
  [[nodiscard]] const detail::UntypedArray& untyped() const { return array_; }

 private:
  detail::UntypedArray array_;
};

}  // namespace ptxrt
