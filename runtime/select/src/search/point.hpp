// The coordinates of a search space.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace ptxrt::detail {

/// A parameter and its values. nullopt stands for the prebuilt variants that lack the parameter.
struct Axis {
  std::string name;
  std::vector<std::optional<std::string>> values{};
};

/// A variant as the index of its value on each axis. In a partial point, some are `unset`.
using Point = std::vector<std::uint32_t>;
constexpr std::uint32_t unset = std::numeric_limits<std::uint32_t>::max();

/// Random numbers that are the same with every C++ library, as the standard distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t below(std::uint64_t count) { return engine_() % count; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ptxrt::detail
