// One call of cuModuleLoadDataEx, with its time and its complete logs.
#pragma once

#include "context/owned.hpp"
#include "ptxrt/load.hpp"

namespace ptxrt::detail {

struct JitResult {
  CUresult code = CUDA_SUCCESS;
  std::shared_ptr<Owned<CUmodule>> module{};
  double jit_ms = 0;
  std::string info_log{};
  std::string error_log{};
  bool from_cache = false;  ///< A hit in the driver's cache. Only cached_jit() sets it.
};

JitResult jit(const std::shared_ptr<ContextState>& context, const Image& image,
              const LoadOptions& options);

/// As jit(). After a hit in the driver's cache, the time and the logs are those of the first
/// compile, if `cache` has them.
JitResult cached_jit(const std::shared_ptr<ContextState>& context, const Image& image,
                     const LoadOptions& options, const Cache& cache);

}  // namespace ptxrt::detail
