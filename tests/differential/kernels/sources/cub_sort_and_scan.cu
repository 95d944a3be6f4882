// CUB's block radix sort, and its block scan of the sorted keys.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

#include "common.cuh"

constexpr int threads = 64;
constexpr int items = 4;

using Sort = cub::BlockRadixSort<unsigned, threads, items>;
using Scan = cub::BlockScan<unsigned, threads>;

__global__ void cub_sort_and_scan(const unsigned* values, unsigned* sorted, unsigned* sums) {
  __shared__ Sort::TempStorage sort_storage;
  __shared__ Scan::TempStorage scan_storage;
  const unsigned first = thread_index() * items;
  unsigned keys[items];
  for (int i = 0; i < items; ++i) keys[i] = values[first + i];

  Sort(sort_storage).Sort(keys);
  for (int i = 0; i < items; ++i) sorted[first + i] = keys[i];
  Scan(scan_storage).InclusiveSum(keys, keys);
  for (int i = 0; i < items; ++i) sums[first + i] = keys[i];
}
