#include "arrays/staging.hpp"

namespace ptxrt::python {

void Staging::add(const ArrayRef& array, bool is_written) {
  Range added{array.address, array.address + array.span_bytes()};
  if (added.begin == added.end) return;
  if (is_written) written_.push_back(added);
  std::erase_if(ranges_, [&added](const Range& other) {
    if (other.end <= added.begin || added.end <= other.begin) return false;
    added = {std::min(added.begin, other.begin), std::max(added.end, other.end)};
    return true;
  });
  ranges_.push_back(added);
}

void Staging::upload(const Context& context, const Stream& stream, const Staging* outer) {
  // A copy keeps its array's alignment, so that a misaligned vector access still faults.
  constexpr std::uint64_t vector_bytes = 16;
  for (Range& range : ranges_) {
    const std::size_t bytes = range.host().size();
    if (outer != nullptr) range.copy = outer->find(range.begin, bytes);
    if (!range.copy.empty()) continue;
    const std::size_t padding = range.begin % vector_bytes;
    range.copy = context.allocate<std::byte>(padding + bytes).subview(padding);
    range.copy.upload_async(range.host(), stream);
  }
}

void Staging::download(const Stream& stream) const {
  for (const Range& range : written_)
    find(range.begin, range.host().size()).download_async(range.host(), stream);
}

View<std::byte> Staging::find(std::uint64_t address, std::size_t bytes) const {
  for (const Range& range : ranges_) {
    if (range.begin <= address && address + bytes <= range.end)
      return range.copy.subview(address - range.begin, bytes);
  }
  return {};
}

}  // namespace ptxrt::python
