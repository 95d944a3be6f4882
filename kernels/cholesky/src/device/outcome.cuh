// A factorisation's failed pivot and log-determinant, from the diagonal of its factor.
#pragma once

namespace ptxrt::ops::potrf {

struct Outcome {
  static constexpr unsigned none = ~0U;

  unsigned failed_pivot = none;  ///< The first one, counted from 1.
  double log_sum = 0;            ///< Of the roots.

  __device__ void add_root(unsigned index, double root, bool needs_log) {
    if (!(root > 0 && isfinite(root))) failed_pivot = min(failed_pivot, index + 1);
    if (needs_log) log_sum += log(root);
  }

  __device__ void add(const Outcome& other) {
    failed_pivot = min(failed_pivot, other.failed_pivot);
    log_sum += other.log_sum;
  }

  /// Gives every lane the total of its group of `Lanes` lanes.
  template <int Lanes>
  __device__ void reduce() {
#pragma unroll
    for (int step = Lanes / 2; step != 0; step /= 2)
      add({__shfl_xor_sync(~0U, failed_pivot, step), __shfl_xor_sync(~0U, log_sum, step)});
  }

  /// Either array may be null.
  __device__ void store(int* failed_pivots, double* log_determinants, size_t matrix) const {
    const bool has_failed = failed_pivot != none;
    if (failed_pivots != nullptr) failed_pivots[matrix] = has_failed ? failed_pivot : 0;
    if (log_determinants != nullptr) log_determinants[matrix] = has_failed ? nan("") : 2 * log_sum;
  }
};

}  // namespace ptxrt::ops::potrf
