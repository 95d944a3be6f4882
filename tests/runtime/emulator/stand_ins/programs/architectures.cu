// Prints the architecture of the code that runs. Built with -rdc, it also launches from a kernel.
#include <cstdio>

__global__ void print_architecture() {
#ifdef __CUDA_ARCH__
  printf("%d\n", __CUDA_ARCH__);
#endif
}

#ifdef __CUDACC_RDC__
__global__ void launch_child() { print_architecture<<<1, 1>>>(); }
#endif

int main() {
  print_architecture<<<1, 1>>>();
#ifdef __CUDACC_RDC__
  launch_child<<<1, 1>>>();
#endif
  cudaDeviceSynchronize();
}
