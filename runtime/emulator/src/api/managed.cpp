// Managed memory. It is host memory that kernels can reach, so hints have nothing to move.
#include "api/streams.hpp"

namespace ptxrt::emulator {
namespace {

void require_managed(const Context& context, CUdeviceptr address, std::size_t bytes,
                     CUdevice place) {
  const AllocationInfo* holder = context.memory.holder_of(address, bytes);
  require_valid(bytes != 0 && holder != nullptr && holder->is_managed(),
                "the range is not managed memory");
  if (place != CU_DEVICE_CPU) context_of(place);
}

}  // namespace

void api::allocate_managed(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  const LockedContext context;
  CUdeviceptr& allocated = deref(address);
  require_valid(bytes != 0, "the size is 0");
  require_valid(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST,
                "there is no such attachment");
  refuse_if_unsafe_in_capture(*context);
  allocated = context->memory.allocate_on_host(AllocationKind::managed, bytes);
}

void api::prefetch(CUdeviceptr address, std::size_t bytes, CUdevice place, CUstream stream) {
  const LockedContext context;
  require_managed(*context, address, bytes, place);
  refuse_if_captured(*context, stream, "a prefetch");
}

void api::advise(CUdeviceptr address, std::size_t bytes, CUmem_advise advice, CUdevice place) {
  require_valid(
      advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY,
      "there is no such advice");
  require_managed(*LockedContext(), address, bytes, place);
}

}  // namespace ptxrt::emulator
