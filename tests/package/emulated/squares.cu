__managed__ int squares[8];

__global__ void square() { squares[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  square<<<1, 8>>>();
  return cudaDeviceSynchronize() != cudaSuccess || squares[7] != 49;
}
