// Makes each call that the stand-in for libcuda provides, rightly and wrongly. It prints nothing
// that depends on the GPU, and passes no destroyed handle, which NVIDIA's driver would follow.
#include <cuda.h>

#include <array>
#include <bit>
#include <fstream>
#include <string>
#include <vector>

#include "transcript.hpp"

// Not every toolkit has cudaProfiler.h.
extern "C" CUresult cuProfilerStart();  // NOLINT(readability-identifier-naming)
extern "C" CUresult cuProfilerStop();   // NOLINT(readability-identifier-naming)

// Version 13 gave these calls the parameters that version 12 has only under a suffix.
#if CUDA_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#define NO_CONTEXT_PARAMETERS nullptr,
#define ON_DEVICE \
  CUmemLocation { CU_MEM_LOCATION_TYPE_DEVICE, 0 }
#define NO_FLAGS 0,
#else
#define NO_EDGE_DATA
#define NO_CONTEXT_PARAMETERS
#define ON_DEVICE 0
#define NO_FLAGS
#endif

namespace {

const char* name_of(CUresult result) {
  const char* name = "unknown";
  cuGetErrorName(result, &name);
  return name;
}

std::string ptx_file(const std::string& text) {
  return ".version 8.0\n.target sm_80\n.address_size 64\n" + text;
}

const std::string& adding_ptx() {
  static const std::string ptx = ptx_file(R"(
    .visible .global .u32 words[4] = {1, 2, 3, 4};
    .visible .global .attribute(.managed) .u32 shared_with_host = 6;
    .visible .entry add(.param .u64 values, .param .u32 amount) {
      .reg .u32 %a, %t; .reg .u64 %p, %o;
      ld.param.u64 %p, [values]; ld.param.u32 %a, [amount];
      mov.u32 %t, %tid.x; mul.wide.u32 %o, %t, 4; add.u64 %p, %p, %o;
      red.global.add.u32 [%p], %a;
      ret;
    })");
  return ptx;
}

using Four = std::array<unsigned, 4>;
constexpr size_t four_bytes = sizeof(Four);

CUdeviceptr zeros() {
  CUdeviceptr values = 0;
  cuMemAlloc(&values, four_bytes);
  cuMemsetD8(values, 0, four_bytes);
  cuCtxSynchronize();
  return values;
}

Four read(CUdeviceptr values) {
  Four host{};
  cuCtxSynchronize();
  cuMemcpyDtoH(host.data(), values, four_bytes);
  return host;
}

CUfunction load_add() {
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  cuModuleLoadData(&module, adding_ptx().c_str());
  cuModuleGetFunction(&add, module, "add");
  return add;
}

CUresult launch(CUfunction add, unsigned threads, CUdeviceptr values, unsigned amount,
                CUstream stream = nullptr) {
  std::array<void*, 2> arguments{&values, &amount};
  return cuLaunchKernel(add, 1, 1, 1, threads, 1, 1, 0, stream, arguments.data(), nullptr);
}

void start_up() {
  int value = 0;
  const char* text = nullptr;
  GIVES(CUDA_ERROR_NOT_INITIALIZED, cuDeviceGetCount(&value));
  WORKS(cuDriverGetVersion(&value));
  HOLDS(value >= CUDA_VERSION / 1000 * 1000);
  GIVES(CUDA_ERROR_INVALID_VALUE, cuInit(1));
  WORKS(cuInit(0));
  WORKS(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  HOLDS(std::string(text) == "out of memory");
  GIVES(CUDA_ERROR_INVALID_VALUE, cuGetErrorName(static_cast<CUresult>(998), &text));

  void* entry = nullptr;
  CUdriverProcAddressQueryResult found{};
  WORKS(cuGetProcAddress("cuDeviceGetCount", &entry, 12000, 0, &found));
  HOLDS(reinterpret_cast<CUresult (*)(int*)>(entry)(&value) == CUDA_SUCCESS && value >= 1);
  WORKS(cuGetProcAddress("cuMemAllocAsync", &entry, 11000, 0, &found));
  HOLDS(entry == nullptr && found == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  WORKS(cuGetProcAddress("cuNoSuchCall", &entry, 12000, 0, &found));
  HOLDS(entry == nullptr && found == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

void devices() {
  CUdevice device = -1;
  int major = 0;
  int minor = -1;
  size_t bytes = 0;
  CUuuid uuid{};
  std::array<char, 64> text{};
  GIVES(CUDA_ERROR_INVALID_DEVICE, cuDeviceGet(&device, 99));
  WORKS(cuDeviceGet(&device, 0));
  WORKS(cuDeviceComputeCapability(&major, &minor, device));
  WORKS(cuDeviceTotalMem(&bytes, device));
  WORKS(cuDeviceGetUuid(&uuid, device));
  WORKS(cuDeviceGetName(text.data(), text.size(), device));
  HOLDS(major == 9 && minor == 0 && bytes > 0 && text[0] != '\0');
  WORKS(cuDeviceGetPCIBusId(text.data(), text.size(), device));
  WORKS(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device));
  WORKS(cuDeviceCanAccessPeer(&minor, device, device));
  HOLDS(text[4] == ':' && major == 32 && minor == 0);
  GIVES(CUDA_ERROR_INVALID_VALUE, cuDeviceGetAttribute(&major, CUdevice_attribute{}, device));
}

void contexts() {
  CUcontext primary = nullptr;
  CUcontext own = nullptr;
  CUcontext current = nullptr;
  CUdeviceptr memory = 0;
  unsigned flags = 0;
  int active = -1;
  GIVES(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc(&memory, 4));
  GIVES(CUDA_ERROR_INVALID_CONTEXT, cuCtxPopCurrent(&current));
  WORKS(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  WORKS(cuDevicePrimaryCtxGetState(0, &flags, &active));
  HOLDS((flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_YIELD && active == 0);
  WORKS(cuDevicePrimaryCtxRetain(&primary, 0));
  WORKS(cuDevicePrimaryCtxRelease(0));
  WORKS(cuDevicePrimaryCtxReset(0));
  WORKS(cuDevicePrimaryCtxRetain(&primary, 0));
  WORKS(cuCtxSetCurrent(primary));

  unsigned long long first = 0;
  unsigned long long second = 0;
  GIVES(CUDA_ERROR_INVALID_DEVICE, cuCtxCreate(&own, NO_CONTEXT_PARAMETERS 0, 99));
  WORKS(cuCtxCreate(&own, NO_CONTEXT_PARAMETERS CU_CTX_SCHED_SPIN, 0));
  WORKS(cuCtxGetFlags(&flags));
  WORKS(cuCtxGetId(nullptr, &first));
  WORKS(cuCtxGetId(primary, &second));
  WORKS(cuCtxGetDevice(&active));
  HOLDS((flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_SPIN && first != second && active == 0);
  WORKS(cuCtxGetApiVersion(own, &flags));
  HOLDS(flags == 3020);
  GIVES(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, cuCtxEnablePeerAccess(own, 0));

  WORKS(cuCtxPopCurrent(&current));
  WORKS(cuCtxPushCurrent(current));
  WORKS(cuCtxDestroy(own));
  WORKS(cuCtxGetCurrent(&current));
  HOLDS(current == primary);
  WORKS(cuCtxCreate(&own, NO_CONTEXT_PARAMETERS 0, 0));
  WORKS(cuCtxDetach(own));
}

void settings() {
  size_t bytes = 0;
  CUfunc_cache cache{};
  int least = -1;
  int greatest = 0;
  WORKS(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
  WORKS(cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE));
  WORKS(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_SHARED));
  WORKS(cuCtxGetCacheConfig(&cache));
  WORKS(cuCtxGetStreamPriorityRange(&least, &greatest));
  HOLDS(bytes == 2048 && cache == CU_FUNC_CACHE_PREFER_SHARED && least == 0 && greatest == -5);
  WORKS(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE));
  WORKS(cuCtxResetPersistingL2Cache());
  WORKS(cuProfilerStart());
  WORKS(cuProfilerStop());
#if CUDA_VERSION >= 12090
  std::string log(25600, '\0');
  bytes = log.size();
  WORKS(cuLogsDumpToMemory(nullptr, log.data(), &bytes, 0));
#endif
}

void modules() {
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  CUfunction listed = nullptr;
  CUdeviceptr words = 0;
  CUmoduleLoadingMode mode{};
  size_t bytes = 0;
  unsigned count = 0;
  WORKS(cuModuleGetLoadingMode(&mode));
  std::ofstream("add.ptx") << adding_ptx();
  GIVES(CUDA_ERROR_FILE_NOT_FOUND, cuModuleLoad(&module, "no/such/file"));
  WORKS(cuModuleLoad(&module, "add.ptx"));
  WORKS(cuModuleUnload(module));
  WORKS(cuModuleLoadFatBinary(&module, adding_ptx().c_str()));
  GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetFunction(&add, module, "none"));
  WORKS(cuModuleGetFunction(&add, module, "add"));
  WORKS(cuModuleGetFunctionCount(&count, module));
  WORKS(cuModuleEnumerateFunctions(&listed, 1, module));
  WORKS(cuModuleGetGlobal(&words, &bytes, module, "words"));
  HOLDS(count == 1 && listed == add && bytes == 16 && read(words) == Four{1, 2, 3, 4});

  std::string log(200, '#');
  std::array keys{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size())};
  const std::string broken = ptx_file(".entry k() { frobnicate; }");
  GIVES(CUDA_ERROR_INVALID_PTX,
        cuModuleLoadDataEx(&module, broken.c_str(), 2, keys.data(), values.data()));
  HOLDS(log.find("line 4") != std::string::npos);
  GIVES(CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
        cuModuleLoadData(&module, ".version 99.0\n.target sm_80\n"));
}

void links() {
  std::string caller = ptx_file(R"(
    .extern .func (.param .u32 result) seven();
    .visible .entry add(.param .u64 values, .param .u32 amount) {
      .reg .u32 %v; .reg .u64 %p; .param .u32 got;
      call (got), seven, ();
      ld.param.u32 %v, [got]; ld.param.u64 %p, [values]; st.global.u32 [%p], %v;
      ret;
    })");
  std::ofstream("seven.ptx") << ptx_file(
      ".visible .func (.param .u32 result) seven() { st.param.u32 [result], 7; ret; }");
  CUlinkState link = nullptr;
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  void* image = nullptr;
  size_t bytes = 0;
  WORKS(cuLinkCreate(0, nullptr, nullptr, &link));
  WORKS(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller.data(), caller.size() + 1, "caller", 0,
                      nullptr, nullptr));
  WORKS(cuLinkAddFile(link, CU_JIT_INPUT_PTX, "seven.ptx", 0, nullptr, nullptr));
  WORKS(cuLinkComplete(link, &image, &bytes));
  const std::string kept(static_cast<char*>(image), bytes);
  WORKS(cuLinkDestroy(link));
  WORKS(cuModuleLoadData(&module, kept.data()));
  cuModuleGetFunction(&add, module, "add");
  const CUdeviceptr values = zeros();
  launch(add, 1, values, 0);
  HOLDS(read(values)[0] == 7);
}

void libraries() {
  CUlibrary library = nullptr;
  CUlibrary owner = nullptr;
  CUkernel kernel = nullptr;
  CUkernel listed = nullptr;
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  CUdeviceptr words = 0;
  CUdeviceptr managed = 0;
  const char* name = nullptr;
  size_t offset = 0;
  size_t bytes = 0;
  unsigned count = 0;
  int value = 0;
  WORKS(cuLibraryLoadFromFile(&library, "add.ptx", nullptr, nullptr, 0, nullptr, nullptr, 0));
  WORKS(cuLibraryUnload(library));
  WORKS(
      cuLibraryLoadData(&library, adding_ptx().c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  GIVES(CUDA_ERROR_NOT_FOUND, cuLibraryGetKernel(&kernel, library, "none"));
  WORKS(cuLibraryGetKernel(&kernel, library, "add"));
  WORKS(cuLibraryGetKernelCount(&count, library));
  WORKS(cuLibraryEnumerateKernels(&listed, 1, library));
  WORKS(cuKernelGetLibrary(&owner, kernel));
  WORKS(cuKernelGetName(&name, kernel));
  WORKS(cuKernelGetParamInfo(kernel, 1, &offset, &bytes));
  HOLDS(count == 1 && listed == kernel && owner == library && std::string(name) == "add" &&
        offset == 8);
  WORKS(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000, kernel, 0));
  WORKS(cuKernelGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel, 0));
  WORKS(cuLibraryGetModule(&module, library));
  WORKS(cuLibraryGetGlobal(&words, &bytes, library, "words"));
  WORKS(cuLibraryGetManaged(&managed, &bytes, library, "shared_with_host"));
  WORKS(cuKernelGetFunction(&function, kernel));
  WORKS(launch(function, 2, words, 10));
  WORKS(launch(reinterpret_cast<CUfunction>(kernel), 1, managed, 1));
  HOLDS(value == 60000 && read(words) == Four{11, 12, 3, 4} &&
        *std::bit_cast<unsigned*>(managed) == 7);
}

void functions() {
  CUfunction add = load_add();
  const char* name = nullptr;
  size_t offset = 0;
  size_t bytes = 0;
  int value = 0;
  int threads = 0;
  WORKS(cuFuncGetName(&name, add));
  WORKS(cuFuncGetParamInfo(add, 1, &offset, &bytes));
  WORKS(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_PTX_VERSION, add));
  HOLDS(std::string(name) == "add" && offset == 8 && bytes == 4 && value == 80);
  GIVES(CUDA_ERROR_INVALID_VALUE, cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
  WORKS(cuFuncSetBlockShape(add, 32, 1, 1));
  WORKS(cuFuncSetCacheConfig(add, CU_FUNC_CACHE_PREFER_NONE));
  WORKS(cuFuncSetSharedMemConfig(add, CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE));
  WORKS(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, add, 512, 0));
  HOLDS(value == 4);
  GIVES(CUDA_ERROR_INVALID_VALUE,
        cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&value, add, 512, 0, 8));
  WORKS(cuOccupancyMaxPotentialBlockSize(&value, &threads, add, nullptr, 0, 0));
  HOLDS(threads == 1024);
  WORKS(cuOccupancyMaxPotentialBlockSizeWithFlags(&value, &threads, add, nullptr, 0, 300, 0));
  HOLDS(threads == 256);
  WORKS(cuOccupancyAvailableDynamicSMemPerBlock(&bytes, add, 8, 32));
  HOLDS(bytes > 25000 && bytes < 30000);
}

