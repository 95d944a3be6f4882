// Binding texture and surface references, which old PTX declares as variables. A handle is the
// address of the reference in device memory.
#include <cstring>

#include "api/arrays.hpp"
#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

using Kind = TextureObject::Kind;

template <class Handle>
void get_reference(Handle* handle, CUmodule module, const char* name, Kind kind) {
  const LockedContext context;
  Handle& found = deref(handle);
  const Segment* reference = context->modules.at(module).reference(&deref(name));
  if (reference == nullptr || std::memcmp(reference->host, &kind, sizeof kind) != 0)
    throw Failure(CUDA_ERROR_NOT_FOUND, "");
  found = std::bit_cast<Handle>(reference->base);
}

/// Has `change(context, reference)` edit a copy, which takes effect unless that throws.
template <class Handle, class Change>
void edit(Handle handle, Change change) {
  const LockedContext context;
  const auto address = std::bit_cast<Address>(handle);
  TextureReference reference{};
  const bool fits = context->memory.size_at(address) == sizeof reference;
  std::byte* const stored = fits ? context->memory.find(address, sizeof reference).host : nullptr;
  if (fits) std::memcpy(&reference, stored, sizeof reference);
  if (!fits ||
      reference.object.kind != (std::is_same_v<Handle, CUtexref> ? Kind::texture : Kind::surface))
    throw Failure(CUDA_ERROR_INVALID_HANDLE,
                  "there is no such reference; was its module unloaded?");
  change(*context, reference);
  std::memcpy(stored, &reference, sizeof reference);
}

void edit_sampling(CUtexref handle, const std::function<void(CUDA_TEXTURE_DESC&)>& change) {
  edit(handle, [&](Context& /*context*/, TextureReference& reference) {
    change(reference.object.sampling);
  });
}

/// A reference takes the format of what it is bound to.
void bind(Context& context, TextureReference& reference, const CUDA_RESOURCE_DESC& resource) {
  reference.object = texture_of(context, resource, reference.object.sampling);
  reference.format = reference.object.texels.format;
  reference.channels = reference.object.texels.channels;
}

void bind(CUtexref handle, const CUDA_RESOURCE_DESC& resource) {
  edit(handle,
       [&](Context& context, TextureReference& reference) { bind(context, reference, resource); });
}

void bind_line(Context& context, TextureReference& reference, Address start, std::size_t bytes) {
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_LINEAR;
  resource.res.linear = {start, reference.format, reference.channels, bytes};
  bind(context, reference, resource);
}

}  // namespace

void api::module_texture(CUtexref* handle, CUmodule module, const char* name) {
  get_reference(handle, module, name, Kind::texture);
}

void api::module_surface(CUsurfref* handle, CUmodule module, const char* name) {
  get_reference(handle, module, name, Kind::surface);
}

void api::bind_array(CUtexref handle, CUarray array, unsigned /*flags*/) {
  CUDA_RESOURCE_DESC resource{};
  resource.res.array.hArray = array;
  bind(handle, resource);
}

void api::bind_mipmap(CUtexref handle, CUmipmappedArray mipmap, unsigned /*flags*/) {
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  resource.res.mipmap.hMipmappedArray = mipmap;
  bind(handle, resource);
}

/// The texture starts at the aligned address below, and the kernel must add the `offset`. A null
/// address unbinds it.
void api::bind_address(std::size_t* offset, CUtexref handle, CUdeviceptr address,
                       std::size_t bytes) {
  const std::size_t excess = address % texture_alignment;
  edit(handle, [&](Context& context, TextureReference& reference) {
    if (address == 0) return reference.unbind();
    require_valid(bytes <= SIZE_MAX - excess, "the texture is too large");
    bind_line(context, reference, address - excess, bytes + excess);
  });
  if (offset != nullptr) *offset = excess;
}

void api::bind_address_2d(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR* plane, CUdeviceptr address,
                          std::size_t pitch) {
  const auto& [width, height, type, channels] = deref(plane);
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_PITCH2D;
  resource.res.pitch2D = {address, type, channels, width, height, pitch};
  bind(handle, resource);
}

void api::set_texture_format(CUtexref handle, CUarray_format type, int channels) {
  edit(handle, [&](Context& context, TextureReference& reference) {
    TexelLayout texels = reference.object.texels;
    texels.format = reference.format = type;
    texels.channels = reference.channels = static_cast<unsigned>(channels);
    require_known_format(texels);
    if (reference.object.is_linear && texels.base != 0)
      bind_line(context, reference, texels.base, texels.pitch_bytes);
  });
}

void api::set_address_mode(CUtexref handle, int axis, CUaddress_mode mode) {
  require_valid(axis >= 0 && axis < 3, "a texture has the dimensions 0 to 2");
  require_valid(mode <= CU_TR_ADDRESS_MODE_BORDER, "there is no such address mode");
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) { sampling.addressMode[axis] = mode; });
}

void api::set_filter(CUtexref handle, CUfilter_mode mode) {
  require_valid(mode <= CU_TR_FILTER_MODE_LINEAR, "there is no such filter");
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) { sampling.filterMode = mode; });
}

void api::set_mipmap_filter(CUtexref handle, CUfilter_mode mode) {
  require_valid(mode <= CU_TR_FILTER_MODE_LINEAR, "there is no such filter");
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) { sampling.mipmapFilterMode = mode; });
}

void api::set_level_bias(CUtexref handle, float bias) {
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) { sampling.mipmapLevelBias = bias; });
}

void api::set_level_limits(CUtexref handle, float lowest, float highest) {
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) {
    sampling.minMipmapLevelClamp = lowest;
    sampling.maxMipmapLevelClamp = highest;
  });
}

void api::set_anisotropy(CUtexref handle, unsigned most) {
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) { sampling.maxAnisotropy = most; });
}

void api::set_border_color(CUtexref handle, float* color) {
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) {
    std::copy_n(&deref(color), std::size(sampling.borderColor), sampling.borderColor);
  });
}

void api::set_texture_flags(CUtexref handle, unsigned flags) {
  edit_sampling(handle, [&](CUDA_TEXTURE_DESC& sampling) { sampling.flags = flags; });
}

void api::bind_surface(CUsurfref handle, CUarray array, unsigned /*flags*/) {
  edit(handle, [&](Context& context, TextureReference& reference) {
    reference.object = surface_of(context, array);
  });
}

}  // namespace ptxrt::emulator
