// The choice of a kernel for each shape, which a KernelFamily makes.
#pragma once

#include <map>

#include "plan.hpp"
#include "support/fork.hpp"

namespace ptxrt::gemm {

/// A plan whose kernels are loaded.
struct Prepared {
  Selection selection;
  MatmulKernel kernel;
  std::string name;
  Size workspace_bytes;
  Enqueue enqueue;
};

/// For one context, type and set of options. Any thread may use it.
class Planner {
 public:
  Planner(const Context& context, Size real_bytes, const MatmulOptions& options);

  /// Asking again allocates nothing.
  std::shared_ptr<const Prepared> prepare(const Extent& extent);

  TuneReport tune(const MatmulShape& shape, TuneOptions options);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] Size real_bytes() const { return real_bytes_; }
  [[nodiscard]] const MatmulOptions& options() const { return options_; }
  [[nodiscard]] const KernelFamily& family() const { return family_; }

 private:
  [[nodiscard]] FamilyDefinition definition();
  [[nodiscard]] Plan plan(const Variant& variant, const Dim3& problem) const;
  [[nodiscard]] double estimate_us(const Variant& variant, const Dim3& problem) const;
  double least_estimate_us(const Dim3& problem);
  [[nodiscard]] Prepared load(const Selection& selection, const Dim3& problem) const;

  Context context_;
  Size real_bytes_;
  MatmulOptions options_;
  std::vector<Variant> allowed_;
  KernelFamily family_;

  support::Mutex mutex_;
  std::map<Extent, std::shared_ptr<const Prepared>> prepared_;
  std::optional<std::pair<Dim3, double>> least_;  ///< For the problem that was last asked about.
};

}  // namespace ptxrt::gemm
