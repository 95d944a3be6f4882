#include "stored.hpp"

#include <algorithm>

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::dense {
namespace {

using support::count_of;
using support::format;

[[noreturn]] void refuse(const Names& names, const std::string& problem) {
  throw Error(ErrorKind::usage, format("{}: {}", names.call, problem));
}

std::size_t first_row_ending_after(const Stored& matrix, std::size_t address) {
  const std::size_t end = matrix.first + matrix.columns;
  return address < end ? 0 : (address - end) / matrix.pitch + 1;
}

}  // namespace

void require_valid(const Names& names, const Stored& matrix) {
  constexpr std::size_t most = std::size_t{1} << 48U;
  if (matrix.pitch < matrix.columns) {
    refuse(names, format("{} is {}, but a stored row of {} has {}", names.pitch, matrix.pitch,
                         names.matrix, count_of(matrix.columns, "element")));
  }
  if (matrix.rows > most || matrix.pitch > most / std::max<std::size_t>(matrix.rows, 1)) {
    refuse(names, format("{}, with {} rows of {}, is more than any memory holds", names.matrix,
                         matrix.rows, matrix.pitch));
  }
}

Stored placed(const Names& names, const Stored& matrix, bool has_pitch, std::size_t real_bytes,
              const Given& memory) {
  const std::size_t count = memory.bytes / real_bytes;
  if (!has_pitch && count != matrix.count()) {
    refuse(names, format("{} has {}, but is to be {} x {} = {}", names.matrix,
                         count_of(count, "element"), matrix.rows, matrix.columns, matrix.count()));
  }
  if (count < matrix.reach()) {
    refuse(names, format("{} has {}, but {} x {} with {} = {} takes {}", names.matrix,
                         count_of(count, "element"), matrix.rows, matrix.columns, names.pitch,
                         matrix.pitch, matrix.reach()));
  }
  return {matrix.rows, matrix.columns * real_bytes, matrix.pitch * real_bytes, memory.address};
}

bool overlap(const Stored& x, const Stored& y) {
  if (x.count() == 0 || y.count() == 0) return false;
  for (std::size_t row = first_row_ending_after(x, y.first); row < x.rows; ++row) {
    const std::size_t start = x.first + row * x.pitch;
    const std::size_t other = first_row_ending_after(y, start);
    if (other >= y.rows) return false;
    if (y.first + other * y.pitch < start + x.columns) return true;
    if (x.pitch == y.pitch) return false;  // Every later row falls into a gap too.
  }
  return false;
}

}  // namespace ptxrt::dense
