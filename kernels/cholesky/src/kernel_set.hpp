// The lapack_kernel() entries of manifest.cmake, each loaded on its first use.
#pragma once

#include <array>
#include <optional>

#include "plan.hpp"

namespace ptxrt::ops::potrf {

/// The kernels for one context and type. The caller keeps threads apart.
class KernelSet {
 public:
  struct Small {
    Size side;
    Function factor;
    Function substitute;

    /// The launch that gives a group of lanes to each job.
    [[nodiscard]] LaunchConfig config(Size jobs, const Stream& stream) const {
      return {
          .grid = ceil_div(jobs * side, small_threads), .block = small_threads, .stream = stream};
    }
  };
  struct Tiles {
    Function factor;
    Function substitute;
    Function substitute_slab;
  };
  struct FewColumns {
    Function one;
    Function few;
  };
  struct Elementwise {
    Function band;
    Function outcome;
    Function row_squares;
  };
  struct Refine {
    Function narrow;
    Function products;
    Function residual;
    FewColumns sweep;
    Function finish;
  };

  KernelSet(const Context& context, DataType type, const LoadOptions& jit);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const DeviceModel& device() const { return device_; }
  [[nodiscard]] DataType type() const { return type_; }

  /// The narrowest that take matrices of this order.
  const Small& small(Size order);
  const Tiles& tiles();
  const FewColumns& few_columns();
  const Elementwise& elementwise();
  const Refine& refine();

  /// The launch of Tiles::factor or Tiles::substitute, for a number of tiles.
  [[nodiscard]] LaunchConfig tiles_config(Size count, const Stream& stream) const;

 private:
  [[nodiscard]] Module load(std::string_view kernel, Size side = 0) const;

  Context context_;
  DeviceModel device_;
  DataType type_;
  Math math_;  ///< That of tiles().
  LoadOptions jit_;

  std::array<std::optional<Small>, 3> small_;
  std::optional<Tiles> tiles_;
  std::optional<FewColumns> few_columns_;
  std::optional<Elementwise> elementwise_;
  std::optional<Refine> refine_;
};

}  // namespace ptxrt::ops::potrf
