#if __has_include(<cudaProfiler.h>)
#include <cudaProfilerTypedefs.h>
#else
// NVIDIA's wheels of the runtime lack the profiler's header.
#include <cuda.h>
using PFN_cuProfilerStart_v4000 = CUresult (*)();  // NOLINT(readability-identifier-naming)
using PFN_cuProfilerStop_v4000 = CUresult (*)();   // NOLINT(readability-identifier-naming)
#endif

#include "common/exports.hpp"

#define PTXRT_ENTRY_POINTS "libcuda/entry_points.inc"
#include "driver/signature_check.inc"
