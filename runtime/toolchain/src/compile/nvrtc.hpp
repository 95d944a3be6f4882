// NVRTC, opened on first use.
#pragma once

#include "compile/job.hpp"

namespace ptxrt::detail {

CompilerOutput run_nvrtc(const CompileJob& job);

}  // namespace ptxrt::detail