void launches() {
  CUfunction add = load_add();
  struct {
    CUdeviceptr values = zeros();
    unsigned amount = 1;
  } packed;
  size_t packed_bytes = 12;
  std::array<void*, 2> arguments{&packed.values, &packed.amount};
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                             &packed_bytes, CU_LAUNCH_PARAM_END};
  WORKS(cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, extra.data()));
  GIVES(CUDA_ERROR_INVALID_VALUE,
        cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments.data(), extra.data()));
  GIVES(CUDA_ERROR_INVALID_VALUE, launch(add, 2000, packed.values, 1));
  GIVES(CUDA_ERROR_INVALID_HANDLE, launch(nullptr, 1, packed.values, 1));
  WORKS(cuLaunchCooperativeKernel(add, 2, 1, 1, 2, 1, 1, 0, nullptr, arguments.data()));

  int count = 0;
  CUlaunchAttribute cluster{};
  cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  cluster.value.clusterDim = {2, 1, 1};
  const CUlaunchConfig config{4, 1, 1, 1, 1, 1, 0, nullptr, &cluster, 1};
  WORKS(cuLaunchKernelEx(&config, add, arguments.data(), nullptr));
  HOLDS(read(packed.values) == Four{7, 3, 1, 1});
  WORKS(cuOccupancyMaxActiveClusters(&count, add, &config));
  WORKS(cuOccupancyMaxPotentialClusterSize(&count, add, &config));
  HOLDS(count == 8);
}

