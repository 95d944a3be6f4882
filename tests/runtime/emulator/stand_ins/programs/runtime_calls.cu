// Makes each call that the stand-in for libcudart provides, rightly and wrongly. It prints nothing
// that depends on the GPU, and passes no destroyed handle, which NVIDIA's runtime would follow.
#include <cooperative_groups.h>
#include <cuda.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "transcript.hpp"

// Not every toolkit has cuda_profiler_api.h.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

// Version 13 added a parameter for edge data to several calls.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

const char* name_of(cudaError_t error) { return cudaGetErrorName(error); }

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int counter = 5;

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
__global__ void scale_table() { table[threadIdx.x] *= factor, atomicAdd(&counter, 1); }
__global__ void __launch_bounds__(64) bounded(int* out) {
  __shared__ int tile[64];
  extern __shared__ int more[];
  tile[threadIdx.x] = more[threadIdx.x] = threadIdx.x;
  __syncthreads();
  *out = tile[1] + more[2];
}
__global__ void across_grid(int* values) {
  values[blockIdx.x] = blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  values[2 + blockIdx.x] = values[1 - blockIdx.x];
}
__global__ void cluster_ranks(int* values) {
  values[blockIdx.x] = cooperative_groups::this_cluster().block_rank();
}
__global__ void on_heap(int* fits, size_t bytes) {
  void* volatile memory = malloc(bytes);
  *fits = memory != nullptr;
  free(memory);
}
__global__ void sample(float* out, cudaTextureObject_t plane, cudaTextureObject_t line,
                       cudaSurfaceObject_t surface) {
  out[0] = tex2D<float>(plane, 1.0F, 0.5F);
  out[1] = tex1Dfetch<float>(line, 3);
  surf2Dwrite(9.0F, surface, 3 * sizeof(float), 1);
}
__global__ void sample_cube(float* out, cudaTextureObject_t cube) {
  *out = texCubemapLod<float>(cube, 0.1F, -1.0F, 0.2F, 0.5F);
}

using Four = std::array<int, 4>;
constexpr size_t four_bytes = sizeof(Four);
constexpr auto to_device = cudaMemcpyHostToDevice;
constexpr auto to_host = cudaMemcpyDeviceToHost;

