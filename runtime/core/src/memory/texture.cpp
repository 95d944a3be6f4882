#include <algorithm>

#include "context/owned.hpp"
#include "memory/texel_format.hpp"
#include "ptxrt/context.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using driver::Table;

/// A texture or surface object. The members' order releases the object before its memory.
struct OwnedObject {
  OwnedObject(const std::shared_ptr<detail::ContextState>& owner, detail::Region its_memory,
              detail::Owned<CUtexObject>::Releaser releaser)
      : memory(std::move(its_memory)), object(owner, releaser, detail::ReleaseMode::after_idle) {}

  [[nodiscard]] detail::ContextState& context() const { return object.context(); }

  detail::Region memory;
  detail::Owned<CUtexObject> object;
};

void require_option(bool holds, const char* rule) {
  if (!holds) throw Error(ErrorKind::usage, support::format("cannot create the texture: {}", rule));
}

/// The driver would pass over most of these in silence, and a kernel would read other values.
void check_options(const TextureOptions& options, const TexelFormat& texel, bool is_linear) {
  const bool is_float = texel.type == ChannelType::f16 || texel.type == ChannelType::f32;
  const auto repeats = [](AddressMode mode) { return mode >= AddressMode::wrap; };
  require_option(
      !options.normalized_values || (!is_float && detail::size_of_channel(texel.type) <= 2),
      "normalized_values needs integers of 8 or 16 bits");
  require_option(options.filter == FilterMode::point || is_float || options.normalized_values,
                 "linear filtering needs floats, or integers with normalized_values");
  require_option(
      options.normalized_coordinates || std::ranges::none_of(options.address_modes, repeats),
      "wrap and mirror need normalized_coordinates");
  require_option(
      !is_linear || (options.filter == FilterMode::point && !options.normalized_coordinates &&
                     options.address_modes == TextureOptions().address_modes),
      "linear memory is read by index, with no filter or address mode; use an array");
}

CUDA_TEXTURE_DESC native_options(const TextureOptions& options) {
  constexpr std::array modes{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER,
                             CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_MIRROR};
  CUDA_TEXTURE_DESC native{};
  std::ranges::transform(options.address_modes, native.addressMode, [&](AddressMode mode) {
    return modes.at(static_cast<std::size_t>(mode));
  });
  native.filterMode =
      options.filter == FilterMode::linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  native.flags = (options.normalized_values ? 0U : CU_TRSF_READ_AS_INTEGER) |
                 (options.normalized_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0U);
  std::ranges::copy(options.border_color, native.borderColor);
  return native;
}

CUDA_RESOURCE_DESC resource_of(const detail::UntypedArray& array) {
  if (array.owner.context() == nullptr) throw Error(ErrorKind::usage, "the array is empty");
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_ARRAY;
  resource.res.array.hArray = array.handle;
  return resource;
}

Texture make_texture(const std::shared_ptr<detail::ContextState>& context,
                     const detail::Region& memory, const CUDA_RESOURCE_DESC& resource,
                     const TexelFormat& texel, const TextureOptions& options) {
  context->require_own(memory.context(), "the texture's memory");
  check_options(options, texel, resource.resType == CU_RESOURCE_TYPE_LINEAR);
  const CUDA_TEXTURE_DESC sampling = native_options(options);
  const auto texture = std::make_shared<OwnedObject>(context, memory, &Table::texture_destroy);
  const driver::RelaxedCapture relaxed(context->driver());
  const CUresult result = context->try_call(&Table::texture_create, texture->object.receive(),
                                            &resource, &sampling, nullptr);
  if (result == CUDA_ERROR_INVALID_VALUE) {
    throw DriverError(
        ErrorKind::usage,
        "the memory is beyond the limits of a texture on " + to_string(context->device()), result);
  }
  context->check(result, "creating a texture");
  return {{detail::context_holding(texture), 0, 0}, texture->object.get()};
}

}  // namespace

Texture Context::texture_of(const detail::UntypedArray& array,
                            const TextureOptions& options) const {
  const CUDA_RESOURCE_DESC resource = resource_of(array);
  require_option(options.format.value_or(array.format) == array.format,
                 "an array's format cannot be changed");
  return make_texture(state_, array.owner, resource, array.format, options);
}

Texture Context::texture_of(const detail::Region& memory, const Extent& extent,
                            const TextureOptions& options, std::size_t element_bytes) const {
  const TexelFormat texel = detail::checked_format(options.format, element_bytes);
  require_option(memory.bytes() != 0, "its memory is empty");
  require_option(extent.slices() == 1,
                 "pitched memory must have two dimensions; use an array for three");
  const std::size_t alignment = detail::Access::state(device())->texture_alignment;
  if (memory.address() % alignment != 0) {
    throw Error(
        ErrorKind::usage,
        support::format("a texture's memory must start at a multiple of {} bytes, but is at {:#x}",
                        alignment, memory.address()));
  }
  CUDA_RESOURCE_DESC resource{};
  const CUarray_format type = detail::native_format(texel.type);
  if (extent.width == 0) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {memory.address(), type, texel.channels, memory.bytes()};
  } else {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = {memory.address(), type,          texel.channels,
                            extent.width,     extent.rows(), memory.bytes() / extent.rows()};
  }
  return make_texture(state_, memory, resource, texel, options);
}

Surface Context::surface_of(const detail::UntypedArray& array) const {
  const CUDA_RESOURCE_DESC resource = resource_of(array);
  state_->require_own(array.owner.context(), "the surface's array");
  const auto surface = std::make_shared<OwnedObject>(state_, array.owner, &Table::surface_destroy);
  const driver::RelaxedCapture relaxed(state_->driver());
  const CUresult result =
      state_->try_call(&Table::surface_create, surface->object.receive(), &resource);
  if (result == CUDA_ERROR_INVALID_VALUE) {
    throw DriverError(ErrorKind::usage,
                      "the array is beyond the limits of a surface on " + to_string(device()),
                      result);
  }
  state_->check(result, "creating a surface");
  return {{detail::context_holding(surface), 0, 0}, surface->object.get()};
}

}  // namespace ptxrt
