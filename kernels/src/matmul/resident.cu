// FP32 C = alpha A B + beta C for K up to 448, on Hopper's FP16 tensor cores, in one launch and
// with no workspace. The split and its guard are those of split.cu.
//
// A block splits 128 lines of one operand, the *held* one, and keeps them in shared memory. Each of
// its two warpgroups then takes strips of 64 lines of the other, *streamed* one, into
// registers, and splits them there; so a very wide or tall operand is never written again. While
// one warpgroup splits or stores, the other multiplies.
//
// A streamed line is scaled chunk by chunk, and the scale is undone as each chunk's sum is added to
// the total. An element that fails the guard is computed again at once, by fused multiply-adds.
//
// Parameter: STREAM (a or b).

#include "resident_block.cuh"

using namespace ptxrt;
using namespace ptxrt::split;

namespace {

enum class Side { a, b };
constexpr bool streams_a = Side::STREAM == Side::a;

/// Shared memory holds the panels, then `spare_bytes`, then the held lines' ranges.
__device__ Resident<streams_a> make_block(const float* a, const float* b, float* c,
                                          const gemm::Problem& problem, unsigned char* memory,
                                          unsigned spare_bytes) {
  const unsigned k = problem.k;
  const unsigned chunks = chunks_of(k);
  const Lines rows{a, problem.m, problem.a, k};
  const Lines columns{b, problem.n, problem.b, k};
  return {streams_a ? columns : rows,
          streams_a ? rows : columns,
          {c, problem},
          Size{blockIdx.x} * panel_lines,
          chunks,
          memory,
          reinterpret_cast<HeldLines*>(memory + chunks * panel_bytes + spare_bytes)};
}

}  // namespace

/// gridDim.x counts the held operand's panels, and gridDim.y the blocks that share each.
extern "C" __global__ void __launch_bounds__(resident_threads, 1)
    matmul(const float* a, const float* b, float* c,
           const __grid_constant__ gemm::Problem problem) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const auto block = make_block(a, b, c, problem, memory, 0);
  block.hold();
  __syncthreads();
  const Strips strips = Strips::of(hopper::warpgroup());
  block.stream(strips, DirectSource<streams_a>(block.streamed, strips, block.chunks));
}

/// The same with a third warpgroup, whose first two warps feed the others from `streamed`.
extern "C" __global__ void __launch_bounds__(fed_resident_threads, 1)
    matmul_fed(const float* a, const float* b, float* c,
               const __grid_constant__ gemm::Problem problem,
               const __grid_constant__ hopper::TensorMap streamed) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const auto block = make_block(a, b, c, problem, memory, strip_rings_bytes);
  const auto source = [&](unsigned warpgroup) {
    return FedSource<streams_a>(memory + block.chunks * panel_bytes + warpgroup * strip_ring_pitch);
  };
  source(0).create_barriers();
  source(1).create_barriers();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup == 2) {
    hopper::shrink_registers<40>();
    const unsigned warp = threadIdx.x % 128 / 32;
    if (warp < 2 && threadIdx.x % 32 == 0)
      source(warp).feed(streamed, block.streamed.count, Strips::of(warp), block.chunks);
  } else {
    hopper::grow_registers<232>();
    block.hold();
    hopper::sync_threads<resident_threads>();
    block.stream(Strips::of(warpgroup), source(warpgroup));
  }
}
