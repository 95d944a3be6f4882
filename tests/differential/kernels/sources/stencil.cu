// A five-point stencil on tiles with a halo. The image's edges repeat, and tiles overhang it.

constexpr int tile_width = 16;
constexpr int tile_height = 8;

__device__ int clamp_below(int index, int size) { return min(max(index, 0), size - 1); }

__global__ void stencil(int width, int height, const float* __restrict__ image, float* smoothed) {
  __shared__ float tile[tile_height + 2][tile_width + 2];
  const int left = blockIdx.x * tile_width;
  const int top = blockIdx.y * tile_height;
  for (int y = threadIdx.y; y < tile_height + 2; y += tile_height)
    for (int x = threadIdx.x; x < tile_width + 2; x += tile_width)
      tile[y][x] =
          image[clamp_below(top + y - 1, height) * width + clamp_below(left + x - 1, width)];
  __syncthreads();

  const int x = threadIdx.x;
  const int y = threadIdx.y;
  if (left + x >= width || top + y >= height) return;
  const float around = tile[y][x + 1] + tile[y + 2][x + 1] + tile[y + 1][x] + tile[y + 1][x + 2];
  smoothed[(top + y) * width + left + x] = 0.6F * tile[y + 1][x + 1] + 0.1F * around;
}
