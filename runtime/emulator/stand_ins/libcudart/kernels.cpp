// Launches, and what can be asked about a kernel.
#include <algorithm>
#include <array>
#include <climits>
#include <tuple>

#include "common/messages.hpp"
#include "libcudart/registry.hpp"

namespace ptxrt::cudart {
namespace {

/// What stands between `<<<` and `>>>`.
struct CallConfiguration {
  uint3 grid;
  uint3 block;
  std::size_t shared_bytes;
  CUstream stream;
};

/// A stack, since a launch's arguments may launch. It has no destructor, since a static object may
/// launch after thread-locals are gone.
constinit thread_local std::array<CallConfiguration, 16> configurations{};
constinit thread_local std::size_t configuration_count = 0;

bool device_allows(const CUlaunchConfig& config) {
  const std::array extents{config.blockDimX, config.blockDimY, config.blockDimZ,
                           config.gridDimX,  config.gridDimY,  config.gridDimZ};
  const auto limit = [](int attribute) {
    int value = 0;
    cu::device_attribute(&value, static_cast<CUdevice_attribute>(attribute), 0);
    return static_cast<unsigned>(value);
  };
  for (int attribute = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X; const unsigned extent : extents) {
    if (extent == 0 || extent > limit(attribute++)) return false;
  }
  return extents[0] * extents[1] * extents[2] <= limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

CUlaunchConfig driver_config(const cudaLaunchConfig_t& config) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  const auto& [grid, block, shared_bytes, stream, attributes, count] = config;
  return {grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          static_cast<unsigned>(std::min<std::size_t>(shared_bytes, UINT_MAX)),
          resolved(stream),
          reinterpret_cast<CUlaunchAttribute*>(attributes),
          count};
}

}  // namespace

PTXRT_VISIBLE unsigned push_configuration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                          CUstream stream) asm("__cudaPushCallConfiguration");
unsigned push_configuration(dim3 grid, dim3 block, std::size_t shared_bytes, CUstream stream) {
  if (configuration_count == configurations.size())
    stand_in::refuse_program("launches are nested more than 16 deep in each other's arguments");
  configurations.at(configuration_count++) = {grid, block, shared_bytes, stream};
  return cudaSuccess;
}

PTXRT_VISIBLE cudaError_t pop_configuration(uint3* grid, uint3* block, std::size_t* shared_bytes,
                                            CUstream* stream) asm("__cudaPopCallConfiguration");
cudaError_t pop_configuration(uint3* grid, uint3* block, std::size_t* shared_bytes,
                              CUstream* stream) {
  if (configuration_count == 0) return note_error(cudaErrorMissingConfiguration);
  const CallConfiguration& top = configurations.at(--configuration_count);
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  return cudaSuccess;
}

void body::launch_with(const cudaLaunchConfig_t* given, const void* kernel, void** arguments) {
  const CUlaunchConfig config = driver_config(deref(given));
  const CUresult result = unchecked::launch_with(&config, function_of(kernel), arguments, nullptr);
  // Version 13 passes the driver's code on.
  if (result == CUDA_ERROR_INVALID_VALUE && major_version() == 12 && !device_allows(config))
    throw Failure{cudaErrorInvalidConfiguration};
  check(result);
}

void body::launch(const void* kernel, dim3 grid, dim3 block, void** arguments,
                  std::size_t shared_bytes, CUstream stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  launch_with(&config, kernel, arguments);
}

void body::launch_cooperative(const void* kernel, dim3 grid, dim3 block, void** arguments,
                              std::size_t shared_bytes, CUstream stream) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  launch_with(&config, kernel, arguments);
}

void body::get_kernel(CUkernel* handle, const void* kernel) {
  CUlibrary library = nullptr;
  require(unchecked::kernel_library(&library, kernel_of(kernel)) == CUDA_SUCCESS,
          cudaErrorInvalidDeviceFunction);
  deref(handle) = kernel_of(kernel);
}

void body::get_function(CUfunction* function, const void* kernel) {
  CUkernel handle = nullptr;
  get_kernel(&handle, kernel);
  cu::kernel_function(function, handle);
}

void body::function_attributes(cudaFuncAttributes* result, const void* kernel) {
  const auto read = [function = function_of(kernel)](CUfunction_attribute attribute) {
    int value = 0;
    cu::function_attribute(&value, attribute, function);
    return value;
  };
  cudaFuncAttributes& to = deref(result);
  to.sharedSizeBytes = read(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  to.constSizeBytes = read(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
  to.localSizeBytes = read(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  to.maxThreadsPerBlock = read(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  // The other members are in the order of the driver's attributes.
  for (int attribute = CU_FUNC_ATTRIBUTE_NUM_REGS;
       int* member :
       {&to.numRegs, &to.ptxVersion, &to.binaryVersion, &to.cacheModeCA,
        &to.maxDynamicSharedSizeBytes, &to.preferredShmemCarveout, &to.clusterDimMustBeSet,
        &to.requiredClusterWidth, &to.requiredClusterHeight, &to.requiredClusterDepth,
        &to.nonPortableClusterSizeAllowed, &to.clusterSchedulingPolicyPreference})
    *member = read(static_cast<CUfunction_attribute>(attribute++));
}

void body::set_function_attribute(const void* kernel, CUfunction_attribute attribute, int value) {
  cu::set_function_attribute(function_of(kernel), attribute, value);
}

void body::set_function_cache_config(const void* kernel, CUfunc_cache config) {
  cu::set_function_cache_config(function_of(kernel), config);
}

void body::set_function_bank_size(const void* kernel, CUsharedconfig config) {
  cu::set_function_bank_size(function_of(kernel), config);
}

void body::function_name(const char** name, const void* kernel) {
  cu::function_name(name, function_of(kernel));
}

void body::function_parameter(const void* kernel, std::size_t index, std::size_t* offset,
                              std::size_t* bytes) {
  cu::function_parameter(function_of(kernel), index, offset, bytes);
}

void body::blocks_per_sm(int* count, const void* kernel, int threads, std::size_t shared_bytes) {
  cu::blocks_per_sm(count, function_of(kernel), threads, shared_bytes);
}

void body::blocks_per_sm_with_flags(int* count, const void* kernel, int threads,
                                    std::size_t shared_bytes, unsigned flags) {
  cu::blocks_per_sm_with_flags(count, function_of(kernel), threads, shared_bytes, flags);
}

void body::available_shared_bytes(std::size_t* bytes, const void* kernel, int blocks, int threads) {
  cu::available_shared_bytes(bytes, function_of(kernel), blocks, threads);
}

void body::max_active_clusters(int* count, const void* kernel, const cudaLaunchConfig_t* given) {
  const CUlaunchConfig config = driver_config(deref(given));
  cu::max_active_clusters(count, function_of(kernel), &config);
}

void body::max_cluster_size(int* size, const void* kernel, const cudaLaunchConfig_t* given) {
  const CUlaunchConfig config = driver_config(deref(given));
  cu::max_cluster_size(size, function_of(kernel), &config);
}

}  // namespace ptxrt::cudart