void allocations() {
  CUdeviceptr memory = 0;
  CUdeviceptr base = 0;
  size_t bytes = 0;
  size_t pitch = 0;
  unsigned type = 0;
  WORKS(cuMemGetInfo(&bytes, &pitch));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemAlloc(&memory, 0));
  GIVES(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc(&memory, size_t{1} << 50U));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemAllocPitch(&memory, &pitch, 100, 2, 3));
  WORKS(cuMemAllocPitch(&memory, &pitch, 100, 2, 4));
  WORKS(cuMemGetAddressRange(&base, &bytes, memory + 8));
  WORKS(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
  HOLDS(pitch == 512 && base == memory && bytes == 1024 && type == CU_MEMORYTYPE_DEVICE);
  WORKS(cuMemFree(memory));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemFree(memory));

  void* host = nullptr;
  void* place = &type;
  auto attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  std::vector<unsigned> own(1024);
  const auto pageable = std::bit_cast<CUdeviceptr>(own.data());
  GIVES(CUDA_ERROR_INVALID_VALUE, cuPointerGetAttribute(&type, attribute, pageable));
  WORKS(cuPointerGetAttributes(1, &attribute, &place, pageable));
  HOLDS(type == 0);
  WORKS(cuMemHostRegister(own.data(), 4096, CU_MEMHOSTREGISTER_DEVICEMAP));
  WORKS(cuMemHostGetDevicePointer(&memory, own.data(), 0));
  WORKS(cuMemHostUnregister(own.data()));
  WORKS(cuMemAllocHost(&host, 64));
  WORKS(cuMemFreeHost(host));
  WORKS(cuMemHostAlloc(&host, 64, CU_MEMHOSTALLOC_DEVICEMAP));
  WORKS(cuMemHostGetFlags(&type, host));
  HOLDS(type == CU_MEMHOSTALLOC_DEVICEMAP);

  WORKS(cuMemAllocManaged(&memory, 64, CU_MEM_ATTACH_GLOBAL));
  WORKS(cuMemAdvise(memory, 64, CU_MEM_ADVISE_SET_ACCESSED_BY, ON_DEVICE));
  WORKS(cuMemPrefetchAsync(memory, 64, ON_DEVICE, NO_FLAGS nullptr));
  WORKS(cuStreamAttachMemAsync(nullptr, memory, 0, CU_MEM_ATTACH_GLOBAL));
}

