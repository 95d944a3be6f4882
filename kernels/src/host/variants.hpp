// What the families of matmul and Cholesky share.
#pragma once

#include <random>

#include "ptxrt/family.hpp"

namespace ptxrt::dense {

/// "f32" or "f64".
std::string_view type_name(std::size_t real_bytes);

/// REAL=float or REAL=double.
Variant of_type(std::size_t real_bytes);

/// The entries of all the bundles in one. It is never destroyed, since a static object's destructor
/// may still compute.
const Bundle& merged(std::string_view name, std::initializer_list<Bundle> bundles);

/// Whether the bundle has code of this variant that the device can run.
bool has_code(const Bundle& bundle, std::string_view variant, const Device& device);

/// Throws an Error of kind unsupported: `what` has no code for a GPU as old as this.
[[noreturn]] void refuse_old_gpu(std::string_view what, const Device& device);

/// Those that have the `wanted` values. If none has, a NameError lists them.
std::vector<Variant> narrowed(std::string_view call, std::vector<Variant> variants,
                              const Variant& wanted);

/// In [-1, 1), to tune on.
template <class T>
std::vector<T> random_values(std::size_t count) {
  std::minstd_rand engine(count);
  std::uniform_real_distribution<T> draw(-1, 1);
  std::vector<T> values(count);
  for (T& value : values) value = draw(engine);
  return values;
}

}  // namespace ptxrt::dense
