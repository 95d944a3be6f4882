// What changed between two builds' kernels. A kernel is the JSON object that inspect gives it, so a
// saved baseline and a fresh inspection are compared alike.
#pragma once

#include "json.hpp"

namespace ptxrt::cli {

struct KernelChange {
  Json before{};                       ///< Null for a kernel that was added.
  Json after{};                        ///< Null for a kernel that was removed.
  std::string_view change = "none";    ///< "added", "removed", "signature", "resources" or "none".
  std::vector<std::string> details{};  ///< Such as "registers 32 -> 40".
  bool is_regression = false;
};

/// Throws a Json::exception if a saved kernel lacks something that compare_kernels() reads.
void require_keys(const Json& kernel);

/// Pairs the kernels and compares each pair. Occupancy is compared at `threads_per_block`, or else
/// at every block size.
std::vector<KernelChange> compare_kernels(const Json& before, const Json& after,
                                          std::optional<std::size_t> threads_per_block);

}  // namespace ptxrt::cli
