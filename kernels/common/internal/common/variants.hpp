// The embedded variants of an operation's kernels. Each row of an operation's `kernel_table`, which
// is generated from its manifest, has at least a `name` and a `bundle()`.
#pragma once

#include <algorithm>

#include "common/data_type.hpp"
#include "ptxrt/bundle.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt::ops {

/// The images of all the kernels in a table, as one bundle.
class MergedBundle {
 public:
  template <class Table>
  MergedBundle(std::string_view name, const Table& kernels) : name_(name) {
    for (const auto& kernel : kernels) add(kernel.bundle());
  }

  /// It refers to this object's entries.
  [[nodiscard]] Bundle bundle() const { return {name_, entries_, code_digest_}; }

 private:
  void add(const Bundle& kernel);

  std::string_view name_;
  std::vector<Bundle::Entry> entries_;

  /// Of the kernels' sources, so it does not depend on which images the build has compiled.
  std::string code_digest_;
};

/// The row of a table that the variant's KERNEL names.
template <class Table>
const auto& find_kernel(const Table& kernels, const Variant& variant) {
  return *std::ranges::find(kernels, variant.text("KERNEL"), &Table::value_type::name);
}

/// The parameter that every variant for `type` has, such as REAL=float.
inline Variant type_parameter(DataType type) { return {{"REAL", info_of(type).cuda_name}}; }

/// Throws an Error of kind unsupported if the device is too old for all of a variant's PTX.
void require_code(const Bundle& bundle, std::string_view variant, const Device& device);

/// The variants that have the `wanted` values. If none has, a NameError lists the variants.
std::vector<Variant> variants_with(std::string_view call, std::vector<Variant> variants,
                                   const Variant& wanted);

}  // namespace ptxrt::ops
