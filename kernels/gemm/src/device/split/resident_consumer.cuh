// A consumer warpgroup of resident.cu. It splits a strip in its registers, and multiplies that by
// the chunk's resident tile.
#pragma once

#include "strip_product.cuh"
#include "strips.cuh"

namespace ptxrt::ops::split {

template <bool StreamsA>
class ResidentConsumer {
 public:
  using OwnSubtile = Subtile<1, !StreamsA>;

  __device__ ResidentConsumer(const Problem& problem, HopperSharedStorage& shared)
      : problem_(problem), shared_(shared), strips_(shared, hopper::warpgroup()) {}

  __device__ Outcome multiply(unsigned number) {
    GuardedSums sums;
    for (unsigned chunk = 0; chunk < chunks(); ++chunk) add_chunk(sums, chunk);
    JobResult result(shared_, number, 0, chunks());
    const gemm::TileJob job = problem_.job(job_index(opaque(number)));
    result.finish(OwnSubtile(problem_, job, 0), 0, sums);
    return result.worst();
  }

  __device__ void pass_over(unsigned /*number*/) {
#pragma unroll 1
    for (unsigned chunk = 0; chunk < chunks(); ++chunk) strips_.release(strips_.wait());
  }

 private:
  __device__ unsigned chunks() const { return chunks_of(problem_.params.k); }

  __device__ Strip read(unsigned stage) const {
    Strip strip;
#pragma unroll
    for (unsigned r = 0; r < 2; ++r)
      strip.unscales[r] =
          strips_.scales(stage)
              .unscales[(StreamsA ? fragment_row(r) : adjacent_row(r)) % strip_rows];
#pragma unroll
    for (unsigned i = 0; i < 16; ++i)
      strip.values[i / 2][i % 2] = strips_.read(stage, i / 2, i % 2);
    return strip;
  }

  /// Adds the product of the next strip and the chunk's resident tile.
  __device__ void add_chunk(GuardedSums& sums, unsigned chunk) {
    const ScaledTile& resident = tile_in(shared_, chunk);
    const unsigned stage = strips_.wait();
    const TileHeader header = resident.header;
    const auto [upper_is_wide, lower_is_wide] = strips_.scales(stage).is_wide;
    const Strip strip = read(stage);
    const MatrixDescriptor planes = planes_of(resident);
    strips_.release(stage);
    if (__any_sync(~0U, upper_is_wide | lower_is_wide | (header.flags & row_scales))) {
      return add_strip_product(sums, strip, __any_sync(~0U, upper_is_wide | lower_is_wide),
                               resident, header.flags, problem_.params.k);
    }
    add_plain_strip_product(sums, strip, planes, header.unscale, [] {});
  }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  Strips<StreamsA> strips_;
};

}  // namespace ptxrt::ops::split
