// Transposes through padded tiles, which do not divide the matrix.

constexpr int side = 32;

__global__ void transpose(int rows, int columns, const unsigned* matrix, unsigned* transposed) {
  __shared__ unsigned tile[side][side + 1];
  const int top = blockIdx.y * side;
  const int left = blockIdx.x * side;
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < side; y += blockDim.y)
    if (top + y < rows && left + x < columns) tile[y][x] = matrix[(top + y) * columns + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < side; y += blockDim.y)
    if (left + y < columns && top + x < rows) transposed[(left + y) * rows + top + x] = tile[x][y];
}