template <class T = int>
T* zeros(size_t count = 4) {
  T* values = nullptr;
  cudaMalloc(&values, count * sizeof(T));
  cudaMemset(values, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return values;
}

Four read(const int* values) {
  Four host{};
  cudaDeviceSynchronize();
  cudaMemcpy(host.data(), values, four_bytes, to_host);
  return host;
}

void errors() {
  GIVES(cudaErrorInvalidDevice, cudaSetDevice(99));
  WORKS(cudaDeviceSynchronize());
  GIVES(cudaErrorInvalidDevice, cudaPeekAtLastError());
  GIVES(cudaErrorInvalidDevice, cudaGetLastError());
  WORKS(cudaGetLastError());
  HOLDS(std::strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady") == 0);
  HOLDS(std::strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);
}

void devices() {
  int value = 0, other = 0;
  unsigned flags = 0;
  WORKS(cudaRuntimeGetVersion(&value));
  WORKS(cudaDriverGetVersion(&other));
  HOLDS(value / 1000 == CUDART_VERSION / 1000 && other >= value / 1000 * 1000);
  WORKS(cudaGetDeviceCount(&value));
  HOLDS(value >= 1);
  GIVES(cudaErrorInvalidValue, cudaGetDeviceCount(nullptr));
  WORKS(cudaInitDevice(0, 0, 0));
  GIVES(cudaErrorInvalidDevice, cudaInitDevice(99, 0, 0));
  WORKS(cudaSetDevice(0));
  WORKS(cudaGetDevice(&value));
  HOLDS(value == 0);
  WORKS(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  WORKS(cudaGetDeviceFlags(&flags));
  HOLDS((flags & cudaDeviceScheduleMask) == cudaDeviceScheduleBlockingSync);
  GIVES(cudaErrorInvalidValue,
        cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));

  cudaDeviceProp p;
  WORKS(cudaGetDeviceProperties(&p, 0));
  HOLDS(p.major == 9 && p.minor == 0 && p.warpSize == 32 && p.totalConstMem == 65536);
  HOLDS(p.maxThreadsDim[2] == 64 && p.maxGridSize[1] == 65535 && p.maxTexture3D[2] == 16384);
  HOLDS(p.sharedMemPerBlockOptin == 232448 && p.clusterLaunch == 1 && p.unifiedAddressing == 1);
  GIVES(cudaErrorInvalidDevice, cudaGetDeviceProperties(&p, 99));
  WORKS(cudaChooseDevice(&value, &p));
  WORKS(cudaDeviceGetAttribute(&value, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  HOLDS(value == 2048);
  GIVES(cudaErrorInvalidValue, cudaDeviceGetAttribute(&value, cudaDeviceAttr{}, 0));
  char bus[32];
  WORKS(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  HOLDS(bus[4] == ':');
  WORKS(cudaDeviceCanAccessPeer(&value, 0, 0));
  HOLDS(value == 0);
  GIVES(cudaErrorInvalidDevice, cudaDeviceEnablePeerAccess(99, 0));
  WORKS(cudaDeviceGetStreamPriorityRange(&value, &other));
  HOLDS(value == 0 && other == -5);

  cudaFuncCache cache;
  WORKS(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  WORKS(cudaDeviceGetCacheConfig(&cache));
  HOLDS(cache == cudaFuncCachePreferL1);
  WORKS(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
  WORKS(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeFourByte));
  WORKS(cudaCtxResetPersistingL2Cache());
  WORKS(cudaProfilerStart());
  WORKS(cudaProfilerStop());

  void* entry = nullptr;
  cudaDriverEntryPointQueryResult found;
  WORKS(
      cudaGetDriverEntryPointByVersion("cuCtxGetDevice", &entry, 12000, cudaEnableDefault, &found));
  HOLDS(reinterpret_cast<CUresult (*)(int*)>(entry)(&value) == CUDA_SUCCESS && value == 0);
  WORKS(cudaGetDriverEntryPoint("cuNoSuchCall", &entry, cudaEnableDefault, &found));
  HOLDS(entry == nullptr && found == cudaDriverEntryPointSymbolNotFound);
}

void limits() {
  size_t bytes = 0;
  int* fits = zeros();
  WORKS(cudaDeviceGetLimit(&bytes, cudaLimitMallocHeapSize));
  HOLDS(bytes == 8 << 20);
  WORKS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  WORKS(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  WORKS(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
  HOLDS(bytes == 4096);
  on_heap<<<1, 1>>>(fits, 16 << 20);
  on_heap<<<1, 1>>>(fits + 1, 128 << 20);
  HOLDS(read(fits) == Four{1, 0, 0, 0});
  GIVES(cudaErrorInvalidValue, cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
}

void launches() {
  int* values = zeros();
  int amount = 2;
  void* arguments[] = {&values, &amount};
  cudaGetLastError();
  add<<<1, 4>>>(values, 1);
  WORKS(cudaGetLastError());
  WORKS(cudaLaunchKernel((void*)add, 1, 2, arguments, 0, nullptr));
  HOLDS(read(values) == Four{3, 3, 1, 1});

  const auto bad_shape =
      CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  add<<<1, 2048>>>(values, 1);
  GIVES(bad_shape, cudaGetLastError());
  add<<<0, 1>>>(values, 1);
  GIVES(bad_shape, cudaGetLastError());
  bounded<<<1, 128, 512>>>(values);
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  bounded<<<1, 64, 100000>>>(values);
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  WORKS(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  GIVES(cudaErrorInvalidValue,
        cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  bounded<<<1, 64, 100000>>>(values + 3);
  HOLDS(read(values) == Four{3, 3, 1, 3});
  GIVES(cudaErrorInvalidDeviceFunction,
        cudaLaunchKernel((void*)nullptr, 1, 1, arguments, 0, nullptr));

  WORKS(cudaLaunchCooperativeKernel((void*)across_grid, 2, 1, arguments, 0, nullptr));
  HOLDS(read(values) == Four{1, 2, 2, 1});
  GIVES(cudaErrorCooperativeLaunchTooLarge,
        cudaLaunchCooperativeKernel((void*)across_grid, 1 << 20, 1, arguments, 0, nullptr));

  int count = 0;
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t config{4, 1, 0, nullptr, &cluster, 1};
  WORKS(cudaLaunchKernelExC(&config, (void*)cluster_ranks, arguments));
  HOLDS(read(values) == Four{0, 1, 0, 1});
  WORKS(cudaOccupancyMaxActiveClusters(&count, cluster_ranks, &config));
  HOLDS(count > 0);
  WORKS(cudaOccupancyMaxPotentialClusterSize(&count, cluster_ranks, &config));
  HOLDS(count == 8);
  config.gridDim = 3;
  GIVES(cudaErrorInvalidClusterSize, cudaLaunchKernelExC(&config, (void*)cluster_ranks, arguments));
}

void functions() {
  cudaFuncAttributes attributes;
  WORKS(cudaFuncGetAttributes(&attributes, bounded));
  HOLDS(attributes.maxThreadsPerBlock == 64 && attributes.sharedSizeBytes == 256);
  HOLDS(attributes.ptxVersion == 90 && attributes.binaryVersion == 90 && attributes.numRegs > 0);
  HOLDS(attributes.maxDynamicSharedSizeBytes == 100000 && attributes.preferredShmemCarveout == -1);
  WORKS(cudaFuncSetCacheConfig(add, cudaFuncCachePreferShared));
  WORKS(cudaFuncSetSharedMemConfig(add, cudaSharedMemBankSizeFourByte));

  const char* name = nullptr;
  size_t offset = 0, bytes = 0;
  WORKS(cudaFuncGetName(&name, (void*)add));
  HOLDS(std::strcmp(name, "_Z3addPii") == 0);
  WORKS(cudaFuncGetParamInfo((void*)add, 1, &offset, &bytes));
  HOLDS(offset == 8 && bytes == 4);
  GIVES(cudaErrorInvalidValue, cudaFuncGetParamInfo((void*)add, 2, &offset, &bytes));

  int blocks = 0, threads = 0;
  WORKS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (const void*)add, 256, 0));
  HOLDS(blocks == 8);
  WORKS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, bounded, 64, 100000, 0));
  HOLDS(blocks == 2);
  WORKS(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, add));
  HOLDS(threads == 1024);
  WORKS(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, bounded, 4, 64));
  HOLDS(bytes > 50000 && bytes < 60000);

  int* values = zeros();
  int amount = 7;
  void* arguments[] = {&values, &amount};
  cudaKernel_t kernel;
  cudaFunction_t function;
  WORKS(cudaGetKernel(&kernel, (void*)add));
  WORKS(cudaGetFuncBySymbol(&function, (void*)add));
  WORKS(cudaLaunchKernel((void*)kernel, 1, 1, arguments, 0, nullptr));
  HOLDS(read(values) == Four{7, 0, 0, 0});
}

void libraries() {
  const char* const ptx =
      ".version 8.0\n.target sm_80\n.address_size 64\n.visible .global .u32 words[4];\n"
      ".visible .entry mark() { st.global.u32 [words + 4], 8; ret; }\n";
  cudaLibrary_t library;
  cudaKernel_t kernel;
  void* words = nullptr;
  size_t bytes = 0;
  WORKS(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  GIVES(cudaErrorSymbolNotFound, cudaLibraryGetKernel(&kernel, library, "none"));
  WORKS(cudaLibraryGetKernel(&kernel, library, "mark"));
  WORKS(cudaLaunchKernel((void*)kernel, 1, 1, nullptr, 0, nullptr));
  WORKS(cudaLibraryGetGlobal(&words, &bytes, library, "words"));
  HOLDS(bytes == 16 && read((int*)words) == Four{0, 8, 0, 0});
  WORKS(cudaLibraryUnload(library));
  GIVES(cudaErrorFileNotFound, cudaLibraryLoadFromFile(&library, "no/such/file", nullptr, nullptr,
                                                       0, nullptr, nullptr, 0));
}

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  WORKS(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void allocations() {
  size_t free_bytes = 0, total_bytes = 0;
  int *values = nullptr, *mapped = nullptr;
  WORKS(cudaMemGetInfo(&free_bytes, &total_bytes));
  HOLDS(free_bytes > 0 && free_bytes < total_bytes);
  WORKS(cudaMalloc(&values, 0));
  HOLDS(values == nullptr);
  GIVES(cudaErrorMemoryAllocation, cudaMalloc(&values, size_t{1} << 50));
  WORKS(cudaMalloc(&values, 64));
  HOLDS(type_of(values + 1) == cudaMemoryTypeDevice && (size_t)values % 256 == 0);
  HOLDS(type_of(&free_bytes) == cudaMemoryTypeUnregistered);
  GIVES(cudaErrorInvalidValue, cudaFree(values + 1));
  GIVES(cudaErrorInvalidValue, cudaFreeHost(values));
  WORKS(cudaFree(values));
  GIVES(cudaErrorInvalidValue, cudaFree(values));
  WORKS(cudaFree(nullptr));

  unsigned flags = 0;
  WORKS(cudaMallocHost((void**)&values, 64));
  HOLDS(type_of(values) == cudaMemoryTypeHost);
  WORKS(cudaFreeHost(values));
  WORKS(cudaHostAlloc(&values, 64, cudaHostAllocMapped | cudaHostAllocPortable));
  WORKS(cudaHostGetFlags(&flags, values));
  HOLDS(flags == (cudaHostAllocMapped | cudaHostAllocPortable));
  WORKS(cudaFreeHost(values));
  GIVES(cudaErrorInvalidValue, cudaHostAlloc(&values, 64, 0x100));

  std::vector<int> own(1024, 1);
  GIVES(cudaErrorInvalidValue, cudaHostGetDevicePointer(&mapped, own.data(), 0));
  WORKS(cudaHostRegister(own.data(), 4096, cudaHostRegisterMapped));
  GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(own.data(), 4096, 0));
  WORKS(cudaHostGetDevicePointer(&mapped, own.data(), 0));
  add<<<1, 1>>>(mapped, 4);
  WORKS(cudaHostUnregister((cudaDeviceSynchronize(), own.data())));
  HOLDS(own[0] == 5);
  GIVES(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(own.data()));
}

void managed_memory() {
#if CUDART_VERSION >= 13000
#define ON_DEVICE \
  cudaMemLocation { cudaMemLocationTypeDevice, 0 }
#define NO_FLAGS 0,
#else
#define ON_DEVICE 0
#define NO_FLAGS
#endif
  int* values = nullptr;
  GIVES(cudaErrorInvalidValue, cudaMallocManaged(&values, 64, 0x100));
  WORKS(cudaMallocManaged(&values, 64));
  HOLDS(type_of(values) == cudaMemoryTypeManaged);
  values[0] = 1;
  WORKS(cudaMemAdvise(values, 64, cudaMemAdviseSetPreferredLocation, ON_DEVICE));
  WORKS(cudaMemPrefetchAsync(values, 64, ON_DEVICE, NO_FLAGS nullptr));
  GIVES(cudaErrorInvalidValue, cudaMemPrefetchAsync(zeros(), 4, ON_DEVICE, NO_FLAGS nullptr));
  WORKS(cudaStreamAttachMemAsync(nullptr, values, 0, cudaMemAttachGlobal));
  add<<<1, 1>>>(values, 2);
  WORKS(cudaDeviceSynchronize());
  HOLDS(values[0] == 3);
  WORKS(cudaFree(values));
}

void pools() {
  cudaMemPool_t standard, own, current;
  cudaMemPoolProps properties{cudaMemAllocationTypePinned};
  properties.location = {cudaMemLocationTypeDevice, 0};
  uint64_t threshold = 1 << 20, stored = 0;
  int* values = nullptr;
  WORKS(cudaDeviceGetDefaultMemPool(&standard, 0));
  GIVES(cudaErrorInvalidValue, cudaMemPoolDestroy(standard));
  WORKS(cudaMemPoolCreate(&own, &properties));
  WORKS(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &threshold));
  WORKS(cudaMemPoolGetAttribute(own, cudaMemPoolAttrReleaseThreshold, &stored));
  WORKS(cudaDeviceSetMemPool(0, own));
  WORKS(cudaDeviceGetMemPool(&current, 0));
  HOLDS(stored == threshold && current == own);
  WORKS(cudaMallocFromPoolAsync(&values, 64, own, nullptr));
  WORKS(cudaFreeAsync(values, nullptr));
  WORKS(cudaMemPoolTrimTo(own, 0));
  WORKS(cudaMemPoolDestroy(own));
  WORKS(cudaMallocAsync(&values, four_bytes, nullptr));
  WORKS(cudaMemsetAsync(values, 1, four_bytes, nullptr));
  HOLDS(read(values)[3] == 0x01010101);
  WORKS(cudaFreeAsync(values, nullptr));
}

void symbols() {
  Four host{};
  int three = 3;
  int* address = nullptr;
  size_t bytes = 0;
  WORKS(cudaMemcpyToSymbol(factor, &three, 4));
  WORKS(cudaMemcpyToSymbolAsync(table, &three, 4, 4));
  counter += 1;
  scale_table<<<1, 4>>>();
  WORKS(cudaMemcpyFromSymbol(host.data(), table, four_bytes));
  HOLDS(host == Four{3, 9, 9, 12} && counter == 10);
  WORKS(cudaMemcpyFromSymbolAsync(host.data(), counter, 4));
  WORKS(cudaGetSymbolAddress((void**)&address, table));
  WORKS(cudaGetSymbolSize(&bytes, table));
  HOLDS(read(address)[3] == 12 && bytes == 16 && host[0] == 10);
  GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(table, host.data(), 8, 12));
  GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(three, host.data(), 4));
  GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(table, host.data(), 4, 0, to_host));
}

void copies() {
  int *first = zeros(), *second = zeros();
  const Four source{1, 2, 3, 4};
  Four host{};
  WORKS(cudaMemcpy(first, source.data(), four_bytes, to_device));
  WORKS(cudaMemcpyAsync(second, first + 2, 8, cudaMemcpyDefault));
  WORKS(cudaMemcpyPeer(second + 2, 0, first, 0, 4));
  WORKS(cudaMemcpyPeerAsync(second + 3, 0, first + 1, 0, 4));
  HOLDS(read(second) == Four{3, 4, 1, 2});
  WORKS(cudaMemcpy(host.data(), source.data(), four_bytes, cudaMemcpyHostToHost));
  HOLDS(host == source);
  WORKS(cudaMemcpy(nullptr, nullptr, 0, to_device));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(first, nullptr, 4, to_device));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(first, source.data(), 4, to_host));
  GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(first, source.data(), 4, (cudaMemcpyKind)7));
  GIVES(cudaErrorInvalidDevice, cudaMemcpyPeer(second, 99, first, 0, 4));
  GIVES(cudaErrorInvalidValue, cudaMemset(first, 0, size_t{1} << 30));

  int* rows = nullptr;
  size_t pitch = 0;
  WORKS(cudaMallocPitch(&rows, &pitch, 12, 2));
  HOLDS(pitch == 512);
  WORKS(cudaMemset2D(rows, pitch, 0, 12, 2));
  WORKS(cudaMemset2DAsync(rows + 2, pitch, 0xFF, 4, 2));
  WORKS(cudaMemcpy2DAsync(rows, pitch, source.data(), 8, 8, 2, to_device));
  WORKS(cudaMemcpy2D(host.data(), 8, rows + 1, pitch, 8, 2, to_host));
  HOLDS(host == Four{2, -1, 4, -1});
  GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(host.data(), 4, rows, pitch, 8, 2, to_host));

  cudaPitchedPtr box;
  WORKS(cudaMalloc3D(&box, {8, 3, 2}));
  WORKS(cudaMemset3D(box, 0, {8, 3, 2}));
  WORKS(cudaMemset3DAsync(box, 0xFF, {4, 2, 2}));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = box;
  copy.srcPos = {0, 1, 0};
  copy.dstPtr = {host.data(), 4, 4, 2};
  copy.extent = {4, 2, 2};
  copy.kind = to_host;
  WORKS(cudaMemcpy3DAsync(&copy));
  WORKS(cudaMemcpy3D(&copy));
  HOLDS(host == Four{-1, 0, -1, 0});
  copy.srcPtr.ptr = nullptr;
  GIVES(cudaErrorInvalidValue, cudaMemcpy3D(&copy));
}

