// What an emulated device reports about itself.
#include "api/context.hpp"
#include "driver/limits.hpp"

namespace ptxrt::emulator {
namespace {

/// %clock counts a warp's instructions. This is about how fast the emulator runs them, so that a
/// kernel which spins for a time of its choice ends.
constexpr std::size_t clock_khz = 10'000;

template <class Offer>
void offer_texture_limits(Offer offer) {
  // The attributes of an extent follow one another.
  const auto offer_extent = [&](CUdevice_attribute width,
                                std::initializer_list<std::size_t> sizes) {
    int attribute = width;
    for (const std::size_t size : sizes) offer(static_cast<CUdevice_attribute>(attribute++), size);
  };
  const auto [width, height, layers] = max_layered_extent;
  offer(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, texture_alignment);
  offer(CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT, texture_alignment);
  offer(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, texture_pitch_alignment);
  offer(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, max_2d_extent[0]);
  offer(CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH, max_1d_surface_width);
  offer(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, max_linear_width);
  offer(CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER, 1);
  offer_extent(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH,
               {max_pitched_extent[0], max_pitched_extent[1], 16 * max_pitched_extent[0]});
  for (const auto first :
       {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH})
    offer_extent(first, {max_2d_extent[0], max_2d_extent[1]});
  for (const auto first :
       {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH})
    offer_extent(first, {max_3d_extent[0], max_3d_extent[1], max_3d_extent[2]});
  for (const auto first : {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH})
    offer_extent(first, {width, layers});
  for (const auto first : {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH})
    offer_extent(first, {width, height, layers});
  for (const auto first : {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH})
    offer_extent(first, {max_cube_extent[0], max_cube_extent[0], max_cube_extent[2]});
  offer(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH, max_2d_mipmap_extent[0]);
  for (const auto first : {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH,
                           CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH})
    offer_extent(first, {max_2d_mipmap_extent[0], max_2d_mipmap_extent[1]});
}

/// 0 for an attribute of something that the emulator does not have.
std::size_t attribute_of(const DeviceConfig& device, CUdevice_attribute wanted) {
  std::size_t value = 0;
  const auto offer = [&](CUdevice_attribute attribute, std::size_t its_value) {
    if (attribute == wanted) value = its_value;
  };
  offer(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device.arch.number / 10);
  offer(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device.arch.number % 10);
  offer(CU_DEVICE_ATTRIBUTE_WARP_SIZE, warp_size);
  offer(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device.sm_count);
  offer(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, clock_khz);
  offer(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65536);
  offer(CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT_MAX);
  for (const auto feature :
       {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
        CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
        CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,
        CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
        CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
        CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED})
    offer(feature, 1);
  for (const auto feature :
       {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED})
    offer(feature, device.arch.number >= 90 ? 1 : 0);
  offer_texture_limits(offer);
  driver::for_each_limit(device.limits, offer);
  return value;
}

}  // namespace

void api::device_name(char* name, int capacity, CUdevice device) {
  context_of(device);
  require_valid(capacity > 0, "there is no room for the name");
  copy_text("emulator", &deref(name), capacity);
}

void api::device_memory(std::size_t* bytes, CUdevice device) {
  context_of(device);
  deref(bytes) = GlobalMemory::capacity();
}

void api::device_attribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  require_valid(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, "there is no such attribute");
  deref(value) = static_cast<int>(attribute_of(context_of(device).device, attribute));
}

}  // namespace ptxrt::emulator
