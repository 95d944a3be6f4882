// How a whole-kernel case is described. The cases themselves are listed in cases.cpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/common.hpp"
#include "ptxrt/function.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt::test::whole {

/// How an array is generated, compared and printed. A kernel may read its bytes as anything.
enum class Type { u32, f32, f64 };

/// A result may be off by `absolute + relative * |expected|`.
struct Bound {
  double relative = 0;
  double absolute = 0;
};

/// A device buffer, filled with seeded random values from [low, high); so by default with zeros.
struct Array {
  Type type = Type::u32;
  std::size_t count = 0;
  double low = 0;
  double high = 0;
  std::string name{};            ///< Only outputs are named, and only they are compared.
  std::optional<Bound> bound{};  ///< Without a bound, every bit must match.
};

/// The kernel takes `values`, and then every array of its case.
struct Launch {
  Dim3 grid{};
  Dim3 block{};
  ArgumentList values{};
  std::string kernel{};  ///< By default the case's name.
  std::size_t shared_bytes = 0;
  Dim3 cluster{};
  bool cooperative = false;
};

struct Case {
  std::string file{};  ///< In sources/.
  std::vector<Array> arrays{};
  std::vector<Launch> launches{};
  bool heavy_headers = false;  ///< Too slow to compile a second time, with -G.
  Version oldest_toolkit{};    ///< The oldest CUDA whose NVRTC can compile the case.
  bool needs_hopper = false;

  [[nodiscard]] std::string name() const { return std::filesystem::path(file).stem(); }
  [[nodiscard]] bool is_cuda() const { return file.ends_with(".cu"); }
};

/// An array after the last launch, with the bits of each element.
struct Output {
  Array array{};
  std::vector<std::uint64_t> elements{};
};

std::vector<Case> all_cases();

inline std::filesystem::path suite_dir() { return source_dir() / "tests/differential/kernels"; }

}  // namespace ptxrt::test::whole
