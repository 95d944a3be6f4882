// One way of computing a product of a given shape.
#pragma once

#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::detail {

struct MatmulProblem {
  MatmulShape shape;
  bool is_double;
};

/// The matrices, untyped: a plan knows its type from its problem.
struct MatmulOperands {
  View<const std::byte> a;
  View<const std::byte> b;
  View<std::byte> c;
};

class MatmulPlan {
 public:
  MatmulPlan(MatmulKernel kernel, std::string name, Module module)
      : kernel_(kernel), name_(std::move(name)), module_(std::move(module)) {}
  MatmulPlan(const MatmulPlan&) = delete;
  MatmulPlan(MatmulPlan&&) = delete;
  MatmulPlan& operator=(const MatmulPlan&) = delete;
  MatmulPlan& operator=(MatmulPlan&&) = delete;
  virtual ~MatmulPlan() = default;

  /// C is never empty here.
  virtual void enqueue(const MatmulOperands& operands, const Stream& stream) const = 0;
  [[nodiscard]] virtual std::size_t workspace_bytes() const { return 0; }

  [[nodiscard]] MatmulKernel kernel() const { return kernel_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Module& module() const { return module_; }

 private:
  MatmulKernel kernel_;
  std::string name_;
  Module module_;
};

/// `naive`, `tiled` or `fma`, as the options say.
std::unique_ptr<MatmulPlan> plan_one_kernel(const Context& context, const MatmulProblem& problem,
                                            const MatmulOptions& options);

std::unique_ptr<MatmulPlan> plan_split(const Context& context, const MatmulShape& shape,
                                       const LoadOptions& jit);

/// Whether `split` beats `fma` at this shape, in time and in accuracy.
bool split_pays(const MatmulShape& shape);

}  // namespace ptxrt::detail
