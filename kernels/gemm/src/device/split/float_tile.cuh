// A tile of the streamed operand in shared memory, as floats. It is copied 16 bytes at a time
// whatever the operand's alignment: a line's copy starts at the aligned address at or before the
// line, and the reader skips that shift of up to three floats. They share 16 aligned bytes with
// the line, so reading them cannot fault.
#pragma once

#include "common/cp_async.cuh"
#include "strip.cuh"
#include "tile_source.cuh"

namespace ptxrt::ops::split {

/// A line is a row if the operand is K-major, and else one value of K. Each has a spare vector for
/// the shift, which also staggers the lines across the banks.
template <bool IsKMajor>
struct FloatTile {
  static constexpr unsigned lines = IsKMajor ? packed_rows : chunk_k;
  static constexpr unsigned line_vectors = (IsKMajor ? chunk_k : packed_rows) / 4;
  static constexpr unsigned line_bytes = float_tile_bytes / lines;
};

/// The floats between a line's start and the aligned address before it. The shift depends only on
/// `line` % 4, and is the same in every tile of a matrix.
__device__ inline unsigned shift_of(const float* origin, Size pitch, unsigned line) {
  return (reinterpret_cast<Size>(origin) / sizeof(float) + line * pitch) % 4;
}

template <bool IsKMajor>
__device__ inline void copy_lines(unsigned stage, const TileSource& from, unsigned thread) {
  using Tile = FloatTile<IsKMajor>;
  const int k_count = min(from.k_left, static_cast<long long>(chunk_k));
  const unsigned lines = IsKMajor ? from.rows : k_count;
  const unsigned length = IsKMajor ? k_count : from.rows;

  /// A line from its aligned address on, which has `floats` values with those of the shift. An
  /// empty line may lie anywhere, so it has none.
  struct Line {
    unsigned to;
    const float* from;
    unsigned floats;
  };
  const auto line_at = [&](unsigned line) -> Line {
    const unsigned shift = shift_of(from.origin, from.pitch, line);
    return {stage + line * Tile::line_bytes, from.origin + line * from.pitch - shift,
            length == 0 ? 0 : shift + length};
  };

  // Each thread takes one vector of several lines, unless those lines end within it.
  constexpr unsigned line_step = 128 / Tile::line_vectors;
  const unsigned first_line = thread / Tile::line_vectors;
  const unsigned first = thread % Tile::line_vectors * 4;
  const Line own = line_at(first_line);
  const auto copy_vectors = [&](auto is_inside) {
    const float* source = own.from + first;
#pragma unroll 4
    for (unsigned line = 0; line < Tile::lines; line += line_step) {
      ampere::cp_async<16>(own.to + 4 * first + line * Tile::line_bytes, source, is_inside(line));
      source += line_step * from.pitch;
    }
  };
  if (from.is_whole()) {
    copy_vectors([](unsigned /*line*/) { return true; });
  } else if (first / 4 != own.floats / 4) {
    copy_vectors([&](unsigned line) { return first < own.floats && first_line + line < lines; });
  }

  // Each thread ends one line, float by float, so that no copy reaches past the operand's end.
  if (thread >= Tile::lines) return;
  const Line last = line_at(thread);
  const unsigned end = last.floats / 4 * 4;
  const auto copy_float = [&](unsigned i) {
    ampere::cp_async<4>(last.to + 4 * i, last.from + i, i < last.floats && thread < lines);
  };
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    if (end + i < last.floats || length != 4 * Tile::line_vectors) copy_float(end + i);
  }
  if (end != 4 * Tile::line_vectors)
    ampere::cp_async<16>(last.to + 16 * Tile::line_vectors, last.from, false);
}

/// Like copy_lines(), for a tile that has_vectors().
template <bool IsKMajor>
__device__ inline void copy_aligned_lines(unsigned stage, const TileSource& from, unsigned thread) {
  using Tile = FloatTile<IsKMajor>;
  constexpr unsigned line_step = 128 / Tile::line_vectors;
  const unsigned first_line = thread / Tile::line_vectors;
  const unsigned first = thread % Tile::line_vectors * 4;
  const unsigned to = stage + first_line * Tile::line_bytes + 4 * first;
  const float* source = from.origin + first_line * from.pitch + first;
#pragma unroll
  for (unsigned line = 0; line < Tile::lines; line += line_step, source += line_step * from.pitch)
    ampere::cp_async<16>(to + line * Tile::line_bytes, source);
}

/// Starts to copy a tile to `stage`, with 128 threads. What lies outside the operand becomes zero.
__device__ inline void copy_float_tile(unsigned stage, const TileSource& from, unsigned thread) {
  if (from.has_vectors()) {
    return from.is_k_major ? copy_aligned_lines<true>(stage, from, thread)
                           : copy_aligned_lines<false>(stage, from, thread);
  }
  from.is_k_major ? copy_lines<true>(stage, from, thread) : copy_lines<false>(stage, from, thread);
}

/// Where a thread's values lie in the tiles of one matrix.
class StripReader {
 public:
  __device__ StripReader(const float* matrix, gemm::Strides strides, const unsigned (&rows)[2])
      : is_k_major_(strides.k == 1) {
    const unsigned k = threadIdx.x % 4;
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) {
      offsets_[r] = is_k_major_ ? rows[r] * FloatTile<true>::line_bytes +
                                      4 * (shift_of(matrix, strides.mn, rows[r]) + k)
                                : k * FloatTile<false>::line_bytes +
                                      4 * (shift_of(matrix, strides.k, k) + rows[r]);
      offsets_[r] = opaque(offsets_[r]);
    }
  }

  /// Reads the values, but leaves their scales unset.
  __device__ Strip read(const unsigned char* stage) const {
    return is_k_major_ ? read<sizeof(float)>(stage) : read<FloatTile<false>::line_bytes>(stage);
  }

 private:
  template <unsigned BytesPerK>
  __device__ Strip read(const unsigned char* stage) const {
    Strip strip;
#pragma unroll
    for (unsigned i = 0; i < 16; ++i) {
      const unsigned char* values = stage + (i / 2 * 4 + i % 2 * 32) * BytesPerK;
      strip.values[i / 2][i % 2] = {*reinterpret_cast<const volatile float*>(values + offsets_[0]),
                                    *reinterpret_cast<const volatile float*>(values + offsets_[1])};
    }
    return strip;
  }

  bool is_k_major_;
  unsigned offsets_[2];
};

}  // namespace ptxrt::ops::split