void textures() {
  const auto floats = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  const auto three = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
  std::array<float, 8> texels, host{};
  std::iota(texels.begin(), texels.end(), 1.0F);
  cudaArray_t array, canvas, cube;
  GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &three, 4, 2));
  WORKS(cudaMallocArray(&array, &floats, 4, 2));
  WORKS(cudaMallocArray(&canvas, &floats, 4, 2, cudaArraySurfaceLoadStore));
  WORKS(cudaMemcpyToArray(array, 0, 0, texels.data(), 32, to_device));
  WORKS(cudaMemcpy2DArrayToArray(canvas, 0, 0, array, 0, 0, 16, 2));
  WORKS(cudaMemcpy2DToArray(canvas, 0, 0, texels.data() + 6, 4, 4, 2, to_device));
  WORKS(cudaMemcpy2DToArrayAsync(canvas, 4, 0, texels.data(), 4, 4, 1, to_device));
  GIVES(cudaErrorInvalidValue,
        cudaMemcpy2DToArray(array, 8, 0, texels.data(), 16, 16, 1, to_device));

  cudaChannelFormatDesc channels;
  cudaExtent extent;
  WORKS(cudaMalloc3DArray(&cube, &floats, {2, 2, 2}));
  WORKS(cudaArrayGetInfo(nullptr, &extent, nullptr, cube));
  WORKS(cudaGetChannelDesc(&channels, cube));
  HOLDS(extent.depth == 2 && channels.x == 32 && channels.y == 0 && channels.f == floats.f);
  cudaMemcpy3DParms copy{nullptr, {}, {texels.data(), 8, 2, 2}, cube, {}, {}, extent, to_device};
  WORKS(cudaMemcpy3D(&copy));
  copy = {cube, {1, 1, 1}, {}, nullptr, {}, {host.data(), 4, 1, 1}, {1, 1, 1}, to_host};
  WORKS(cudaMemcpy3D(&copy));
  HOLDS(host[0] == 8);

  float* memory = zeros<float>(8);
  cudaMemcpy(memory, texels.data(), 32, to_device);
  cudaTextureObject_t plane, line;
  cudaSurfaceObject_t surface;
  cudaResourceDesc resource{cudaResourceTypeLinear};
  cudaTextureDesc sampling{};
  resource.res.linear = {memory, floats, 32};
  WORKS(cudaCreateTextureObject(&line, &resource, &sampling, nullptr));
  resource = {cudaResourceTypeArray, {{array}}};
  sampling.filterMode = cudaFilterModeLinear;
  WORKS(cudaCreateTextureObject(&plane, &resource, &sampling, nullptr));
  GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&plane, nullptr, &sampling, nullptr));
  resource.res.array.array = canvas;
  WORKS(cudaCreateSurfaceObject(&surface, &resource));
  float* out = zeros<float>(2);
  sample<<<1, 1>>>(out, plane, line, surface);
  cudaMemcpy(host.data(), out, 8, to_host);
  HOLDS(host[0] == 1.5F && host[1] == 4);
  WORKS(cudaMemcpyFromArray(host.data(), canvas, 0, 0, 32, to_host));
  HOLDS(host == std::array<float, 8>{7, 1, 3, 4, 8, 6, 7, 9});
  WORKS(cudaMemcpy2DFromArrayAsync(host.data(), 4, array, 4, 0, 4, 2, to_host));
  WORKS(cudaMemcpy2DFromArray(host.data() + 2, 4, array, 8, 1, 4, 1, to_host));
  HOLDS(host[0] == 2 && host[1] == 6 && host[2] == 7);
  WORKS(cudaDestroyTextureObject(plane));
  WORKS(cudaDestroySurfaceObject(surface));
  WORKS(cudaFreeArray(array));
  WORKS(cudaFreeArray(nullptr));
}

