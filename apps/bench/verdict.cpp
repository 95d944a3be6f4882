#include <cmath>

#include "bench.hpp"
#include "support/format.hpp"

namespace ptxrt::bench {

std::optional<std::string> wrong_result(const Row& row) {
  // Rounding gives no row an error near this, and a result of zeros has 1.
  // The name of an FP64 case starts with d.
  const double largest_error = row.name.starts_with('d') ? 1e-12 : 1e-3;
  const double limit = row.error_is_ratio ? 1 : largest_error;
  for (const auto& [side, error] :
       {std::pair("ours", row.ours_error), std::pair(row.peer.c_str(), row.peer_error)}) {
    if (error && (std::isnan(*error) || *error > limit))
      return support::format("{} is wrong: the error of {} is {:.1e}", row.name, side, *error);
  }
  const auto share = row.figures.find("bound_share");
  if (share != row.figures.end() && share->second > 1) {
    return support::format("{} is wrong: an element's error is {:.3g} times its bound", row.name,
                           share->second);
  }
  return std::nullopt;
}

}  // namespace ptxrt::bench
