// Calls libcudart 12 where it differs from version 13. It declares those calls itself, so that any
// toolkit builds it.
#include <vector_types.h>

#include <array>
#include <cstdio>

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
extern "C" {
int cudaRuntimeGetVersion(int* version);
int cudaGetDeviceProperties_v2(void* properties, int device);
int cudaMallocManaged(void** memory, size_t bytes, unsigned flags);
int cudaMemPrefetchAsync(const void* memory, size_t bytes, int device, void* stream);
int cudaLibraryLoadData(void** library, const void* image, void*, void*, unsigned, void*, void*,
                        unsigned);
int cudaLibraryGetKernel(void** kernel, void* library, const char* name);
int cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                     void* stream);
int cudaThreadSynchronize();
}
// NOLINTEND(readability-identifier-naming)

int main() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  std::printf("version %d\n", version / 1000);

  // In version 12, cudaDeviceProp has 1032 bytes. `major` is at 360, and `clusterLaunch` at 772.
  alignas(8) std::array<int, 1032 / 4 + 1> words{};
  words.back() = 77;
  cudaGetDeviceProperties_v2(words.data(), 0);
  std::printf("properties %d %d %d\n", words[360 / 4], words[772 / 4], words.back());

  void* memory = nullptr;
  cudaMallocManaged(&memory, 64, 1);
  std::printf("prefetch %d %d\n", cudaMemPrefetchAsync(memory, 64, 0, nullptr),
              cudaMemPrefetchAsync(memory, 64, 99, nullptr));

  void* library = nullptr;
  void* kernel = nullptr;
  const char* const ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }";
  cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cudaLibraryGetKernel(&kernel, library, "k");
  for (const unsigned threads : {32U, 2048U})
    std::printf("launch %d\n", cudaLaunchKernel(kernel, 1, threads, nullptr, 0, nullptr));
  return cudaThreadSynchronize();
}
