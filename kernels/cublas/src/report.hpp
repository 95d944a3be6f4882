// Tells the user what became of the calls: each one in the log, and all in a summary at exit.
#pragma once

#include "gemm.hpp"
#include "outcome.hpp"

namespace ptxrt::cublas {

/// Logs and counts a call, as far as the settings ask for it.
void record(const char* symbol, const Gemm& gemm, Outcome outcome) noexcept;

}  // namespace ptxrt::cublas