void virtual_memory() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle physical = 0;
  CUdeviceptr range = 0;
  size_t page = 0;
  WORKS(cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  HOLDS(page == 2U << 20U);
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemCreate(&physical, 100, &properties, 0));
  WORKS(cuMemCreate(&physical, page, &properties, 0));
  WORKS(cuMemAddressReserve(&range, 3 * page, 0, 0, 0));

  // A ring buffer: the same memory twice in a row.
  WORKS(cuMemMap(range, page, 0, physical, 0));
  WORKS(cuMemMap(range + page, page, 0, physical, 0));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemMap(range, page, 0, physical, 0));
  WORKS(cuMemRelease(physical));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemSetAccess(range, 3 * page, &access, 1));
  WORKS(cuMemSetAccess(range, 2 * page, &access, 1));
  cuMemsetD8(range, 0, page);
  launch(load_add(), 4, range + page - 8, 5);
  HOLDS(read(range) == Four{5, 5, 0, 0} && read(range + page - 12) == Four{0, 5, 5, 5});
  WORKS(cuMemUnmap(range, page));
  HOLDS(read(range + page) == Four{5, 5, 0, 0});
  WORKS(cuMemUnmap(range + page, page));
  WORKS(cuMemAddressFree(range, 3 * page));
}

void pools() {
  CUmemoryPool pool = nullptr;
  CUmemoryPool current = nullptr;
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUdeviceptr memory = 0;
  int reuses = 0;
  WORKS(cuMemPoolCreate(&pool, &properties));
  WORKS(cuDeviceSetMemPool(0, pool));
  WORKS(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, &reuses));
  WORKS(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, &reuses));
  WORKS(cuMemAllocFromPoolAsync(&memory, 64, pool, nullptr));
  WORKS(cuMemFreeAsync(memory, nullptr));
  WORKS(cuMemPoolTrimTo(pool, 0));
  WORKS(cuMemPoolDestroy(pool));
  WORKS(cuDeviceGetDefaultMemPool(&pool, 0));
  WORKS(cuDeviceGetMemPool(&current, 0));
  HOLDS(reuses == 1 && current == pool);
  WORKS(cuMemAllocAsync(&memory, 64, nullptr));
}

void copies() {
  const CUdeviceptr first = zeros();
  const CUdeviceptr second = zeros();
  const Four source{1, 2, 3, 4};
  Four host{};
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  WORKS(cuMemcpyHtoD(first, source.data(), 8));
  WORKS(cuMemcpyHtoDAsync(first + 8, source.data() + 2, 8, nullptr));
  WORKS(cuMemcpyDtoD(second, first + 12, 4));
  WORKS(cuMemcpyDtoDAsync(second + 4, first + 8, 4, nullptr));
  WORKS(cuMemcpyAsync(second + 8, first + 4, 4, nullptr));
  WORKS(cuMemcpyPeerAsync(second + 12, context, first, context, 4, nullptr));
  WORKS(cuMemcpyDtoHAsync(host.data(), second, 8, nullptr));
  WORKS(cuMemcpy(std::bit_cast<CUdeviceptr>(host.data() + 2), second + 8, 8));
  HOLDS(host == Four{4, 3, 2, 1});
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemcpyDtoH(host.data(), 0, 4));

  WORKS(cuMemsetD32(first, 5, 1));
  WORKS(cuMemsetD32Async(first + 4, 6, 1, nullptr));
  WORKS(cuMemsetD16(first + 8, 7, 1));
  WORKS(cuMemsetD16Async(first + 12, 8, 1, nullptr));
  WORKS(cuMemsetD8Async(first + 13, 1, 1, nullptr));
  HOLDS(read(first) == Four{5, 6, 7, 264});
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemsetD32(first + 2, 0, 1));
  WORKS(cuMemsetD2D32(first, 8, 1, 1, 2));
  WORKS(cuMemsetD2D32Async(first + 4, 8, 2, 1, 2, nullptr));
  WORKS(cuMemsetD2D8(first + 1, 8, 1, 1, 2));
  WORKS(cuMemsetD2D8Async(first + 4, 8, 9, 1, 1, nullptr));
  HOLDS(read(first) == Four{257, 9, 257, 2});
}

