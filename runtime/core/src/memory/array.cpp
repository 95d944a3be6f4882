#include "context/owned.hpp"
#include "memory/copy_3d.hpp"
#include "memory/texel_format.hpp"
#include "ptxrt/context.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace detail {
namespace {

std::string sizes_of(const Extent& extent) {
  return support::format("{} x {} x {}", extent.width, extent.rows(), extent.slices());
}

/// Copies between a box of the array and `count` elements without padding.
void copy_box(const UntypedArray& array, bool into_array, BoxSide other, std::size_t count,
              const ArrayBox& box, const Stream& stream) {
  const Extent extent = array.extent_of(box);
  require_count(count, extent);
  if (count == 0) return;
  const std::size_t texel_bytes = size_of_texel(array.format);
  other.pitch_bytes = extent.width * texel_bytes;
  other.rows_per_slice = extent.rows();
  const BoxSide own{.type = CU_MEMORYTYPE_ARRAY,
                    .owner = array.owner,
                    .array = array.handle,
                    .x_bytes = box.x * texel_bytes,
                    .y = box.y,
                    .z = box.z};
  queue_box_copy(into_array ? other : own, into_array ? own : other,
                 {other.pitch_bytes, extent.height, extent.depth}, stream);
}

}  // namespace

CUarray_format native_format(ChannelType type) {
  constexpr std::array formats{CU_AD_FORMAT_UNSIGNED_INT8,  CU_AD_FORMAT_UNSIGNED_INT16,
                               CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT8,
                               CU_AD_FORMAT_SIGNED_INT16,   CU_AD_FORMAT_SIGNED_INT32,
                               CU_AD_FORMAT_HALF,           CU_AD_FORMAT_FLOAT};
  return formats.at(static_cast<std::size_t>(type));
}

std::size_t size_of_channel(ChannelType type) {
  constexpr std::array<std::size_t, 8> sizes{1, 2, 4, 1, 2, 4, 2, 4};
  return sizes.at(static_cast<std::size_t>(type));
}

TexelFormat checked_format(const std::optional<TexelFormat>& format, std::size_t element_bytes) {
  if (!format) {
    throw Error(ErrorKind::usage,
                "the element is no float, integer of up to 32 bits or std::array of those, so the "
                "options must give its format");
  }
  if (format->channels != 1 && format->channels != 2 && format->channels != 4) {
    throw Error(ErrorKind::usage,
                support::format("a texel has 1, 2 or 4 channels, but not {}", format->channels));
  }
  if (size_of_texel(*format) != element_bytes) {
    throw Error(ErrorKind::usage,
                support::format("the format's texels have {} bytes, but the elements have {}",
                                size_of_texel(*format), element_bytes));
  }
  return *format;
}

Extent UntypedArray::extent_of(const ArrayBox& box) const {
  const auto fits = [](std::size_t start, std::size_t size, std::size_t whole) {
    return start <= whole && size <= whole - start;
  };
  const bool starts_inside =
      box.x <= extent.width && box.y < extent.rows() && box.z < extent.slices();
  const Extent part = box.extent.value_or(
      starts_inside ? Extent{extent.width - box.x, extent.rows() - box.y, extent.slices() - box.z}
                    : Extent{1});
  if (fits(box.x, part.width, extent.width) && fits(box.y, part.rows(), extent.rows()) &&
      fits(box.z, part.slices(), extent.slices()))
    return part;
  throw Error(ErrorKind::usage,
              support::format("a box of {} at ({}, {}, {}) does not fit in an array of {}",
                              sizes_of(part), box.x, box.y, box.z, sizes_of(extent)));
}

void UntypedArray::upload(const void* host, std::size_t count, const ArrayBox& box,
                          const Stream& stream) const {
  copy_box(*this, true, BoxSide::of_host(host), count, box, stream);
}

void UntypedArray::download(void* host, std::size_t count, const ArrayBox& box,
                            const Stream& stream) const {
  copy_box(*this, false, BoxSide::of_host(host), count, box, stream);
}

void UntypedArray::copy_from(const Region& source, const ArrayBox& box,
                             const Stream& stream) const {
  copy_box(*this, true, BoxSide::of_device(source), source.bytes() / size_of_texel(format), box,
           stream);
}

void UntypedArray::copy_to(const Region& destination, const ArrayBox& box,
                           const Stream& stream) const {
  copy_box(*this, false, BoxSide::of_device(destination),
           destination.bytes() / size_of_texel(format), box, stream);
}

}  // namespace detail

detail::UntypedArray Context::allocate_untyped_array(const Extent& extent,
                                                     const ArrayOptions& options,
                                                     std::size_t element_bytes) const {
  const TexelFormat texel = detail::checked_format(options.format, element_bytes);
  if (extent.width == 0 ||
      (options.layered ? extent.depth == 0 : extent.depth != 0 && extent.height == 0)) {
    throw Error(ErrorKind::usage, options.layered
                                      ? "a layered array needs a width, and its layers as the depth"
                                      : "an array needs a width, and a height if it has a depth");
  }
  const auto span = detail::profile_setup(*state_, "allocate array");
  const auto array =
      detail::make_owned(state_, &driver::Table::array_destroy, detail::ReleaseMode::after_idle,
                         {.device_bytes = extent.count() * element_bytes});
  const auto create = [&](unsigned flags) {
    const CUDA_ARRAY3D_DESCRIPTOR descriptor{
        extent.width,   extent.height,
        extent.depth,   detail::native_format(texel.type),
        texel.channels, flags | (options.layered ? CUDA_ARRAY3D_LAYERED : 0U)};
    return state_->try_call(&driver::Table::array_create, array->receive(), &descriptor);
  };
  const driver::RelaxedCapture relaxed(state_->driver());
  // Surfaces have lower limits than textures, so an array beyond those is made for textures alone.
  CUresult result = create(CUDA_ARRAY3D_SURFACE_LDST);
  if (result == CUDA_ERROR_INVALID_VALUE) result = create(0);
  if (result == CUDA_ERROR_INVALID_VALUE) {
    throw DriverError(ErrorKind::usage,
                      support::format("an array of {} is beyond the limits of {}",
                                      detail::sizes_of(extent), to_string(device())),
                      result);
  }
  state_->check(result, "allocating an array of " + detail::sizes_of(extent));
  return {{detail::context_holding(array), 0, 0}, array->get(), extent, texel};
}

}  // namespace ptxrt
