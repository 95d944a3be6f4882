// Pitched, registered and managed memory, arrays, and what can be asked about a pointer.
#include <cstring>

#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

AllocationInfo pinned_memory_at(const void* host) {
  const LockedContext context;
  const AllocationInfo* holder = context->memory.holder_of(std::bit_cast<Address>(host));
  require_valid(holder != nullptr && (holder->is_pinned() || holder->is_managed()),
                "the memory is not pinned");
  return *holder;
}

/// A location as the older calls name it: a device, or CU_DEVICE_CPU for any part of the host.
CUdevice place_of(const CUmemLocation& location) {
  const auto type = std::bit_cast<unsigned>(location.type);  // cuda.h 12.0 lacks the host's types.
  require_valid(type >= 1 && type <= 4, "there is no such type of location");
  return type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
}

/// What cuPointerGetAttributes gives for an attribute that the memory does not have.
void store_default(void* value, CUpointer_attribute attribute) {
  if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
    deref(static_cast<int*>(value)) = CU_DEVICE_INVALID;
    return;
  }
  const bool is_narrow =
      attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE || attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED;
  std::memset(&deref(static_cast<char*>(value)), 0, is_narrow ? sizeof(unsigned) : sizeof(void*));
}

/// The emulator lets ptxrt release memory after a fault, but a GPU's driver does not.
void require_no_fault() { const LockedContext context; }

}  // namespace

void libcuda::free(CUdeviceptr address) {
  require_no_fault();
  api::free(address);
}

void libcuda::free_pinned(void* host) {
  require_no_fault();
  api::free_pinned(host);
}

void api::allocate_pitched(CUdeviceptr* address, std::size_t* pitch, std::size_t row_bytes,
                           std::size_t rows, unsigned element_bytes) {
  require_valid(element_bytes == 4 || element_bytes == 8 || element_bytes == 16,
                "an element has 4, 8 or 16 bytes");
  require_valid(row_bytes != 0 && rows != 0, "the size is 0");
  if (rows > GlobalMemory::capacity() / row_bytes) throw Failure(CUDA_ERROR_OUT_OF_MEMORY, "");
  deref(pitch) = align_up(row_bytes, texture_alignment);
  allocate(address, *pitch * rows);
}

void api::allocate_host(void** host, std::size_t bytes) { allocate_pinned(host, bytes, 0); }

void api::host_register(void* host, std::size_t bytes, unsigned flags) {
  const LockedContext context;
  require_valid(host != nullptr && bytes != 0, "the range is empty");
  require_valid(!GlobalMemory::is_device_address(std::bit_cast<Address>(host)),
                "it is device memory");
  require_valid(flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY, "there is no such flag");
  refuse_if_unsafe_in_capture(*context);
  context->memory.register_host_memory(host, bytes, flags);
}

void api::host_unregister(void* host) {
  const LockedContext context;
  require_valid(host != nullptr, "the pointer is null");
  refuse_if_unsafe_in_capture(*context);
  context->check_streams(&StreamCheck::host_waits_for_all);
  if (!context->memory.try_free(std::bit_cast<Address>(host), AllocationKind::registered))
    throw Failure(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "");
}

void api::host_device_pointer(CUdeviceptr* address, void* host, unsigned flags) {
  require_valid(flags == 0, "the flags must be 0");
  pinned_memory_at(host);
  deref(address) = std::bit_cast<Address>(host);
}

/// With unified addressing, all pinned memory is mapped.
void api::host_flags(unsigned* flags, void* host) {
  deref(flags) = pinned_memory_at(host).flags | CU_MEMHOSTALLOC_DEVICEMAP;
}

void api::address_range(CUdeviceptr* base, std::size_t* bytes, CUdeviceptr address) {
  const LockedContext context;
  const AllocationInfo* holder = context->memory.holder_of(address);
  if (holder == nullptr) throw Failure(CUDA_ERROR_NOT_FOUND, "");
  if (base != nullptr) *base = holder->segment.base;
  if (bytes != nullptr) *bytes = holder->segment.size;
}

void api::pointer_attributes(unsigned count, CUpointer_attribute* attributes, void** values,
                             CUdeviceptr address) {
  const auto places = array_argument(values, count);
  for (std::size_t i = 0; const CUpointer_attribute attribute : array_argument(attributes, count)) {
    void* const place = places[i++];
    try {
      pointer_attribute(place, attribute, address);
    } catch (const Failure& failure) {
      if (failure.code() != CUDA_ERROR_INVALID_VALUE) throw;
      store_default(place, attribute);
    }
  }
}

void api::prefetch_to(CUdeviceptr address, std::size_t bytes, CUmemLocation location,
                      unsigned flags, CUstream stream) {
  require_valid(flags == 0, "the flags must be 0");
  prefetch(address, bytes, place_of(location), stream);
}

void api::advise_for(CUdeviceptr address, std::size_t bytes, CUmem_advise advice,
                     CUmemLocation location) {
  const bool has_place =
      advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY;
  advise(address, bytes, advice, has_place ? place_of(location) : CU_DEVICE_CPU);
}

/// The host and every stream can reach managed memory at any time, so this is only a hint.
void api::attach_memory(CUstream stream, CUdeviceptr address, std::size_t bytes, unsigned flags) {
  const LockedContext context;
  find_stream(*context, stream);
  const AllocationInfo* holder = context->memory.holder_of(address);
  require_valid(holder != nullptr && holder->is_managed() && holder->segment.base == address &&
                    (bytes == 0 || bytes == holder->segment.size),
                "the range is not a whole allocation of managed memory");
  require_valid(std::has_single_bit(flags) && flags <= CU_MEM_ATTACH_SINGLE,
                "there is no such flag");
}

void api::array_create_2d(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* descriptor) {
  const auto& [width, height, type, channels] = deref(descriptor);
  const CUDA_ARRAY3D_DESCRIPTOR flat{width, height, 0, type, channels, 0};
  array_create(array, &flat);
}

void api::array_descriptor(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray array) {
  deref(descriptor) = LockedContext()->arrays.at(array).descriptor;
}

void api::array_descriptor_2d(CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray array) {
  const CUDA_ARRAY3D_DESCRIPTOR whole = LockedContext()->arrays.at(array).descriptor;
  require_valid(whole.Depth == 0, "the array has three dimensions");
  deref(descriptor) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
}

}  // namespace ptxrt::emulator