void mipmaps() {
  const auto floats = cudaCreateChannelDesc<float>();
  std::array<float, 24> texels{};
  std::iota(texels.begin(), texels.end(), 0.0F);
  cudaMipmappedArray_t mipmap;
  cudaArray_t level;
  GIVES(cudaErrorInvalidValue,
        cudaMallocMipmappedArray(&mipmap, &floats, {2, 2, 5}, 2, cudaArrayCubemap));
  WORKS(cudaMallocMipmappedArray(&mipmap, &floats, {2, 2, 6}, 2, cudaArrayCubemap));
  GIVES(cudaErrorInvalidValue, cudaGetMipmappedArrayLevel(&level, mipmap, 2));
  for (const size_t size : {2, 1}) {
    WORKS(cudaGetMipmappedArrayLevel(&level, mipmap, 2 - size));
    const cudaMemcpy3DParms copy{nullptr,         {},       {texels.data(), 4 * size, size, size},
                                 level,           {},       {},
                                 {size, size, 6}, to_device};
    WORKS(cudaMemcpy3D(&copy));
  }
  cudaTextureObject_t cube;
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  cudaTextureDesc sampling{};
  resource.res.mipmap.mipmap = mipmap;
  sampling.normalizedCoords = 1;
  sampling.mipmapFilterMode = cudaFilterModeLinear;
  sampling.maxMipmapLevelClamp = 1;
  WORKS(cudaCreateTextureObject(&cube, &resource, &sampling, nullptr));
  float* out = zeros<float>(1);
  sample_cube<<<1, 1>>>(out, cube);
  cudaMemcpy(texels.data(), out, 4, to_host);
  HOLDS(texels[0] == (13 + 3) / 2);
  WORKS(cudaFreeMipmappedArray(mipmap));
  WORKS(cudaFreeMipmappedArray(nullptr));
}

