#pragma once

#include <concepts>

namespace ptxrt {

/// The types that the kernels compute in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

}  // namespace ptxrt
