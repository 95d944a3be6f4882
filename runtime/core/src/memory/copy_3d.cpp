#include "memory/copy_3d.hpp"

#include <bit>
#include <limits>

#include "driver/copy_parameters.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

/// Gives one side of a copy its pitches, and checks that its `count` elements hold the shape.
BoxSide laid_out(BoxSide side, std::string_view name, std::size_t count, std::size_t pitch,
                 std::size_t rows_per_slice, const Copy3d& shape, std::size_t element_bytes) {
  if (pitch == 0) pitch = shape.columns;
  if (rows_per_slice == 0) rows_per_slice = shape.rows;
  if (pitch < shape.columns || rows_per_slice < shape.rows) {
    throw Error(ErrorKind::usage,
                support::format("the {}'s slices have {} rows at a pitch of {}, which is less than "
                                "the copy's {} rows of {}",
                                name, rows_per_slice, pitch, shape.rows, shape.columns));
  }
  const std::size_t last_row = shape.columns <= count ? (count - shape.columns) / pitch : 0;
  if (shape.columns > count || shape.rows - 1 > last_row ||
      shape.slices - 1 > (last_row - (shape.rows - 1)) / rows_per_slice) {
    throw Error(ErrorKind::usage,
                support::format("{} slices of {} rows of {}, at a pitch of {} and {} rows a slice, "
                                "do not fit in the {}'s {}",
                                shape.slices, shape.rows, shape.columns, pitch, rows_per_slice,
                                name, support::count_of(count, "element")));
  }
  side.pitch_bytes = (shape.rows == 1 && shape.slices == 1 ? shape.columns : pitch) * element_bytes;
  side.rows_per_slice = shape.slices == 1 ? shape.rows : rows_per_slice;
  return side;
}

void copy_slices(const BoxSide& from, std::size_t from_count, const BoxSide& to,
                 std::size_t to_count, const Copy3d& shape, std::size_t element_bytes,
                 const Stream& stream) {
  if (shape.slices == 0 || shape.rows == 0 || shape.columns == 0) return;
  const BoxSide source = laid_out(from, "source", from_count, shape.source_pitch,
                                  shape.source_rows_per_slice, shape, element_bytes);
  const BoxSide destination = laid_out(to, "destination", to_count, shape.destination_pitch,
                                       shape.destination_rows_per_slice, shape, element_bytes);
  queue_box_copy(source, destination, {shape.columns * element_bytes, shape.rows, shape.slices},
                 stream);
}

}  // namespace

void queue_box_copy(const BoxSide& from, const BoxSide& to, const Extent& extent,
                    const Stream& stream) {
  if (std::max(from.pitch_bytes, to.pitch_bytes) > std::numeric_limits<int>::max())
    throw Error(ErrorKind::usage,
                "a 3D copy takes no pitch of 2 GiB or more; copy each slice in 2D");
  const bool downloads = to.type == CU_MEMORYTYPE_HOST;
  ContextState& context = *(downloads ? from : to).owner.context();
  context.require_own(from.owner.context(), "the source of the copy");
  const Work work = downloads ? Work{Work::download, "download", extent.count()}
                    : from.type == CU_MEMORYTYPE_HOST ? Work{Work::upload, "upload", extent.count()}
                                                      : Work{Work::copy, "copy", extent.count()};
  const Submission submission(context, stream, work);
  for (const BoxSide* side : {&from, &to}) {
    submission.retain(side->owner);
    if (side->type == CU_MEMORYTYPE_HOST)
      submission.retain_if_pinned(std::bit_cast<const void*>(side->address));
  }

  const auto side_of = [](const BoxSide& side) -> driver::CopySide {
    return {side.type,        side.address,        side.array,
            side.pitch_bytes, side.rows_per_slice, {side.x_bytes, side.y, side.z}};
  };
  const CUDA_MEMCPY3D copy = driver::copy_between(side_of(to), side_of(from),
                                                  {extent.width, extent.rows(), extent.slices()});
  context.call(&driver::Table::copy_3d, &copy, submission.stream());
}

void Region::upload_3d(const void* host, std::size_t count, const Copy3d& shape,
                       std::size_t element_bytes, const Stream& stream) const {
  copy_slices(BoxSide::of_host(host), count, BoxSide::of_device(*this), bytes_ / element_bytes,
              shape, element_bytes, stream);
}

void Region::download_3d(void* host, std::size_t count, const Copy3d& shape,
                         std::size_t element_bytes, const Stream& stream) const {
  copy_slices(BoxSide::of_device(*this), bytes_ / element_bytes, BoxSide::of_host(host), count,
              shape, element_bytes, stream);
}

void Region::copy_3d_from(const Region& source, const Copy3d& shape, std::size_t element_bytes,
                          const Stream& stream) const {
  copy_slices(BoxSide::of_device(source), source.bytes_ / element_bytes, BoxSide::of_device(*this),
              bytes_ / element_bytes, shape, element_bytes, stream);
}

void require_count(std::size_t count, const Extent& extent) {
  if (count == extent.count()) return;
  throw Error(ErrorKind::usage,
              support::format("a copy of {} x {} x {} has {}, but its other side has {}",
                              extent.width, extent.rows(), extent.slices(),
                              support::count_of(extent.count(), "element"), count));
}

}  // namespace ptxrt::detail