void count_call(void* calls) { ++*static_cast<int*>(calls); }

void streams() {
  cudaStream_t plain, detached, urgent;
  unsigned flags = 0;
  int value = 0, calls = 0;
  unsigned long long first = 0, second = 0;
  WORKS(cudaStreamCreate(&plain));
  WORKS(cudaStreamCreateWithFlags(&detached, cudaStreamNonBlocking));
  GIVES(cudaErrorInvalidValue, cudaStreamCreateWithFlags(&urgent, 0x100));
  WORKS(cudaStreamCreateWithPriority(&urgent, 0, -100));
  WORKS(cudaStreamGetFlags(detached, &flags));
  WORKS(cudaStreamGetPriority(urgent, &value));
  WORKS(cudaStreamGetId(plain, &first));
  WORKS(cudaStreamGetId(urgent, &second));
  HOLDS(flags == cudaStreamNonBlocking && value == -5 && first != second);
  WORKS(cudaStreamGetDevice(plain, &value));
  HOLDS(value == 0);
  cudaStreamAttrValue window{};
  WORKS(cudaStreamSetAttribute(plain, cudaStreamAttributeAccessPolicyWindow, &window));

  cudaEvent_t start, stop, untimed;
  float elapsed_ms = -1;
  int* values = zeros();
  WORKS(cudaEventCreate(&start));
  WORKS(cudaEventCreate(&stop));
  WORKS(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  GIVES(cudaErrorInvalidValue, cudaEventCreateWithFlags(&stop, 0x100));
  GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&elapsed_ms, start, stop));
  WORKS(cudaEventRecord(start, plain));
  add<<<1, 4, 0, plain>>>(values, 1);
  WORKS(cudaEventRecordWithFlags(untimed, plain, cudaEventRecordDefault));
  WORKS(cudaStreamWaitEvent(detached, untimed));
  add<<<1, 2, 0, detached>>>(values, 1);
  WORKS(cudaLaunchHostFunc(detached, count_call, &calls));
  const auto callback = [](cudaStream_t, cudaError_t error, void* data) {
    if (error == cudaSuccess) count_call(data);
  };
  WORKS(cudaStreamAddCallback(detached, callback, &calls, 0));
  GIVES(cudaErrorInvalidValue, cudaStreamAddCallback(detached, callback, &calls, 1));
  WORKS(cudaEventRecord(stop, detached));
  WORKS(cudaEventSynchronize(stop));
  WORKS(cudaEventQuery(stop));
  WORKS(cudaStreamSynchronize(detached));
  WORKS(cudaStreamQuery(detached));
  WORKS(cudaEventElapsedTime(&elapsed_ms, start, stop));
  GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&elapsed_ms, start, untimed));
  HOLDS(elapsed_ms >= 0 && calls == 2 && read(values) == Four{2, 2, 1, 1});
  WORKS(cudaEventDestroy(start));
  WORKS(cudaStreamDestroy(plain));
}

