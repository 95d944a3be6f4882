#include "shared_layout.hpp"

#include <algorithm>

namespace ptxrt::emulator {

SharedLayout::SharedLayout(const Program& program, const std::set<std::size_t>& numbers,
                           bool uses_wgmma)
    : has_tags_(!uses_wgmma && numbers.size() + 2 < shared_rank_stride / shared_tag_stride) {
  const auto place = [&](std::size_t number, std::size_t from) {
    const auto& [size, alignment] = program.shared_variables[number];
    const std::size_t offset = align_up(from, std::min(alignment, reserved_shared_bytes));
    const Address tag = has_tags_ ? (variables_.size() + 1) * shared_tag_stride : 0;
    variables_.push_back({number, tag + offset, size});
    return offset + size;
  };
  if (numbers.contains(reserved_shared)) place(reserved_shared, 0);
  std::size_t end = reserved_shared_bytes;
  for (const std::size_t number : numbers) {
    if (number >= first_static_shared) end = place(number, end);
  }
  place(dynamic_shared, end);
}

Address SharedLayout::address_of(std::size_t number) const {
  const auto found = std::ranges::find(variables_, number, &Variable::number);
  return found != variables_.end() ? found->address : 0;
}

}  // namespace ptxrt::emulator
