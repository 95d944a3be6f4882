// The Driver API as one table of entry points, served by libcuda.so.1 or by the emulator.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "ptxrt/version.hpp"
#include "support/shared_library.hpp"

namespace ptxrt::driver {

constexpr Version oldest_supported{12, 0};

/// Entry points are looked up by their exported names. A name with its _v2 never changes its
/// signature, whichever toolkit's cuda.h this is built with.
template <class... Arguments>
struct Entry {
  using Function = CUresult(Arguments...);

  Entry(const support::SharedLibrary* library, const char* name, Version first = oldest_supported)
      : function(library != nullptr ? library->find<Function>(name) : nullptr),
        symbol(name),
        since(first) {}

  explicit operator bool() const { return function != nullptr; }
  CUresult operator()(Arguments... arguments) const { return function(arguments...); }

  Function* function;  ///< Null if this driver lacks it.
  const char* symbol;
  Version since;
};

struct Table {
  /// Where the entries come from; without a library they start as null.
  const support::SharedLibrary* from = nullptr;

  /// Set in a process that was forked after the driver had started. Nothing may be called there.
  bool forked = false;

  Entry<unsigned> init{from, "cuInit"};
  Entry<int*> get_version{from, "cuDriverGetVersion"};
  Entry<CUresult, const char**> get_error_string{from, "cuGetErrorString"};
  Entry<unsigned*, char*, std::size_t*, unsigned> dump_logs{from, "cuLogsDumpToMemory", {12, 9}};

  Entry<int*> device_count{from, "cuDeviceGetCount"};
  Entry<char*, int, CUdevice> device_name{from, "cuDeviceGetName"};
  Entry<std::size_t*, CUdevice> device_memory{from, "cuDeviceTotalMem_v2"};
  Entry<int*, CUdevice_attribute, CUdevice> device_attribute{from, "cuDeviceGetAttribute"};

  Entry<CUcontext*, CUdevice> retain_primary{from, "cuDevicePrimaryCtxRetain"};
  Entry<CUdevice> release_primary{from, "cuDevicePrimaryCtxRelease_v2"};
  Entry<CUdevice, unsigned*, int*> primary_state{from, "cuDevicePrimaryCtxGetState"};
  Entry<CUdevice*> current_device{from, "cuCtxGetDevice"};
  Entry<CUcontext*> get_current{from, "cuCtxGetCurrent"};
  Entry<CUcontext> push_current{from, "cuCtxPushCurrent_v2"};
  Entry<CUcontext*> pop_current{from, "cuCtxPopCurrent_v2"};
  Entry<> synchronize{from, "cuCtxSynchronize"};

  Entry<CUmodule*, const void*, unsigned, CUjit_option*, void**> module_load{from,
                                                                             "cuModuleLoadDataEx"};
  Entry<CUmodule> module_unload{from, "cuModuleUnload"};
  Entry<CUfunction*, CUmodule, const char*> module_function{from, "cuModuleGetFunction"};
  Entry<CUdeviceptr*, std::size_t*, CUmodule, const char*> module_global{from,
                                                                         "cuModuleGetGlobal_v2"};
  Entry<unsigned*, CUmodule> module_function_count{from, "cuModuleGetFunctionCount", {12, 4}};
  Entry<CUfunction*, unsigned, CUmodule> module_functions{
      from, "cuModuleEnumerateFunctions", {12, 4}};

  Entry<const char**, CUfunction> function_name{from, "cuFuncGetName", {12, 3}};
  Entry<CUfunction, std::size_t, std::size_t*, std::size_t*> function_parameter{
      from, "cuFuncGetParamInfo", {12, 4}};
  Entry<int*, CUfunction_attribute, CUfunction> function_attribute{from, "cuFuncGetAttribute"};
  Entry<CUfunction, CUfunction_attribute, int> set_function_attribute{from, "cuFuncSetAttribute"};
  Entry<CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream,
        void**, void**>
      launch{from, "cuLaunchKernel"};
  Entry<const CUlaunchConfig*, CUfunction, void**, void**> launch_with{from, "cuLaunchKernelEx"};
  Entry<int*, CUfunction, int, std::size_t> blocks_per_sm{
      from, "cuOccupancyMaxActiveBlocksPerMultiprocessor"};
  Entry<int*, CUfunction, const CUlaunchConfig*> resident_clusters{from,
                                                                   "cuOccupancyMaxActiveClusters"};

