// One row of the GEMM suites: a product beside the faster of cuBLAS's two ways to compute it.
#pragma once

#include "bench.hpp"
#include "device_matrices.hpp"

namespace ptxrt::bench {

/// The patterns of A and B, and the row's label for them.
struct GemmData {
  std::string_view name = "signed";
  Pattern a = Pattern::uniform;
  Pattern b = Pattern::uniform;
};

enum class GemmTiming {
  idle,       ///< One call on an idle stream.
  cold,       ///< One call after L2 was overwritten.
  sustained,  ///< Calls back to back, for long enough to meet the power limit.
};

struct GemmCase {
  MatmulShape shape;
  GemmData data{};
  MatmulKernel kernel = MatmulKernel::automatic;
  std::size_t batch = 1;
  GemmTiming timing = GemmTiming::idle;
  bool names_transposes = false;
};

template <Real T>
void run_gemm_cases(const std::vector<GemmCase>& cases, const Report& report);

}  // namespace ptxrt::bench
