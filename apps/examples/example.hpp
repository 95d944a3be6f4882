// The code that the examples share: option parsing, timing and verification.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "matrix/matrix.hpp"
#include "ptxrt/context.hpp"

namespace example {

using ptxrt::matrix::Matrix;

/// The default of a numeric option. The emulator would take hours over a GPU's sizes.
struct Default {
  std::size_t gpu;
  std::size_t emulator;
};

class Arguments {
 public:
  /// `usage` declares the options, as in "[--size N] [--ptx FILE] [--records]". N is a whole number
  /// from 1. Throws an Error for anything else.
  Arguments(std::span<char*> words, std::string_view usage);

  /// The device that --device or PTXRT_DEVICE names; else GPU 0; else the emulator, with a note on
  /// stderr.
  [[nodiscard]] const ptxrt::Device& device() const { return device_; }

  [[nodiscard]] bool has(const std::string& option) const { return values_.contains(option); }
  [[nodiscard]] std::optional<std::string> text(const std::string& option) const;
  [[nodiscard]] std::size_t number(const std::string& option, Default otherwise) const;

 private:
  std::map<std::string, std::string> values_;
  ptxrt::Device device_;
};

/// An example's body. It returns whether all its results were correct.
using Program = bool (*)(const ptxrt::Context& gpu, const Arguments& arguments);

/// Runs an example, and returns the exit status: 0 if its results are correct, 1 if not, and 2 if
/// it could not finish.
int run(Program program, std::span<char*> command_line, std::string_view usage);

/// The wall time of `work`.
double wall_ms(const std::function<void()>& work);

/// The best of three times, since the first run includes the warm-up. Slow work runs once.
double best_ms(const std::function<double()>& timed);

/// Whether `c` is A B within rounding, by OpenBLAS. If not, it prints the first wrong element.
template <class T>
bool is_product(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c);

}  // namespace example
