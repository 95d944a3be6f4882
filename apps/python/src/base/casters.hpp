// nanobind, and the conversions of ptxrt's small values to and from Python's own types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "ptxrt/ptxrt.hpp"
#include "support/format.hpp"

namespace ptxrt::python {

namespace nb = nanobind;
using namespace nb::literals;
using support::format;

/// The name of the value's Python type, such as "float" or "torch.Tensor".
std::string type_text(nb::handle value);

/// An attribute of one of the package's Python modules, such as "errors".
nb::object from_package(const char* module, const char* name);

/// Each returns false if the value has the wrong type. Bad text throws an Error of kind usage.
bool convert(nb::handle value, Dim3& extent);
bool convert(nb::handle value, Arch& arch);
bool convert(nb::handle value, Version& version);
bool convert(nb::handle value, Variant& variant);

nb::object to_python(const Dim3& extent);
nb::object to_python(Arch arch);
nb::object to_python(Version version);
nb::object to_python(const Variant& variant);

/// A tunable parameter's or a macro's value as it is written in source code.
std::optional<std::string> setting_text(nb::handle value);

}  // namespace ptxrt::python

#define PTXRT_CASTER(Type, taken, given)                                          \
  template <>                                                                     \
  struct nanobind::detail::type_caster<ptxrt::Type> {                             \
    NB_TYPE_CASTER(ptxrt::Type, io_name(taken, given))                            \
    bool from_python(handle source, std::uint32_t, cleanup_list*) noexcept {      \
      try {                                                                       \
        return ptxrt::python::convert(source, value);                             \
      } catch (const std::exception&) {                                           \
        return false;                                                             \
      }                                                                           \
    }                                                                             \
    static handle from_cpp(const ptxrt::Type& source, rv_policy, cleanup_list*) { \
      return ptxrt::python::to_python(source).release();                          \
    }                                                                             \
  }

PTXRT_CASTER(Dim3, "int | collections.abc.Sequence[int]", "tuple[int, int, int]");
PTXRT_CASTER(Arch, "str | int", "str");
PTXRT_CASTER(Version, "str | tuple[int, int]", "tuple[int, int]");
PTXRT_CASTER(Variant, "collections.abc.Mapping[str, int | float | str]", "dict[str, typing.Any]");
#undef PTXRT_CASTER
