// The blocks of a cluster read, write and update each other's shared memory.
#include <cooperative_groups.h>

#include <cuda/std/initializer_list>

#include "common.cuh"

namespace cg = cooperative_groups;

__global__ void clusters(const unsigned* values, unsigned* results) {
  __shared__ unsigned own[64], given[64], total;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned t = threadIdx.x;
  const unsigned rank = cluster.block_rank();
  const unsigned next = (rank + 1) % cluster.num_blocks();
  const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
  own[t] = values[block * 64 + t];
  if (t == 0) total = 0;
  cluster.sync();

  const unsigned* neighbour = cluster.map_shared_rank(own, next);
  cluster.map_shared_rank(given, next)[63 - t] = mix(neighbour[t ^ 33], rank);
  atomicAdd(cluster.map_shared_rank(&total, t % cluster.num_blocks()), own[t]);
  cluster.barrier_arrive();
  unsigned checksum = mix(cluster.query_shared_rank(neighbour), __isClusterShared(neighbour));
  checksum = mix(mix(checksum, __isCtaShared(neighbour)),
                 __isCtaShared(cluster.map_shared_rank(own, rank)));
  for (const dim3 place :
       {cluster.block_index(), cluster.dim_blocks(), __clusterIdx(), __clusterGridDimInClusters()})
    checksum = mix(mix(mix(checksum, place.x), place.y), place.z);
  cluster.barrier_wait();
  results[block * 64 + t] = mix(mix(mix(checksum, given[t]), total), __clusterDimIsSpecified());
}
