// Data to tune on.
#pragma once

#include <random>
#include <vector>

#include "common/size.hpp"

namespace ptxrt::ops {

/// Uniform in [-1, 1), and the same for the same count.
template <class T>
std::vector<T> random_values(Size count) {
  std::minstd_rand engine(count);
  std::uniform_real_distribution<T> draw(-1, 1);
  std::vector<T> values(count);
  for (T& value : values) value = draw(engine);
  return values;
}

}  // namespace ptxrt::ops