  Entry<std::size_t*, std::size_t*> memory_info{from, "cuMemGetInfo_v2"};
  Entry<CUdeviceptr*, std::size_t> allocate{from, "cuMemAlloc_v2"};
  Entry<CUdeviceptr> free{from, "cuMemFree_v2"};
  Entry<CUdeviceptr*, std::size_t, CUstream> allocate_async{from, "cuMemAllocAsync"};
  Entry<CUdeviceptr, CUstream> free_async{from, "cuMemFreeAsync"};
  Entry<void*, CUpointer_attribute, CUdeviceptr> pointer_attribute{from, "cuPointerGetAttribute"};
  Entry<void**, std::size_t, unsigned> allocate_pinned{from, "cuMemHostAlloc"};
  Entry<void*> free_pinned{from, "cuMemFreeHost"};
  Entry<CUdeviceptr, const void*, std::size_t, CUstream> upload{from, "cuMemcpyHtoDAsync_v2"};
  Entry<void*, CUdeviceptr, std::size_t, CUstream> download{from, "cuMemcpyDtoHAsync_v2"};
  Entry<CUdeviceptr, CUdeviceptr, std::size_t, CUstream> copy{from, "cuMemcpyDtoDAsync_v2"};
  Entry<const CUDA_MEMCPY2D*, CUstream> copy_2d{from, "cuMemcpy2DAsync_v2"};
  Entry<CUdeviceptr, unsigned char, std::size_t, CUstream> set_bytes{from, "cuMemsetD8Async"};
  Entry<CUdeviceptr, unsigned, std::size_t, CUstream> set_words{from, "cuMemsetD32Async"};
  Entry<CUtensorMap*, CUtensorMapDataType, unsigned, void*, const cuuint64_t*, const cuuint64_t*,
        const unsigned*, const unsigned*, CUtensorMapInterleave, CUtensorMapSwizzle,
        CUtensorMapL2promotion, CUtensorMapFloatOOBfill>
      encode_tensor_map{from, "cuTensorMapEncodeTiled"};

  Entry<CUstream*, unsigned, int> stream_create{from, "cuStreamCreateWithPriority"};
  Entry<CUstream, int*> stream_priority{from, "cuStreamGetPriority"};
  Entry<CUstream, CUcontext*> stream_context{from, "cuStreamGetCtx"};
  Entry<CUstream> stream_destroy{from, "cuStreamDestroy_v2"};
  Entry<CUstream> stream_synchronize{from, "cuStreamSynchronize"};
  Entry<CUstream> stream_query{from, "cuStreamQuery"};
  Entry<CUstream, CUevent, unsigned> stream_wait{from, "cuStreamWaitEvent"};

  Entry<CUevent*, unsigned> event_create{from, "cuEventCreate"};
  Entry<CUevent> event_destroy{from, "cuEventDestroy_v2"};
  Entry<CUevent, CUstream> event_record{from, "cuEventRecord"};
  Entry<CUevent> event_synchronize{from, "cuEventSynchronize"};
  Entry<CUevent> event_query{from, "cuEventQuery"};
  Entry<float*, CUevent, CUevent> event_elapsed{from, "cuEventElapsedTime"};

  Entry<CUstream, CUstreamCaptureMode> begin_capture{from, "cuStreamBeginCapture_v2"};
  Entry<CUstreamCaptureMode*> exchange_capture_mode{from, "cuThreadExchangeStreamCaptureMode"};
  Entry<CUstream, CUgraph*> end_capture{from, "cuStreamEndCapture"};
  Entry<CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, std::size_t*>
      capture_info{from, "cuStreamGetCaptureInfo_v2"};
  Entry<CUgraph> graph_destroy{from, "cuGraphDestroy"};
  Entry<CUgraphExec*, CUgraph, unsigned long long> instantiate{from, "cuGraphInstantiateWithFlags"};
  Entry<CUgraphExec> instance_destroy{from, "cuGraphExecDestroy"};
  Entry<CUgraphExec, CUstream> instance_launch{from, "cuGraphLaunch"};
  Entry<CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS*> instance_set_kernel{
      from, "cuGraphExecKernelNodeSetParams_v2"};
};

/// The path of the library behind a table, for what depends on its exact build. Empty if the table
/// has none.
inline std::string library_of(const Table& table) {
  return table.from != nullptr ? table.from->path_of(table.init.symbol) : "";
}

/// While a stream is captured in global or thread-local mode, a call that allocates or releases
/// invalidates the capture, unless the calling thread's own mode is relaxed. This makes it so.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Table& table) : table_(table) { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture(RelaxedCapture&&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(RelaxedCapture&&) = delete;
  ~RelaxedCapture() { exchange(); }

 private:
  void exchange() noexcept {
    if (!table_.forked) table_.exchange_capture_mode(&mode_);
  }

  const Table& table_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// The legacy and the per-thread stream, which belong to whichever context is current.
inline bool is_implicit(CUstream stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 2; }

// Options that cuda.h names only from CUDA 12.3 and 12.4.
constexpr int jit_min_blocks_per_sm = 31;
constexpr int jit_max_threads_per_block = 32;

}  // namespace ptxrt::driver
