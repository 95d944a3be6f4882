#pragma once

#include <map>

#include "ptxrt/variant.hpp"

namespace ptxrt::detail {

/// Finds the variants that run the same code in the same way, and whose ranking is only noise.
class Twins {
 public:
  void add(const Variant& variant, std::string fingerprint) {
    fingerprints_[variant.values()] = std::move(fingerprint);
  }

  /// A sentence for each parameter that never made a difference, or else for a twin of the winner.
  [[nodiscard]] std::vector<std::string> doubts(const Variant& winner) const;

 private:
  [[nodiscard]] bool is_idle(const std::string& parameter) const;

  std::map<Variant::Values, std::string> fingerprints_;
};

}  // namespace ptxrt::detail
