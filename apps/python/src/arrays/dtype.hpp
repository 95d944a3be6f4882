// Element types, as DLPack, NumPy and C++ name them.
#pragma once

#include "arrays/dlpack.hpp"
#include "base/casters.hpp"

namespace ptxrt::python {

using Dtype = nb::dlpack::dtype;

/// The type of a NumPy struct, and of whatever else DLPack has no code for.
inline constexpr Dtype opaque{.code = 3, .bits = 8, .lanes = 1};

inline std::size_t size_of(Dtype dtype) { return (dtype.bits * dtype.lanes + 7U) / 8U; }

/// NumPy's name, such as "float32".
std::string name_of(Dtype dtype);

/// The type that a numpy.dtype stands for.
Dtype dtype_from_numpy(nb::handle dtype);

/// The element type of a C++ pointer type such as "float4 const*". It is `opaque` for a struct,
/// void or char, which an array of any type may be passed for.
Dtype pointee_of(std::string_view cxx_type);

/// Whether an array of `given` may be passed for a pointer to `wanted`. As in C++, an integer's
/// sign is not compared.
bool suits(Dtype given, Dtype wanted);

/// Calls `use` with a float or a double. Throws an Error that names `function` for another type.
template <class Use>
auto with_real(Dtype dtype, std::string_view function, Use use) {
  if (dtype == nb::dtype<float>()) return use(float{});
  if (dtype == nb::dtype<double>()) return use(double{});
  throw Error(ErrorKind::usage,
              format("{} takes float32 or float64, but not {}", function, name_of(dtype)));
}

}  // namespace ptxrt::python
