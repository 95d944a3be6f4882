#include <cudaProfilerTypedefs.h>

#include "common/exports.hpp"

#define PTXRT_ENTRY_POINTS "libcuda/entry_points.inc"
#include "driver/signature_check.inc"
