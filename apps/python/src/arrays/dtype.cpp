#include "arrays/dtype.hpp"

#include <algorithm>

#include "support/strings.hpp"

namespace ptxrt::python {
namespace {

using TypeCode = nb::dlpack::dtype_code;

constexpr Dtype make_dtype(TypeCode code, std::size_t bits) {
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(bits), 1};
}

TypeCode code_of(Dtype dtype) { return static_cast<TypeCode>(dtype.code); }

bool is_integer(Dtype dtype) {
  return code_of(dtype) == TypeCode::Int || code_of(dtype) == TypeCode::UInt ||
         code_of(dtype) == TypeCode::Bool;
}

}  // namespace

std::string name_of(Dtype dtype) {
  if (dtype == opaque) return "structured";
  switch (code_of(dtype)) {
    case TypeCode::Bool:
      return "bool";
    case TypeCode::Int:
      return format("int{}", dtype.bits);
    case TypeCode::UInt:
      return format("uint{}", dtype.bits);
    case TypeCode::Bfloat:
      return format("bfloat{}", dtype.bits);
    case TypeCode::Complex:
      return format("complex{}", dtype.bits);
    default:
      return format("float{}", dtype.bits);
  }
}

Dtype dtype_from_numpy(nb::handle dtype) {
  constexpr std::array<std::pair<char, TypeCode>, 5> codes{{{'b', TypeCode::Bool},
                                                            {'i', TypeCode::Int},
                                                            {'u', TypeCode::UInt},
                                                            {'f', TypeCode::Float},
                                                            {'c', TypeCode::Complex}}};
  if (!nb::cast<bool>(dtype.attr("isnative")) || nb::cast<bool>(dtype.attr("hasobject"))) {
    throw Error(ErrorKind::usage,
                format("a device cannot use elements of dtype {}", nb::str(dtype).c_str()));
  }
  const auto kind = nb::cast<char>(dtype.attr("kind"));
  const auto bytes = nb::cast<std::size_t>(dtype.attr("itemsize"));
  const auto* found = std::ranges::find(codes, kind, &std::pair<char, TypeCode>::first);
  return found != codes.end() && bytes <= 16 ? make_dtype(found->second, 8 * bytes) : opaque;
}

Dtype pointee_of(std::string_view cxx_type) {
  using Named = std::pair<std::string_view, Dtype>;
  constexpr std::array<Named, 11> scalars{{{"float", make_dtype(TypeCode::Float, 32)},
                                           {"double", make_dtype(TypeCode::Float, 64)},
                                           {"__half", make_dtype(TypeCode::Float, 16)},
                                           {"__nv_bfloat16", make_dtype(TypeCode::Bfloat, 16)},
                                           {"bool", make_dtype(TypeCode::Bool, 8)},
                                           {"char", make_dtype(TypeCode::Int, 8)},
                                           {"short", make_dtype(TypeCode::Int, 16)},
                                           {"int", make_dtype(TypeCode::Int, 32)},
                                           {"long", make_dtype(TypeCode::Int, 64)},
                                           {"long long", make_dtype(TypeCode::Int, 64)},
                                           {"longlong", make_dtype(TypeCode::Int, 64)}}};
  if (std::ranges::count(cxx_type, '*') != 1) return opaque;
  std::string_view name = cxx_type.substr(
      0, std::min({cxx_type.find(" const"), cxx_type.find(" volatile"), cxx_type.find('*')}));
  if (name == "char") return opaque;
  const bool is_vector = name.ends_with('2') || name.ends_with('3') || name.ends_with('4');
  if (is_vector) name.remove_suffix(1);
  const bool is_unsigned = support::consume(name, is_vector ? "u" : "unsigned ");
  support::consume(name, "signed ");
  const auto* found = std::ranges::find(scalars, name, &Named::first);
  if (found == scalars.end()) return opaque;
  return is_unsigned ? make_dtype(TypeCode::UInt, found->second.bits) : found->second;
}

bool suits(Dtype given, Dtype wanted) {
  if (given == wanted || wanted == opaque) return true;
  if (code_of(given) == TypeCode::Complex)
    return wanted == make_dtype(TypeCode::Float, given.bits / 2U);
  return is_integer(given) && is_integer(wanted) && given.bits == wanted.bits;
}

}  // namespace ptxrt::python
