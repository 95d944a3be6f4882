// A consumer warpgroup of streamed.cu and fused.cu. It reads a strip of the streamed operand's
// floats, finds its scales, and multiplies it by the other operand's scaled tile.
#pragma once

#include "fallback.cuh"
#include "float_loader.cuh"
#include "job_loop.cuh"
#include "strip_product.cuh"

namespace ptxrt::ops::split {

/// The two pipelines that feed the consumers. Their barriers follow all their stages, where the
/// fallback does not overwrite them.
template <unsigned Stages>
struct StreamedPipelines {
  static constexpr unsigned tile_bytes = Stages * (stage_bytes + float_tile_bytes);
  static constexpr unsigned barrier_bytes = 16 * Stages;  ///< Of each pipeline.
  static constexpr unsigned bytes = tile_bytes + 128;
  static_assert(tile_bytes >= deep_fallback_shape.shared_bytes());
  static_assert(tile_bytes + 2 * barrier_bytes <= bytes && bytes <= pipeline_bytes);

  __device__ explicit StreamedPipelines(const HopperSharedStorage& shared)
      : scaled(shared.pipeline), floats(shared.pipeline + Stages * stage_bytes) {}

  /// The whole block calls this.
  __device__ void init_barriers(unsigned scaled_tile_arrivals) const {
    if (threadIdx.x == 32) floats.init_barriers_alone(128, 2);
    scaled.init_barriers(scaled_tile_arrivals, consumer_threads);
  }

  hopper::Pipeline<Stages, stage_bytes, tile_bytes + barrier_bytes> scaled;
  FloatPipeline<Stages> floats;
};

template <bool StreamsA, unsigned Stages>
class StreamedConsumer {
 public:
  using OwnSubtile = Subtile<1, !StreamsA>;

  __device__ StreamedConsumer(const Problem& problem, HopperSharedStorage& shared)
      : problem_(problem), shared_(shared), pipelines_(shared) {}

  __device__ Outcome multiply(unsigned number) {
    const unsigned chunks = start_job<1>(problem_, number);
    const StripReader reader = reader_of(problem_.job(job_index(number)));
    GuardedSums sums;
    for (unsigned chunk = 0; chunk < chunks; ++chunk) add_chunk(sums, reader);
    JobResult result(shared_, number, 0, chunks);
    const gemm::TileJob job = problem_.job(job_index(opaque(number)));
    result.finish(OwnSubtile(problem_, job, 0), 0, sums);
    return result.worst();
  }

  __device__ void pass_over(unsigned number) {
    const unsigned chunks = chunks_of(problem_.job(job_index(number)).range.count);
#pragma unroll 1
    for (unsigned i = 0; i < chunks; ++i) {
      const unsigned stage = pipelines_.floats.consumer_wait();
      warpgroup_barrier().sync();
      release_floats(stage);
      pipelines_.scaled.consumer_release(pipelines_.scaled.consumer_wait());
    }
  }

 private:
  __device__ StripReader reader_of(const gemm::TileJob& job) const {
    if (StreamsA)
      return {problem_.a_of(job), problem_.params.a, {fragment_row(0), fragment_row(1)}};
    return {problem_.b_of(job), problem_.params.b, {adjacent_row(0), adjacent_row(1)}};
  }

  /// The warpgroup calls this after a barrier.
  __device__ void release_floats(unsigned stage) const {
    if (threadIdx.x % 128 == 0) pipelines_.floats.consumer_release(stage);
  }

  __device__ void add_chunk(GuardedSums& sums, const StripReader& reader) {
    const unsigned float_stage = pipelines_.floats.consumer_wait();
    Strip strip = reader.read(pipelines_.floats.tile(float_stage));
    Magnitudes rows[] = {strip.magnitudes(0), strip.magnitudes(1)};
    const unsigned stage = pipelines_.scaled.consumer_wait();
    const ScaledTile& tile = tile_in(shared_, stage);
    const TileHeader header = tile.header;
    const bool is_plain = scale_as_plain(strip, rows) & ((header.flags & row_scales) == 0);
    const bool are_all_plain = !warpgroup_barrier().any(!is_plain);
    release_floats(float_stage);

    if (are_all_plain) {
      return add_plain_strip_product(sums, strip, planes_of(tile), header.unscale,
                                     [&] { pipelines_.scaled.consumer_release(stage); });
    }
    const bool is_wide = warpgroup_barrier().any(scale_in_full(strip, rows));
    add_strip_product(sums, strip, is_wide, tile, header.flags, problem_.params.k);
    hopper::fence_async_proxy();  // Keeps the next TMA load from overtaking queued reads.
    pipelines_.scaled.consumer_release(stage);
  }

  /// Sets the strip's scales as if it were not wide, and returns whether this lane agrees. Each
  /// lane judges its own smallest values, which saves the shuffles for those.
  __device__ bool scale_as_plain(Strip& strip, Magnitudes (&rows)[2]) const {
    bool is_plain = true;
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) {
      unsigned& largest = rows[r].largest;
      largest = max(largest, __shfl_xor_sync(~0U, largest, 1));
      largest = max(largest, __shfl_xor_sync(~0U, largest, 2));
      strip.unscales[r] = largest == 0 ? 0 : power_of_two(-rows[r].exponent());
      is_plain &= rows[r].are_plain(plain_binades_);
    }
    return is_plain;
  }

  /// Sets the scales of any strip, and returns whether the thread's rows make it wide.
  __device__ bool scale_in_full(Strip& strip, Magnitudes (&rows)[2]) const {
    bool is_wide = false;
#pragma unroll
    for (unsigned r = 0; r < 2; ++r) {
      rows[r].include_lanes<4>();
      strip.unscales[r] = rows[r].row_unscale();
      is_wide |= !rows[r].are_plain(plain_binades_);
    }
    return is_wide;
  }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  StreamedPipelines<Stages> pipelines_;
  int plain_binades_ = uniform(plain_binades_of(problem_.params.k));
};

}  // namespace ptxrt::ops::split