void arrays() {
  const Four source{1, 2, 3, 4};
  Four host{};
  CUarray line = nullptr;
  CUarray plane = nullptr;
  CUDA_ARRAY_DESCRIPTOR flat{4, 0, CU_AD_FORMAT_UNSIGNED_INT32, 3};
  CUDA_ARRAY3D_DESCRIPTOR whole{2, 2, 0, flat.Format, 1, CUDA_ARRAY3D_SURFACE_LDST};
  GIVES(CUDA_ERROR_INVALID_VALUE, cuArrayCreate(&line, &flat));
  flat.NumChannels = 1;
  WORKS(cuArrayCreate(&line, &flat));
  WORKS(cuArray3DCreate(&plane, &whole));
  WORKS(cuArrayGetDescriptor(&flat, plane));
  WORKS(cuArray3DGetDescriptor(&whole, line));
  WORKS(cuMemcpyHtoA(line, 0, source.data(), 16));
  WORKS(cuMemcpyAtoH(host.data(), line, 8, 8));
  HOLDS(flat.Height == 2 && whole.Width == 4 && host == Four{3, 4, 0, 0});

  CUDA_MEMCPY2D rows{};
  rows.srcMemoryType = CU_MEMORYTYPE_HOST;
  rows.srcHost = source.data();
  rows.srcPitch = rows.WidthInBytes = 8;
  rows.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  rows.dstArray = plane;
  rows.Height = 2;
  WORKS(cuMemcpy2D(&rows));
  WORKS(cuMemcpy2DUnaligned(&rows));
  WORKS(cuMemcpy2DAsync(&rows, nullptr));
  rows.dstY = 1;
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemcpy2D(&rows));
  CUDA_MEMCPY3D column{};
  column.srcMemoryType = CU_MEMORYTYPE_ARRAY;
  column.srcArray = plane;
  column.dstMemoryType = CU_MEMORYTYPE_HOST;
  column.dstHost = host.data();
  column.srcXInBytes = column.dstPitch = column.WidthInBytes = 4;
  column.dstHeight = column.Height = 2;
  column.Depth = 1;
  WORKS(cuMemcpy3DAsync(&column, nullptr));
  WORKS(cuMemcpy3D(&column));
  HOLDS(host == Four{2, 4, 0, 0});

  CUtexObject texture = 0;
  CUsurfObject surface = 0;
  CUDA_RESOURCE_DESC resource{};
  const CUDA_TEXTURE_DESC sampling{};
  resource.res.array.hArray = plane;
  WORKS(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  WORKS(cuSurfObjectCreate(&surface, &resource));
  WORKS(cuTexObjectDestroy(texture));
  WORKS(cuSurfObjectDestroy(surface));
  WORKS(cuArrayDestroy(plane));
}

/// A mipmapped array of 4 x 1 floats, whose levels are {1, 2, 3, 4}, {10, 20} and {100}.
CUmipmappedArray filled_mipmap() {
  const CUDA_ARRAY3D_DESCRIPTOR shape{4, 1, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};
  const std::array<std::vector<float>, 3> levels{{{1, 2, 3, 4}, {10, 20}, {100}}};
  CUmipmappedArray mipmap = nullptr;
  cuMipmappedArrayCreate(&mipmap, &shape, 3);
  for (unsigned number = 0; number < levels.size(); ++number) {
    CUarray level = nullptr;
    cuMipmappedArrayGetLevel(&level, mipmap, number);
    cuMemcpyHtoA(level, 0, levels.at(number).data(), levels.at(number).size() * sizeof(float));
  }
  return mipmap;
}

void mipmaps() {
  CUmipmappedArray mipmap = nullptr;
  CUarray level = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR cube{4, 4, 12, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_CUBEMAP};
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMipmappedArrayCreate(&mipmap, &cube, 1));
  cube.Flags |= CUDA_ARRAY3D_LAYERED;
  WORKS(cuMipmappedArrayCreate(&mipmap, &cube, 9));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMipmappedArrayGetLevel(&level, mipmap, 3));
  WORKS(cuMipmappedArrayGetLevel(&level, mipmap, 2));
  WORKS(cuArray3DGetDescriptor(&cube, level));
  HOLDS(cube.Width == 1 && cube.Height == 1 && cube.Depth == 12);
  WORKS(cuMipmappedArrayDestroy(mipmap));
  cube.Width = 2;
  GIVES(CUDA_ERROR_INVALID_VALUE, cuArray3DCreate(&level, &cube));
}