size_t node_count(cudaGraph_t graph) {
  size_t count = 0;
  WORKS(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}

void run_once(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  WORKS(cudaGraphInstantiate(&executable, graph, 0));
  WORKS(cudaGraphLaunch(executable, nullptr));
  WORKS(cudaGraphExecDestroy(executable));
}

void captures() {
  cudaStream_t stream, side;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  int *values = zeros(), *scratch = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  cudaEventCreate(&event);
  GIVES(cudaErrorStreamCaptureUnsupported,
        cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  GIVES(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));

  WORKS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  WORKS(cudaMallocAsync(&scratch, four_bytes, stream));
  cudaMemsetAsync(scratch, 0, four_bytes, stream);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(side, event);
  add<<<1, 2, 0, stream>>>(scratch, 1);
  add<<<1, 2, 0, side>>>(scratch + 2, 2);
  const cudaGraphNode_t* latest = nullptr;
  size_t count = 0;
  WORKS(cudaStreamGetCaptureInfo(side, &status, nullptr, &graph, &latest, NO_EDGE_DATA & count));
  HOLDS(status == cudaStreamCaptureStatusActive && count == 1);
  cudaGraphNode_t node = latest[0];
  WORKS(cudaStreamUpdateCaptureDependencies(stream, &node, NO_EDGE_DATA 1,
                                            cudaStreamAddCaptureDependencies));
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(stream, event);
  cudaMemcpyAsync(values, scratch, four_bytes, cudaMemcpyDeviceToDevice, stream);
  WORKS(cudaFreeAsync(scratch, stream));
  WORKS(cudaStreamEndCapture(stream, &graph));
  HOLDS(node_count(graph) == 6 && read(values) == Four{});
  run_once(graph);
  HOLDS(read(values) == Four{1, 1, 2, 2});

  cudaGraphCreate(&graph, 0);
  WORKS(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  auto mode = cudaStreamCaptureModeRelaxed;
  WORKS(cudaThreadExchangeStreamCaptureMode(&mode));
  WORKS(cudaMalloc(&scratch, 4));
  WORKS(cudaThreadExchangeStreamCaptureMode(&mode));
  add<<<1, 1, 0, stream>>>(values, 5);
  WORKS(cudaStreamEndCapture(stream, &graph));
  run_once(graph);
  HOLDS(read(values)[0] == 6);

  const auto spoils = [&](cudaError_t expected, auto call) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    GIVES(expected, call());
    WORKS(cudaStreamIsCapturing(stream, &status));
    HOLDS(status == cudaStreamCaptureStatusInvalidated);
    GIVES(cudaErrorStreamCaptureInvalidated, cudaMemsetAsync(values, 0, 4, stream));
    GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
  };
  spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaStreamSynchronize(stream); });
  spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaDeviceSynchronize(); });
  spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaMalloc(&scratch, 4); });
  spoils(cudaErrorStreamCaptureImplicit, [&] { return cudaMemsetAsync(values, 0, 4, nullptr); });

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(side, event);
  add<<<1, 1, 0, side>>>(values, 1);
  GIVES(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
}

