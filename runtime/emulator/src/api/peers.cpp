// Access and copies between emulated devices, any two of which are peers.
#include "api/copies.hpp"

namespace ptxrt::emulator {
namespace {

/// It takes no lock of the other context, which might be waiting for this one's.
Segment in_context(const Context& owner, CUdeviceptr address, std::size_t bytes) {
  const auto segment = owner.memory.find_for_peer(address, bytes);
  require_valid(segment.has_value(), "the range is not in an allocation of its context");
  return segment->part(address, bytes);
}

}  // namespace

void api::can_access_peer(int* can, CUdevice device, CUdevice peer) {
  deref(can) = &context_of(device) != &context_of(peer) ? 1 : 0;
}

void api::enable_peer_access(CUcontext handle, unsigned flags) {
  const LockedContext context;
  const Context& peer = context_of(handle);
  require_valid(flags == 0, "the flags must be 0");
  if (&peer == &*context)
    throw Failure(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "a device is not its own peer");
  if (!context->memory.add_peer(peer.memory))
    throw Failure(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "");
}

void api::copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                    std::size_t bytes, CUstream stream) {
  const LockedContext locked;
  refuse_if_captured(*locked, stream, "a peer copy");
  if (bytes == 0) return;
  const Segment destination = in_context(context_of(to_context), to, bytes);
  const Segment source = in_context(context_of(from_context), from, bytes);
  begin_operation(*locked, stream);
  copy_bytes(*locked, destination, source);
}

}  // namespace ptxrt::emulator