void references() {
  const std::string ptx = ptx_file(R"(
    .global .texref image;
    .global .surfref canvas;
    .visible .entry look(.param .u64 out, .param .f32 x) {
      .reg .b32 %r<4>, %v<4>; .reg .f32 %x; .reg .u64 %p, %h; .reg .pred %is;
      ld.param.u64 %p, [out]; ld.param.f32 %x, [x];
      tex.level.2d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [image, {%x, 0.5}], 1.0;
      cvt.rni.u32.f32 %v0, %r0;
      mov.u64 %h, image; txq.width.b32 %v1, [%h];
      istypep.texref %is, %h; selp.b32 %v2, 1, 0, %is;
      istypep.surfref %is, %h; @%is add.u32 %v2, %v2, 2;
      suld.b.2d.b32.zero %r0, [canvas, {4, 0}]; cvt.rni.u32.f32 %v3, %r0;
      st.global.v4.b32 [%p], {%v0, %v1, %v2, %v3};
    }
    .visible .entry index(.param .u64 out, .param .f32 x) {
      .reg .b32 %r<4>; .reg .f32 %x; .reg .u64 %p;
      ld.param.u64 %p, [out]; ld.param.f32 %x, [x]; cvt.rni.s32.f32 %r0, %x;
      tex.1d.v4.u32.s32 {%r0, %r1, %r2, %r3}, [image, {%r0}];
      st.global.v4.b32 [%p], {%r0, %r1, 0, 0};
    })");
  CUmodule module = nullptr;
  CUtexref image = nullptr;
  CUsurfref canvas = nullptr;
  CUarray level = nullptr;
  CUdeviceptr memory = 0;
  size_t offset = 0;
  const auto run = [&, out = zeros()](const char* name, float x) {
    CUfunction kernel = nullptr;
    CUdeviceptr results = out;
    std::array<void*, 2> arguments{&results, &x};
    cuModuleGetFunction(&kernel, module, name);
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr);
    return read(out);
  };
  WORKS(cuModuleLoadData(&module, ptx.c_str()));
  GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetTexRef(&image, module, "none"));
  GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetSurfRef(&canvas, module, "image"));
  WORKS(cuModuleGetTexRef(&image, module, "image"));
  WORKS(cuModuleGetSurfRef(&canvas, module, "canvas"));
  HOLDS(run("look", 0) == Four{0, 0, 1, 0});

  CUmipmappedArray mipmap = filled_mipmap();
  cuMipmappedArrayGetLevel(&level, mipmap, 1);
  WORKS(cuSurfRefSetArray(canvas, level, 0));
  WORKS(cuTexRefSetArray(image, level, CU_TRSA_OVERRIDE_FORMAT));
  HOLDS(run("look", 7) == Four{20, 2, 1, 20});
  WORKS(cuTexRefSetFilterMode(image, CU_TR_FILTER_MODE_LINEAR));
  WORKS(cuTexRefSetFlags(image, CU_TRSF_NORMALIZED_COORDINATES));
  HOLDS(run("look", 0.5F)[0] == 15);
  std::array<float, 4> border{70, 0, 0, 0};
  GIVES(CUDA_ERROR_INVALID_VALUE, cuTexRefSetAddressMode(image, 3, CU_TR_ADDRESS_MODE_BORDER));
  WORKS(cuTexRefSetAddressMode(image, 0, CU_TR_ADDRESS_MODE_BORDER));
  WORKS(cuTexRefSetBorderColor(image, border.data()));
  HOLDS(run("look", 2)[0] == 70);

  WORKS(cuTexRefSetMipmappedArray(image, mipmap, CU_TRSA_OVERRIDE_FORMAT));
  WORKS(cuTexRefSetMaxAnisotropy(image, 1));
  WORKS(cuTexRefSetFilterMode(image, CU_TR_FILTER_MODE_POINT));
  HOLDS(run("look", 0.6F) == Four{3, 4, 1, 20});
  WORKS(cuTexRefSetMipmapFilterMode(image, CU_TR_FILTER_MODE_LINEAR));
  WORKS(cuTexRefSetMipmapLevelClamp(image, 0, 2));
  WORKS(cuTexRefSetMipmapLevelBias(image, 0.5F));
  HOLDS(run("look", 0.6F)[0] == 60);

  const Four words{5, 6, 7, 8};
  const std::array<float, 2> floats{30, 40};
  const CUDA_ARRAY_DESCRIPTOR plane{2, 1, CU_AD_FORMAT_FLOAT, 1};
  cuMemAlloc(&memory, 1024);
  cuMemcpyHtoD(memory, floats.data(), sizeof floats);
  cuMemcpyHtoD(memory + 16, words.data(), four_bytes);
  WORKS(cuTexRefSetAddress2D(image, &plane, memory, 512));
  HOLDS(run("look", 0.6F) == Four{40, 2, 1, 20});
  WORKS(cuTexRefSetFlags(image, CU_TRSF_READ_AS_INTEGER));
  WORKS(cuTexRefSetAddress(&offset, image, memory + 16, four_bytes));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuTexRefSetFormat(image, CU_AD_FORMAT_UNSIGNED_INT32, 3));
  WORKS(cuTexRefSetFormat(image, CU_AD_FORMAT_UNSIGNED_INT32, 2));
  HOLDS(offset == 16 && run("index", 3) == Four{7, 8, 0, 0});
  HOLDS(run("index", 4) == Four{});
  WORKS(cuTexRefSetAddress(&offset, image, 0, 0));
  HOLDS(run("index", 3) == Four{});
}

void tensor_maps() {
  CUtensorMap map{};
  const cuuint64_t size = 4;
  const cuuint64_t stride = 16;
  const auto encode = [&, memory = std::bit_cast<void*>(zeros())](unsigned box) {
    const unsigned step = 1;
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, memory, &size, &stride,
                                  &box, &step, {}, {}, {}, {});
  };
  WORKS(encode(4));
  GIVES(CUDA_ERROR_INVALID_VALUE, encode(3));
  const auto encode_column = [&, memory = std::bit_cast<void*>(zeros())](int lower,
                                                                         unsigned pixels) {
    const std::array<cuuint64_t, 3> sizes{4, 5, 1};
    const std::array<cuuint64_t, 2> strides{16, 80};
    const std::array<unsigned, 3> steps{1, 1, 1};
    const int upper = 0;
    return cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 3, memory, sizes.data(),
                                   strides.data(), &lower, &upper, 4, pixels, steps.data(), {}, {},
                                   {}, {});
  };
  WORKS(encode_column(4, 1024));
  GIVES(CUDA_ERROR_INVALID_VALUE, encode_column(5, 8));
  GIVES(CUDA_ERROR_INVALID_VALUE, encode_column(-32769, 8));
  GIVES(CUDA_ERROR_INVALID_VALUE, encode_column(0, 1025));
}

