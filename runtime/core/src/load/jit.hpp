// One load by the driver, with its time and its complete logs.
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
  bool from_cache = false;  ///< The driver's; only cached_jit() tells.
};

JitResult jit(const std::shared_ptr<ContextState>& context, const Image& image,
              const LoadOptions& options);

/// The same; where the driver's cache answers, with the time and the logs of the first compile.
JitResult cached_jit(const std::shared_ptr<ContextState>& context, const Image& image,
                     const LoadOptions& options, const Cache& cache);

}  // namespace ptxrt::detail
