// A matrix cut into bands, and their places in the workspace. That holds two areas for packed rows,
// which the bands use in turn; the exponents; and what starts as zeros: the relay and the counters.
#pragma once

#include <array>

#include "plan.hpp"

namespace ptxrt::potrf {

/// A band's place in the matrix.
struct Cut {
  Size first;
  Size order;  ///< Of all that is left from there.
  Size rows;
  Size first_counter;

  [[nodiscard]] Size tile_rows() const { return ceil_div(rows, tile_side); }
  [[nodiscard]] Size tiles_across() const { return ceil_div(order, tile_side); }
  [[nodiscard]] Size tiles() const {
    return tile_rows() * (2 * tiles_across() - tile_rows() + 1) / 2;
  }
};

class Banding {
 public:
  /// With `band_rows` 0 there is one band.
  Banding(const Job& job, Engine engine, Size band_rows);

  [[nodiscard]] const std::vector<Cut>& cuts() const { return cuts_; }
  [[nodiscard]] Band band(Size index, std::byte* workspace) const;

  [[nodiscard]] Size exponents() const { return exponents_; }
  [[nodiscard]] Size exponents_at() const { return area_bytes_[0] + area_bytes_[1]; }
  [[nodiscard]] Size zeros_at() const { return exponents_at() + exponents_ * sizeof(int); }
  [[nodiscard]] Size bytes() const { return counters_at() + ceil_div(counters_, 4) * 16; }

 private:
  [[nodiscard]] Size relay_at(Size row) const {
    return zeros_at() + row * tile_side * job_.real_bytes;
  }
  [[nodiscard]] Size counters_at() const {
    return relay_at(ceil_div(job_.n, tile_side) * tile_side);
  }

  Job job_;
  std::vector<Cut> cuts_;
  std::array<Size, 2> area_bytes_{};
  Size exponents_;
  Size counters_ = 0;
};

}  // namespace ptxrt::potrf
