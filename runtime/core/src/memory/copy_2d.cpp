#include <bit>
#include <limits>

#include "launch/submission.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

/// The pitch in bytes of one side of a copy, which has `count` elements.
std::size_t checked_pitch(std::string_view side, std::size_t pitch, const Copy2d& shape,
                          std::size_t count, std::size_t element_bytes) {
  if (pitch == 0) pitch = shape.columns;
  if (pitch < shape.columns) {
    throw Error(ErrorKind::usage,
                support::format("the {}'s pitch is {}, which is less than a row's {} columns", side,
                                pitch, shape.columns));
  }
  if (shape.columns > count || shape.rows - 1 > (count - shape.columns) / pitch) {
    throw Error(
        ErrorKind::usage,
        support::format("{} rows of {} at a pitch of {} do not fit in the {}'s {}", shape.rows,
                        shape.columns, pitch, side, support::count_of(count, "element")));
  }
  return (shape.rows == 1 ? shape.columns : pitch) * element_bytes;
}

struct CopySide {
  CUmemorytype type;
  std::uint64_t address;
  std::size_t count;
};

CopySide on_host(const void* host, std::size_t count) {
  return {CU_MEMORYTYPE_HOST, reinterpret_cast<std::uintptr_t>(host), count};
}

CopySide on_device(const Region& region, std::size_t element_bytes) {
  return {CU_MEMORYTYPE_DEVICE, region.address(), region.bytes() / element_bytes};
}

/// The driver's description of a copy; nothing if the copy is empty.
std::optional<CUDA_MEMCPY2D> plan_copy(const CopySide& from, const CopySide& to,
                                       const Copy2d& shape, std::size_t element_bytes) {
  if (shape.rows == 0 || shape.columns == 0) return std::nullopt;
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = from.type;
  copy.srcDevice = from.address;
  copy.srcPitch = checked_pitch("source", shape.source_pitch, shape, from.count, element_bytes);
  copy.dstMemoryType = to.type;
  copy.dstDevice = to.address;
  copy.dstPitch =
      checked_pitch("destination", shape.destination_pitch, shape, to.count, element_bytes);
  copy.WidthInBytes = shape.columns * element_bytes;
  copy.Height = shape.rows;
  return copy;
}

void queue_copy(const Region& region, CUDA_MEMCPY2D copy, Work work, const Stream& stream,
                const Region& also_used = {}) {
  ContextState& context = *region.context();
  work.bytes = copy.WidthInBytes * copy.Height;
  const Submission submission(context, stream, work);
  submission.retain(region);
  submission.retain(also_used);
  if (copy.srcMemoryType == CU_MEMORYTYPE_HOST)
    submission.retain_if_pinned(std::bit_cast<const void*>(copy.srcDevice));
  if (copy.dstMemoryType == CU_MEMORYTYPE_HOST)
    submission.retain_if_pinned(std::bit_cast<const void*>(copy.dstDevice));

  // The driver takes no pitch beyond 31 bits, so such rows are copied one by one.
  const auto source_pitch = copy.srcPitch;
  const auto destination_pitch = copy.dstPitch;
  std::size_t calls = 1;
  if (std::max(source_pitch, destination_pitch) > std::numeric_limits<int>::max()) {
    calls = std::exchange(copy.Height, 1);
    copy.srcPitch = copy.dstPitch = 0;
  }
  for (; calls != 0; --calls, copy.srcDevice += source_pitch, copy.dstDevice += destination_pitch) {
    // Both kinds of address are set, and the driver reads the one that the memory type calls for.
    copy.srcHost = std::bit_cast<const void*>(copy.srcDevice);
    copy.dstHost = std::bit_cast<void*>(copy.dstDevice);
    context.call(&driver::Table::copy_2d, &copy, submission.stream());
  }
}

}  // namespace

void Region::upload_2d(const void* host, std::size_t count, const Copy2d& shape,
                       std::size_t element_bytes, const Stream& stream) const {
  const auto copy =
      plan_copy(on_host(host, count), on_device(*this, element_bytes), shape, element_bytes);
  if (copy) queue_copy(*this, *copy, {Work::upload, "upload"}, stream);
}

void Region::download_2d(void* host, std::size_t count, const Copy2d& shape,
                         std::size_t element_bytes, const Stream& stream) const {
  const auto copy =
      plan_copy(on_device(*this, element_bytes), on_host(host, count), shape, element_bytes);
  if (copy) queue_copy(*this, *copy, {Work::download, "download"}, stream);
}

void Region::copy_2d_from(const Region& source, const Copy2d& shape, std::size_t element_bytes,
                          const Stream& stream) const {
  const auto copy = plan_copy(on_device(source, element_bytes), on_device(*this, element_bytes),
                              shape, element_bytes);
  if (!copy) return;
  owner_->require_own(source.context(), "the source of the copy");
  queue_copy(*this, *copy, {Work::copy, "copy"}, stream, source);
}

}  // namespace ptxrt::detail
