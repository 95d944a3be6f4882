// Escape times, for which lanes leave a loop one by one. The launch has three dimensions.

__global__ void mandelbrot(double left, double top, double step, unsigned* steps) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned layer = blockIdx.z * blockDim.z + threadIdx.z;
  const unsigned row = (layer * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  const double2 c{left + 2 * step * column, top + step * row};
  double2 z{0, 0};
  unsigned count = 0;
  for (; count < 60 && z.x * z.x + z.y * z.y <= 4; ++count)
    z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
  steps[row * gridDim.x * blockDim.x + column] = count;
}
