// The passes over a band of diagonals: copying, filling, scaling and transposing.
#include <bit>

#include "state.hpp"

namespace ptxrt::ops::potrf {

void queue_band(const Function& kernel, BandAction action, Band band, Operand to, Operand from,
                double value, const Stream& stream) {
  if (band.first_diagonal > band.last_diagonal) return;
  if (to.is_transposed) {
    band = {band.columns, band.rows, band.count, -band.last_diagonal, -band.first_diagonal};
    to = to.transposed();
    from = from.transposed();
  }
  // A warp that transposes takes a squarer patch, so that both sides use whole sectors.
  constexpr Size threads = 256;
  constexpr Size max_block_z = 64;
  const Size x = std::min<Size>(from.is_transposed ? 8 : 32,
                                std::bit_ceil(ceil_div(band.columns, band_thread_elements)));
  const Size y = std::min(threads / x, std::bit_ceil(band.rows));
  const Size z = std::min({threads / x / y, max_block_z, band.count});
  const Size width = x * band_thread_elements;
  const auto diagonals = static_cast<Size>(band.last_diagonal - band.first_diagonal) + 1;
  const Size across = ceil_div(std::min(band.columns, diagonals + y + width), width);
  const Size down = ceil_div(band.rows, y);
  kernel.launch(
      {.grid = across * down * ceil_div(band.count, z), .block = {x, y, z}, .stream = stream},
      to.memory, from.memory,
      BandParams{band, to.strided(), from.strided(), action, value, static_cast<unsigned>(down),
                 static_cast<unsigned>(across)});
}

void LapackState::copy(const Band& band, const Operand& to, const Operand& from) {
  queue_band(kernels_.elementwise().band, BandAction::copy, band, to, from, 0, stream_);
}

void LapackState::fill(const Band& band, const Operand& to, double value) {
  queue_band(kernels_.elementwise().band, BandAction::fill, band, to, to, value, stream_);
}

void LapackState::scale(const Band& band, const Operand& to, double factor) {
  if (factor == 1) return;
  if (factor == 0) return fill(band, to, 0);
  queue_band(kernels_.elementwise().band, BandAction::scale, band, to, to, factor, stream_);
}

void LapackState::transpose(const UpperTriangles& a) {
  queue_band(kernels_.elementwise().band, BandAction::swap, a.diagonals(1), a.u, a.u.transposed(),
             0, stream_);
}

void LapackState::finish_other(const UpperTriangles& a, OtherTriangle other) {
  if (other == OtherTriangle::zero) fill(a.diagonals(1), a.u.transposed(), 0);
  if (other == OtherTriangle::mirror) copy(a.diagonals(1), a.u.transposed(), a.u);
}

}  // namespace ptxrt::ops::potrf
