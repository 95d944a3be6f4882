// FP32 C = alpha A B + beta C for K up to 448, on Hopper's FP16 tensor cores, in one launch and
// with no workspace. The split and its accuracy guard are those of split.cu.
//
// A block splits 128 rows of one operand, the resident one, and keeps them in shared memory. Each
// of its two warpgroups then loads strips of 64 rows of the other operand, the streamed one, into
// registers, and splits them there. So a very wide or tall operand is never written back to memory.
// While one warpgroup splits or stores, the other multiplies.
//
// A streamed row is scaled chunk by chunk, and the scale is undone as each chunk's sum is added to
// the total. An element that fails the guard is recomputed at once, with fused multiply-adds.
//
// Parameter: STREAM (a or b).

#include "resident_cta.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

enum class Side { a, b };
constexpr bool streams_a = Side::STREAM == Side::a;

/// Shared memory holds the packed tiles, then `spare_bytes`, then the resident rows' statistics.
__device__ ResidentCta<streams_a> make_cta(const float* a, const float* b, float* c,
                                           const gemm::GemmParams& params, unsigned char* memory,
                                           unsigned spare_bytes) {
  const unsigned k = params.k;
  const unsigned chunks = chunks_of(k);
  const OperandView rows{a, params.m, params.a, k};
  const OperandView columns{b, params.n, params.b, k};
  return {streams_a ? columns : rows,
          streams_a ? rows : columns,
          {c, params},
          Size{blockIdx.x} * packed_rows,
          chunks,
          memory,
          reinterpret_cast<ResidentStats*>(memory + chunks * packed_tile_bytes + spare_bytes)};
}

}  // namespace

/// gridDim.x counts the resident operand's groups of 128 rows, and gridDim.y the blocks that share
/// each group.
extern "C" __global__ void __launch_bounds__(resident_threads, 1)
    matmul(const float* a, const float* b, float* c,
           const __grid_constant__ gemm::GemmParams params) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const auto cta = make_cta(a, b, c, params, memory, 0);
  cta.pack_resident();
  __syncthreads();
  const Strips strips = Strips::of(hopper::warpgroup());
  cta.stream(strips, DirectSource<streams_a>(cta.streamed, strips, cta.chunks));
}

/// The warp-specialised form of `matmul`. A third warpgroup is the producer: each of its first two
/// warps loads strips of `streamed` with TMA for one consumer warpgroup.
extern "C" __global__ void __launch_bounds__(resident_tma_threads, 1)
    matmul_fed(const float* a, const float* b, float* c,
               const __grid_constant__ gemm::GemmParams params,
               const __grid_constant__ hopper::TensorMap streamed) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const auto cta = make_cta(a, b, c, params, memory, strip_pipelines_bytes);
  const auto source = [&](unsigned warpgroup) {
    return TmaSource<streams_a>(memory + cta.chunks * packed_tile_bytes +
                                warpgroup * strip_pipeline_pitch);
  };
  source(0).init_barriers();
  source(1).init_barriers();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup == 2) {
    hopper::shrink_registers<40>();
    const unsigned warp = threadIdx.x % 128 / 32;
    if (warp < 2 && threadIdx.x % 32 == 0)
      source(warp).produce(streamed, cta.streamed.count, Strips::of(warp), cta.chunks);
  } else {
    hopper::grow_registers<232>();
    cta.pack_resident();
    hopper::named_barrier_sync<resident_threads>();
    cta.stream(Strips::of(warpgroup), source(warpgroup));
  }
}