void graph_structure() {
  cudaGraph_t graph, clone;
  cudaGraphNode_t a, b, c, twin, from[2], to[2];
  cudaGraphNodeType type;
  cudaGraphExec_t executable;
  size_t count = 2;
  GIVES(cudaErrorInvalidValue, cudaGraphCreate(&graph, 1));
  WORKS(cudaGraphCreate(&graph, 0));
  WORKS(cudaGraphAddEmptyNode(&a, graph, nullptr, 0));
  WORKS(cudaGraphAddEmptyNode(&b, graph, &a, 1));
  WORKS(cudaGraphAddEmptyNode(&c, graph, nullptr, 0));
  WORKS(cudaGraphAddDependencies(graph, &b, &c, NO_EDGE_DATA 1));
  GIVES(cudaErrorInvalidValue, cudaGraphAddDependencies(graph, &b, &c, NO_EDGE_DATA 1));
  WORKS(cudaGraphGetEdges(graph, from, to, NO_EDGE_DATA & count));
  HOLDS(count == 2 && from[0] == a && to[0] == b && from[1] == b && to[1] == c);
  WORKS(cudaGraphGetRootNodes(graph, from, &count));
  HOLDS(count == 1 && from[0] == a && from[1] == nullptr);
  WORKS(cudaGraphNodeGetDependencies(b, from, NO_EDGE_DATA & count));
  WORKS(cudaGraphNodeGetDependentNodes(b, to, NO_EDGE_DATA & count));
  WORKS(cudaGraphNodeGetType(b, &type));
  HOLDS(from[0] == a && to[0] == c && type == cudaGraphNodeTypeEmpty);

  WORKS(cudaGraphClone(&clone, graph));
  WORKS(cudaGraphNodeFindInClone(&twin, b, clone));
  GIVES(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&twin, clone, &a, 1));
  WORKS(cudaGraphDestroyNode(twin));
  HOLDS(node_count(clone) == 2 && node_count(graph) == 3);
  WORKS(cudaGraphAddDependencies(graph, &c, &a, NO_EDGE_DATA 1));
  GIVES(cudaErrorInvalidValue, cudaGraphInstantiate(&executable, graph, 0));
  WORKS(cudaGraphRemoveDependencies(graph, &c, &a, NO_EDGE_DATA 1));
  GIVES(cudaErrorInvalidValue, cudaGraphRemoveDependencies(graph, &c, &a, NO_EDGE_DATA 1));

  cudaGraphInstantiateParams parameters{};
  cudaGraphExecUpdateResultInfo update;
  WORKS(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, clone, &update));
  HOLDS(update.result == cudaGraphExecUpdateErrorTopologyChanged);
  WORKS(cudaGraphDestroy(graph));
}

