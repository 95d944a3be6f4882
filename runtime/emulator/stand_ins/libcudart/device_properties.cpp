#include "libcudart/device_properties.hpp"

#include "libcudart/bodies.hpp"

namespace ptxrt::cudart {
namespace {

template <class Number>
void read_property(Number& property, int attribute, int device) {
  int value = 0;
  cu::device_attribute(&value, static_cast<CUdevice_attribute>(attribute), device);
  property = static_cast<Number>(value);
}

template <std::size_t Count>
void read_property(std::array<int, Count>& properties, int attribute, int device) {
  for (int& property : properties) read_property(property, attribute++, device);
}

}  // namespace

void body::device_properties(void* result, int device) {
  DeviceProperties& properties = deref(static_cast<DeviceProperties*>(result)) = {};
  cu::device_name(properties.name.data(), std::tuple_size_v<decltype(properties.name)>, device);
  cu::device_uuid(&properties.uuid, device);
  cu::device_memory(&properties.memory_bytes, device);
#define PTXRT_PROPERTY(type, member, attribute) \
  read_property(properties.member, CU_DEVICE_ATTRIBUTE_##attribute, device);
#include "libcudart/device_properties.inc"
}

}  // namespace ptxrt::cudart
