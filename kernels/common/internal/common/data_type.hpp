// The element types that operations compute in. NVRTC reads this file too, so it includes nothing.
#pragma once

namespace ptxrt::ops {

enum class DataType { f32, f64 };

struct DataTypeInfo {
  int bytes;
  const char* name;       ///< In messages and in tuning files.
  const char* cuda_name;  ///< In CUDA C++, where kernels get it as the macro REAL.
};

constexpr DataTypeInfo info_of(DataType type) {
  switch (type) {
    case DataType::f32:
      return {4, "f32", "float"};
    case DataType::f64:
      return {8, "f64", "double"};
  }
  __builtin_unreachable();
}

constexpr int size_of(DataType type) { return info_of(type).bytes; }
constexpr const char* name_of(DataType type) { return info_of(type).name; }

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
  switch (type) {
    case DataType::f32:
      return function.template operator()<float>();
    case DataType::f64:
      return function.template operator()<double>();
  }
  __builtin_unreachable();
}

}  // namespace ptxrt::ops
