#include "shared_memory.hpp"

#include <algorithm>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

SharedMemory::SharedMemory(const Launch& launch, unsigned rank)
    : rank_(rank), has_tags_(launch.kernel.shared.has_tags()) {
  const auto& layout = launch.kernel.shared.variables();
  const std::size_t first = layout.front().address % shared_tag_stride;
  bytes_.resize(layout.back().address % shared_tag_stride + launch.dynamic_shared_bytes - first);
  if (launch.device.sanitize) written_.resize(bytes_.size());
  for (const auto& [number, address, size] : layout) {
    const std::size_t offset = address % shared_tag_stride - first;
    variables_.push_back({rank * shared_rank_stride + address,
                          number == dynamic_shared ? launch.dynamic_shared_bytes : size,
                          bytes_.data() + offset,
                          written_.empty() ? nullptr : written_.data() + offset});
  }
}

void SharedMemory::open() {
  is_open_ = true;
  std::ranges::fill(bytes_, poison_byte);
  std::ranges::fill(written_, 0);
}

const Segment& SharedMemory::nearest(Address address) const {
  if (has_tags_) {
    // An address in the last sixteenth of a tag's range is a negative offset from the next tag.
    const Address tag = (address + shared_tag_stride / 16) % shared_rank_stride / shared_tag_stride;
    return variables_[std::min<Address>(tag - 1, variables_.size() - 1)];
  }
  const auto after = std::ranges::upper_bound(variables_, address, {}, &Segment::base);
  return after == variables_.begin() ? *after : *std::prev(after);
}

void SharedMemory::fail(Address address, std::size_t bytes) const {
  using support::format;
  const Segment& variable = nearest(address);
  const auto offset = static_cast<std::int64_t>(address - variable.base);
  std::string where = format("at {:#x} of shared memory, where there is no variable", address);
  if (!is_open_) {
    where =
        format("in the shared memory of the cluster's block of rank {}, which has exited", rank_);
  } else if (static_cast<Address>(std::abs(offset)) < shared_tag_stride) {
    where = format("at offset {} of {}, which has {}", offset,
                   &variable == &variables_.back() ? "dynamic shared memory" : "a shared variable",
                   variable.size);
  }
  throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS, format("an access to {} bytes {}", bytes, where));
}

}  // namespace ptxrt::emulator