void count_call(void* calls) { ++*static_cast<int*>(calls); }

void streams() {
  CUstream stream = nullptr;
  CUstream urgent = nullptr;
  CUcontext context = nullptr;
  CUevent start = nullptr;
  CUevent stop = nullptr;
  unsigned long long id = 0;
  unsigned flags = 0;
  int priority = 0;
  int calls = 0;
  float elapsed_ms = -1;
  const CUstreamAttrValue window{};
  WORKS(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  WORKS(cuStreamCreateWithPriority(&urgent, 0, -2));
  WORKS(cuStreamGetFlags(stream, &flags));
  WORKS(cuStreamGetPriority(urgent, &priority));
  HOLDS(flags == CU_STREAM_NON_BLOCKING && priority == -2);
  WORKS(cuStreamGetId(stream, &id));
  WORKS(cuStreamGetCtx(stream, &context));
  WORKS(cuStreamGetDevice(stream, &priority));
  WORKS(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &window));
  WORKS(cuEventCreate(&start, 0));
  WORKS(cuEventCreate(&stop, CU_EVENT_BLOCKING_SYNC));
  WORKS(cuEventRecord(start, urgent));
  WORKS(cuStreamWaitEvent(stream, start, 0));
  WORKS(cuLaunchHostFunc(stream, count_call, &calls));
  WORKS(cuStreamAddCallback(
      stream, [](CUstream, CUresult, void* data) { count_call(data); }, &calls, 0));
  WORKS(cuEventRecordWithFlags(stop, stream, CU_EVENT_RECORD_DEFAULT));
  WORKS(cuEventSynchronize(stop));
  WORKS(cuEventQuery(stop));
  WORKS(cuStreamSynchronize(stream));
  WORKS(cuStreamQuery(stream));
  WORKS(cuEventElapsedTime(&elapsed_ms, start, stop));
  HOLDS(calls == 2 && elapsed_ms >= 0);
  WORKS(cuEventDestroy(start));
  WORKS(cuStreamDestroy(stream));
}

void captures() {
  CUfunction add = load_add();
  const CUdeviceptr values = zeros();
  CUstream stream = CU_STREAM_PER_THREAD;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CUstreamCaptureStatus status{};
  const CUgraphNode* latest = nullptr;
  size_t count = 0;
  auto mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  WORKS(cuThreadExchangeStreamCaptureMode(&mode));
  WORKS(cuStreamBeginCapture(stream, mode));
  GIVES(CUDA_ERROR_ILLEGAL_STATE, cuStreamBeginCapture(stream, mode));
  GIVES(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, cuStreamIsCapturing(CU_STREAM_LEGACY, &status));
  launch(add, 1, values, 1, stream);
  WORKS(cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &latest, NO_EDGE_DATA & count));
  CUgraphNode first = latest[0];
  WORKS(cuStreamUpdateCaptureDependencies(stream, &first, NO_EDGE_DATA 1,
                                          CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  WORKS(cuStreamEndCapture(stream, &graph));
  WORKS(cuStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, mode));
  launch(add, 2, values, 1, stream);
  WORKS(cuStreamEndCapture(stream, &graph));
  WORKS(cuGraphInstantiateWithFlags(&executable, graph, 0));
  WORKS(cuGraphLaunch(executable, stream));
  HOLDS(read(values) == Four{2, 1, 0, 0});
  WORKS(cuGraphExecDestroy(executable));
  WORKS(cuGraphDestroy(graph));
}

void graph_structure() {
  CUgraph graph = nullptr;
  CUgraph clone = nullptr;
  CUgraphNode a = nullptr;
  CUgraphNode b = nullptr;
  CUgraphNode from = nullptr;
  CUgraphNode to = nullptr;
  CUgraphNodeType type{};
  size_t count = 1;
  WORKS(cuGraphCreate(&graph, 0));
  WORKS(cuGraphAddEmptyNode(&a, graph, nullptr, 0));
  WORKS(cuGraphAddEmptyNode(&b, graph, nullptr, 0));
  WORKS(cuGraphAddDependencies(graph, &b, &a, NO_EDGE_DATA 1));
  WORKS(cuGraphGetEdges(graph, &from, &to, NO_EDGE_DATA & count));
  HOLDS(from == b && to == a);
  WORKS(cuGraphNodeGetDependencies(a, &to, NO_EDGE_DATA & count));
  WORKS(cuGraphNodeGetDependentNodes(b, &from, NO_EDGE_DATA & count));
  HOLDS(from == a && to == b);
  WORKS(cuGraphGetRootNodes(graph, &from, &count));
  WORKS(cuGraphNodeGetType(a, &type));
  HOLDS(from == b && type == CU_GRAPH_NODE_TYPE_EMPTY);
  WORKS(cuGraphClone(&clone, graph));
  WORKS(cuGraphNodeFindInClone(&from, a, clone));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuGraphRemoveDependencies(graph, &a, &b, NO_EDGE_DATA 1));
  WORKS(cuGraphDestroyNode(from));
  WORKS(cuGraphGetNodes(clone, nullptr, &count));
  HOLDS(count == 1);
}

