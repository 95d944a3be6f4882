// Each block keeps, in order, the values that three does not divide. Ballots give their places.
#include "common.cuh"

__global__ void compaction(const unsigned* values, unsigned* kept, unsigned* votes) {
  __shared__ unsigned warp_counts[4];
  const unsigned warp = threadIdx.x / 32;
  const unsigned value = values[thread_index()];
  const bool keep = value % 3 != 0;
  const unsigned keepers = __ballot_sync(all_lanes, keep);
  const unsigned verdicts = __any_sync(all_lanes, value % 40 == 0) +
                            2 * __all_sync(all_lanes, value % 50 != 1) +
                            4 * __uni_sync(all_lanes, value % 45 == 2);
  if (lane() == 0) {
    warp_counts[warp] = __popc(keepers);
    votes[thread_index() / 32] = keepers << 3 | verdicts;
  }
  __syncthreads();
  if (!keep) return;
  unsigned place = __popc(keepers & lanes_below());
  for (unsigned earlier = 0; earlier < warp; ++earlier) place += warp_counts[earlier];
  kept[blockIdx.x * blockDim.x + place] = value;
}
