#include "shared_memory.hpp"

#include <algorithm>

#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

SharedMemory::SharedMemory(const Launch& launch)
    : variables_(launch.program().shared_variables.size()) {
  for (const std::size_t number : launch.kernel.shared_variables)
    variables_[number].size = launch.program().shared_variables[number].size;
  variables_[dynamic_shared].size = launch.dynamic_shared_bytes;

  constexpr std::size_t widest_access = 16;
  std::size_t total = 0;
  for (const Segment& variable : variables_) total += align_up(variable.size, widest_access);
  bytes_.resize(total);
  if (launch.device.sanitize) written_.resize(total);
  for (std::size_t number = 0, offset = 0; number < variables_.size(); ++number) {
    Segment& variable = variables_[number];
    variable = {number * shared_stride, variable.size, bytes_.data() + offset,
                written_.empty() ? nullptr : written_.data() + offset};
    offset += align_up(variable.size, widest_access);
  }
}

void SharedMemory::clear() {
  std::ranges::fill(bytes_, poison_byte);
  std::ranges::fill(written_, 0);
}

void SharedMemory::fail(Address address, std::size_t bytes) const {
  using support::format;
  // An address in the last sixteenth of a stride is a negative offset from the next variable.
  const std::size_t number = (address + shared_stride / 16) / shared_stride;
  std::string where = format("at {:#x} of shared memory, where there is no variable", address);
  if (number == dynamic_shared || (number < variables_.size() && variables_[number].size != 0)) {
    where = format("at offset {} of {}, which has {}",
                   static_cast<std::int64_t>(address - number * shared_stride),
                   number == dynamic_shared ? "dynamic shared memory" : "a shared variable",
                   variables_[number].size);
  }
  throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS, format("an access to {} bytes {}", bytes, where));
}

}  // namespace ptxrt::emulator