void graph_nodes() {
  CUdeviceptr values = zeros();
  const CUdeviceptr result = zeros();
  unsigned amount = 1;
  int calls = 0;
  std::array<void*, 2> arguments{&values, &amount};
  CUcontext context = nullptr;
  CUgraph graph = nullptr;
  std::array<CUgraphNode, 4> nodes{};
  auto& [set, run, copy, host] = nodes;
  CUDA_MEMSET_NODE_PARAMS fill{values, 0, 10, 4, 4, 1};
  CUDA_KERNEL_NODE_PARAMS kernel{load_add(),       1,       1,       1,      2, 1, 1, 0,
                                 arguments.data(), nullptr, nullptr, nullptr};
  CUDA_HOST_NODE_PARAMS call{count_call, &calls};
  CUDA_MEMCPY3D bytes{};
  bytes.srcMemoryType = bytes.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  bytes.srcDevice = values;
  bytes.dstDevice = result;
  bytes.WidthInBytes = 12;
  bytes.Height = bytes.Depth = 1;
  cuCtxGetCurrent(&context);
  cuGraphCreate(&graph, 0);
  WORKS(cuGraphAddMemsetNode(&set, graph, nullptr, 0, &fill, context));
  WORKS(cuGraphAddKernelNode(&run, graph, &set, 1, &kernel));
  WORKS(cuGraphAddMemcpyNode(&copy, graph, &run, 1, &bytes, context));
  WORKS(cuGraphAddHostNode(&host, graph, &copy, 1, &call));
  WORKS(cuGraphMemsetNodeGetParams(set, &fill));
  WORKS(cuGraphMemsetNodeSetParams(set, &fill));
  WORKS(cuGraphKernelNodeSetParams(run, &kernel));
  WORKS(cuGraphKernelNodeGetParams(run, &kernel));
  WORKS(cuGraphMemcpyNodeGetParams(copy, &bytes));
  WORKS(cuGraphMemcpyNodeSetParams(copy, &bytes));
  WORKS(cuGraphHostNodeGetParams(host, &call));
  WORKS(cuGraphHostNodeSetParams(host, &call));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuGraphHostNodeSetParams(copy, &call));

  CUgraphExec executable = nullptr;
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  CUgraphExecUpdateResultInfo update{};
  cuuint64_t flags = 1;
  unsigned enabled = 0;
  WORKS(cuGraphInstantiateWithParams(&executable, graph, &parameters));
  WORKS(cuGraphExecUpdate(executable, graph, &update));
  fill.value = 20;
  WORKS(cuGraphExecMemsetNodeSetParams(executable, set, &fill, context));
  WORKS(cuGraphExecKernelNodeSetParams(executable, run, &kernel));
  WORKS(cuGraphExecMemcpyNodeSetParams(executable, copy, &bytes, context));
  WORKS(cuGraphExecHostNodeSetParams(executable, host, &call));
  WORKS(cuGraphNodeSetEnabled(executable, run, 1));
  WORKS(cuGraphNodeGetEnabled(executable, run, &enabled));
  WORKS(cuGraphExecGetFlags(executable, &flags));
  WORKS(cuGraphUpload(executable, nullptr));
  cuGraphLaunch(executable, nullptr);
  HOLDS(read(result) == Four{21, 21, 20, 0} && calls == 1 && enabled == 1 && flags == 0);

  CUgraph parent = nullptr;
  CUgraphNode last = nullptr;
  CUevent event = nullptr;
  CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
  allocation.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  allocation.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  allocation.bytesize = 64;
  cuEventCreate(&event, 0);
  cuGraphCreate(&parent, 0);
  WORKS(cuGraphAddChildGraphNode(&last, parent, nullptr, 0, graph));
  WORKS(cuGraphAddEventRecordNode(&last, parent, &last, 1, event));
  WORKS(cuGraphAddEventWaitNode(&last, parent, &last, 1, event));
  WORKS(cuGraphAddMemAllocNode(&last, parent, &last, 1, &allocation));
  WORKS(cuGraphAddMemFreeNode(&last, parent, &last, 1, allocation.dptr));
  cuGraphInstantiateWithFlags(&executable, parent, 0);
  WORKS(cuGraphLaunch(executable, nullptr));
  WORKS(cuGraphLaunch(executable, nullptr));
  HOLDS(read(result) == Four{11, 11, 10, 0} && calls == 3);
}

void user_objects() {
  CUuserObject object = nullptr;
  CUgraph graph = nullptr;
  CUgraph clone = nullptr;
  constexpr unsigned flags = CU_USER_OBJECT_NO_DESTRUCTOR_SYNC;
  cuGraphCreate(&graph, 0);
  GIVES(CUDA_ERROR_INVALID_VALUE, cuUserObjectCreate(&object, &graph, count_destruction, 0, flags));
  WORKS(cuUserObjectCreate(&object, &graph, count_destruction, 1, flags));
  WORKS(cuUserObjectRetain(object, 1));
  WORKS(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  WORKS(cuUserObjectRelease(object, 1));
  cuGraphClone(&clone, graph);
  WORKS(cuGraphReleaseUserObject(graph, object, 1));
  HOLDS(destructions == 0);
  cuGraphDestroy(clone);
  HOLDS(is_destroyed_soon());
}

/// This comes last, because on a GPU a fault spoils every context of the process.
void fault() {
  CUcontext current = nullptr;
  CUdeviceptr memory = 0;
  WORKS(launch(load_add(), 1, 0, 1));
  GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, cuCtxSynchronize());
  GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, cuMemAlloc(&memory, 4));
  WORKS(cuCtxPopCurrent(&current));
  WORKS(cuCtxPushCurrent(current));
}

}  // namespace

int main() {
  for (const auto part :
       {start_up,  devices,         contexts,    settings,     modules,        links,
        libraries, functions,       launches,    allocations,  virtual_memory, pools,
        copies,    arrays,          mipmaps,     references,   tensor_maps,    streams,
        captures,  graph_structure, graph_nodes, user_objects, fault})
    part();
  return mismatches != 0 ? 1 : 0;
}