void graph_nodes() {
  int *values = zeros(), *result = zeros();
  int amount = 1, calls = 0, other_calls = 0;
  void* arguments[] = {&values, &amount};
  cudaGraph_t graph;
  cudaGraphNode_t set, launch, copy, host;
  cudaMemsetParams fill{values, 0, 10, 4, 4, 1};
  cudaKernelNodeParams kernel{(void*)add, 1, 4, 0, arguments, nullptr};
  cudaHostNodeParams call{count_call, &calls};
  cudaMemcpy3DParms box{
      nullptr,          {}, {values, 16, 16, 1}, nullptr, {}, {result, 16, 16, 1}, {4, 1, 1},
      cudaMemcpyDefault};
  cudaGraphCreate(&graph, 0);
  WORKS(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
  WORKS(cudaGraphAddKernelNode(&launch, graph, &set, 1, &kernel));
  WORKS(cudaGraphAddMemcpyNode(&copy, graph, &launch, 1, &box));
  WORKS(cudaGraphAddHostNode(&host, graph, &copy, 1, &call));
  run_once(graph);
  HOLDS(read(result) == Four{11, 0, 0, 0} && calls == 1);

  cudaKernelNodeParams stored;
  GIVES(cudaErrorInvalidValue, cudaGraphKernelNodeGetParams(set, &stored));
  WORKS(cudaGraphKernelNodeGetParams(launch, &stored));
  HOLDS(stored.func == (void*)add && stored.blockDim.x == 4 && *(int*)stored.kernelParams[1] == 1);
  WORKS(cudaGraphMemsetNodeGetParams(set, &fill));
  WORKS(cudaGraphHostNodeGetParams(host, &call));
  HOLDS(fill.value == 10 && call.userData == &calls);

  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo update;
  unsigned long long flags = 1;
  WORKS(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  WORKS(cudaGraphExecGetFlags(executable, &flags));
  amount = 2, fill.value = 20, box.extent.width = 8, call.userData = &other_calls;
  WORKS(cudaGraphKernelNodeSetParams(launch, &kernel));
  WORKS(cudaGraphMemsetNodeSetParams(set, &fill));
  WORKS(cudaGraphMemcpyNodeSetParams(copy, &box));
  WORKS(cudaGraphHostNodeSetParams(host, &call));
  WORKS(cudaGraphExecUpdate(executable, graph, &update));
  WORKS(cudaGraphUpload(executable, nullptr));
  cudaGraphLaunch(executable, nullptr);
  HOLDS(read(result) == Four{22, 22, 0, 0} && other_calls == 1 && flags == 0);

  amount = 3, fill.value = 30, box.extent.width = 12, call.userData = &calls;
  WORKS(cudaGraphExecKernelNodeSetParams(executable, launch, &kernel));
  WORKS(cudaGraphExecMemsetNodeSetParams(executable, set, &fill));
  WORKS(cudaGraphExecMemcpyNodeSetParams(executable, copy, &box));
  WORKS(cudaGraphExecHostNodeSetParams(executable, host, &call));
  cudaGraphLaunch(executable, nullptr);
  HOLDS(read(result) == Four{33, 33, 33, 0} && calls == 2);

  unsigned enabled = 1;
  WORKS(cudaGraphNodeSetEnabled(executable, launch, 0));
  WORKS(cudaGraphNodeGetEnabled(executable, launch, &enabled));
  GIVES(cudaErrorInvalidValue, cudaGraphNodeSetEnabled(executable, host, 0));
  WORKS(
      cudaGraphExecMemcpyNodeSetParams1D(executable, copy, result, values, 16, cudaMemcpyDefault));
  cudaGraphLaunch(executable, nullptr);
  HOLDS(read(result) == Four{30, 30, 30, 30} && enabled == 0);

  cudaGraph_t parent;
  cudaGraphNode_t last;
  cudaEvent_t before, after;
  cudaEventCreate(&before);
  cudaEventCreate(&after);
  cudaEventRecord(before);
  cudaMemAllocNodeParams allocation{{cudaMemAllocationTypePinned}};
  allocation.poolProps.location = {cudaMemLocationTypeDevice, 0};
  allocation.bytesize = four_bytes;
  cudaGraphCreate(&parent, 0);
  WORKS(cudaGraphAddEventWaitNode(&last, parent, nullptr, 0, before));
  WORKS(cudaGraphAddChildGraphNode(&last, parent, &last, 1, graph));
  WORKS(cudaGraphAddMemAllocNode(&last, parent, &last, 1, &allocation));
  WORKS(cudaGraphAddMemcpyNode1D(&last, parent, &last, 1, allocation.dptr, values, 16,
                                 cudaMemcpyDefault));
  WORKS(cudaGraphAddMemcpyNode1D(&last, parent, &last, 1, result, allocation.dptr, 16,
                                 cudaMemcpyDefault));
  WORKS(cudaGraphAddMemFreeNode(&last, parent, &last, 1, allocation.dptr));
  WORKS(cudaGraphAddEventRecordNode(&last, parent, &last, 1, after));
  run_once(parent);
  float elapsed_ms = -1;
  HOLDS(read(result) == Four{22, 22, 22, 22});
  WORKS(cudaEventElapsedTime(&elapsed_ms, before, after));
}

void user_objects() {
  cudaUserObject_t object;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphCreate(&graph, 0);
  WORKS(
      cudaUserObjectCreate(&object, nullptr, count_destruction, 1, cudaUserObjectNoDestructorSync));
  WORKS(cudaUserObjectRetain(object));
  WORKS(cudaGraphRetainUserObject(graph, object));
  WORKS(cudaUserObjectRelease(object, 2));
  cudaGraphInstantiate(&executable, graph, 0);
  WORKS(cudaGraphReleaseUserObject(graph, object));
  HOLDS(destructions == 0);
  cudaGraphExecDestroy(executable);
  HOLDS(is_destroyed_soon());
}

void reset() {
  int* values = zeros();
  WORKS(cudaDeviceReset());
  GIVES(cudaErrorInvalidValue, cudaFree(values));
  Four host{};
  WORKS(cudaMemcpyFromSymbol(host.data(), table, four_bytes));
  HOLDS(host == Four{1, 2, 3, 4});
}

/// It comes last, since nothing works after it.
void sticky_errors() {
  int* values = zeros();
  cudaGetLastError();
  add<<<1, 1>>>(nullptr, 1);
  WORKS(cudaGetLastError());
  GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  GIVES(cudaErrorIllegalAddress, cudaGetLastError());
  GIVES(cudaErrorIllegalAddress, cudaMemset(values, 0, 4));
  GIVES(cudaErrorIllegalAddress, cudaFree(values));
  GIVES(cudaErrorIllegalAddress, cudaMalloc(&values, 4));
}

/// With an argument, it leaves out the fault.
int main(int count, char**) {
  for (const auto part : {errors, devices, limits, launches, functions, libraries, allocations,
                          managed_memory, pools, symbols, copies, textures, mipmaps, streams,
                          captures, graph_structure, graph_nodes, user_objects, reset})
    part();
  if (count == 1) sticky_errors();
  return mismatches != 0;
}
