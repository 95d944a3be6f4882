// The element types that operations compute in. NVRTC reads this file too, so it includes nothing.
#pragma once

namespace ptxrt::ops {

enum class DataType { f32, f64 };

/// An element's size in bytes.
constexpr int size_of(DataType type) { return type == DataType::f32 ? 4 : 8; }

/// The type's name in messages and in tuning files.
constexpr const char* name_of(DataType type) { return type == DataType::f32 ? "f32" : "f64"; }

/// The type's name in CUDA C++, which kernels get as the macro REAL.
constexpr const char* cuda_name_of(DataType type) {
  return type == DataType::f32 ? "float" : "double";
}

/// The DataType of a C++ type. Any type without one is a compile error.
template <class T>
inline constexpr DataType data_type_of = T::has_no_data_type;
template <>
inline constexpr DataType data_type_of<float> = DataType::f32;
template <>
inline constexpr DataType data_type_of<double> = DataType::f64;

/// Turns a DataType into a template argument: returns `function.operator()<T>()`.
template <class Function>
decltype(auto) dispatch(DataType type, Function function) {
  if (type == DataType::f32) return function.template operator()<float>();
  return function.template operator()<double>();
}

}  // namespace ptxrt::ops
