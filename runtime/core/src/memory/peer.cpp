// Copies between two devices, and one device's access to the memory of another.
#include "context/owned.hpp"
#include "launch/submission.hpp"
#include "ptxrt/context.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using driver::Table;

/// Another context's memory, as this context's kernels see it.
struct PeerMapping {
  [[nodiscard]] detail::ContextState& context() const { return *user; }

  std::shared_ptr<detail::ContextState> user;
  detail::Region memory;
};

}  // namespace

bool Device::can_access(const Device& peer) const {
  if (*this == peer) return true;
  const driver::Table& table = *state_->driver;
  if (&table != peer.state_->driver) return false;
  int can = 0;
  driver::call(table, table.can_access_peer, &can, state_->handle, peer.state_->handle);
  return can != 0;
}

detail::Region Context::map_peer_region(const detail::Region& memory) const {
  detail::ContextState* owner = memory.context();
  if (owner == nullptr || owner == state_.get()) return memory;
  const std::string pair = support::format("{} cannot access this memory of {}",
                                           to_string(device()), to_string(owner->device()));
  if (!device().can_access(owner->device()))
    throw Error(ErrorKind::unsupported, pair + ": they are not peers; use copy_from_peer()");

  // Access stays enabled, since the host's own code may rely on it too.
  const driver::RelaxedCapture relaxed(state_->driver());
  const CUresult result = state_->try_call(&Table::enable_peer_access, owner->handle(), 0U);
  if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
    state_->check(result, "enabling peer access");
  CUdeviceptr address = 0;
  if (memory.bytes() != 0 &&
      state_->try_call(&Table::pointer_attribute, &address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                       memory.address()) != CUDA_SUCCESS)
    throw Error(ErrorKind::unsupported,
                pair + ": it may be from allocate_async(), which is not shared");
  owner->lend_memory_to(*state_);
  return {detail::context_holding(std::make_shared<PeerMapping>(PeerMapping{state_, memory})),
          memory.address(), memory.bytes()};
}

void detail::Region::copy_from_peer(const Region& source, std::size_t element_bytes,
                                    const Stream& stream) const {
  if (source.context() == context() || bytes_ == 0 || source.bytes_ != bytes_)
    return copy_from(source, element_bytes, stream);
  if (&source.context()->driver() != &owner_->driver()) {
    throw Error(
        ErrorKind::usage,
        support::format("cannot copy from {} to {}: download and upload instead",
                        to_string(source.context()->device()), to_string(owner_->device())));
  }
  const Submission work(*owner_, stream, {Work::copy, "peer copy", bytes_});
  if (work.is_captured()) {
    throw Error(
        ErrorKind::usage,
        "a graph cannot capture copy_from_peer(): use copy_from() with Context::map_peer()");
  }
  source.context()->lend_memory_to(*owner_);
  owner_->call(&Table::copy_peer, address_, owner_->handle(), source.address_,
               source.context()->handle(), bytes_, work.stream());
}

}  // namespace ptxrt
