// Products of any shape, for Blas and for the operations that are built on GEMM.
#pragma once

#include <map>
#include <tuple>

#include "common/data_type.hpp"
#include "common/workspace.hpp"
#include "gemm/batch_class.hpp"
#include "gemm/params.hpp"
#include "gemm/tile_schedule.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::ops::gemm {

class Planner;

/// A batch of products whose arguments the caller has checked. Each of A, B and C may be strided or
/// behind pointers, as `batch` says.
struct CheckedProduct {
  DataType type;
  MatmulShape shape;
  Batch batch;
  Part part;  ///< A triangle needs a Hopper GPU.
  View<const std::byte> a;
  View<const std::byte> b;
  View<std::byte> c;
};

/// The planners of one context and set of options, and their workspace. Any thread may use it.
class Products {
 public:
  Products(const Context& context, const MatmulOptions& options)
      : context_(context), options_(options), workspace_(context, options.allocate_workspace) {}

  /// A planner is made on first use, because the options may suit only one type.
  std::shared_ptr<Planner> planner(DataType type, const MatmulBatch& batch = {},
                                   Part part = Part::whole);

  void queue_checked(const CheckedProduct& product, const MatmulCall& call);

  /// The results in the options, plus those that the planners have measured since.
  TuningResults tuning();

 protected:
  Workspace& workspace() { return workspace_; }

 private:
  Context context_;
  MatmulOptions options_;
  support::Mutex mutex_;
  std::map<std::tuple<DataType, BatchClass, Part>, std::shared_ptr<Planner>> planners_;
  Workspace workspace_;
};

}  // namespace ptxrt::ops::gemm
