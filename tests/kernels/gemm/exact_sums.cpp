#include "exact_sums.hpp"

#include <algorithm>
#include <cmath>

namespace ptxrt::test {

ExactErrors exact_errors(const matrix::Matrix<double>& a, const matrix::Matrix<double>& b,
                         const matrix::Matrix<double>& c) {
  long double error_squares = 0;
  long double squares = 0;
  double share = 0;
  for (std::size_t at = 0; at < c.values.size(); ++at) {
    double sum = 0;
    double lost = 0;
    double magnitude = 0;
    for (std::size_t k = 0; k < a.columns; ++k) {
      const double x = a(at / c.columns, k);
      const double y = b(k, at % c.columns);
      const double term = x * y;
      const double next = sum + term;
      const double added = next - sum;
      lost += (sum - (next - added)) + (term - added) + std::fma(x, y, -term);
      sum = next;
      magnitude += std::abs(term);
    }
    const double found = c.values[at];
    if (!std::isfinite(sum) || !std::isfinite(found)) {
      if (found != sum && !(std::isnan(found) && std::isnan(sum))) share = INFINITY;
      continue;
    }
    const long double error = std::abs(found - sum - lost);
    error_squares += error * error;
    squares += static_cast<long double>(sum) * sum;
    const long double bound = (a.columns + 16) * (0x1p-53L * magnitude + 0x1p-1074L);
    share = std::max(share, static_cast<double>(error / bound));
  }
  return {static_cast<double>(std::sqrt(error_squares / squares)), share};
}

}  // namespace ptxrt::test
