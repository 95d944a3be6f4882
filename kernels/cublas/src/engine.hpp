// Runs calls on ptxrt's kernels, in the program's own contexts and streams.
#pragma once

#include "gemm.hpp"
#include "outcome.hpp"

namespace ptxrt::cublas {

/// Queues a regular call in the calling thread's context, if the settings and the model favour
/// that. After an exception, the real library can still run the call.
Outcome run_in_current_context(const Gemm& gemm);

}  // namespace ptxrt::cublas
