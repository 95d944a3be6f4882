// What the matmul and cholesky commands have in common.
#pragma once

#include "command.hpp"
#include "matrix/files.hpp"
#include "ptxrt/family.hpp"

namespace ptxrt::cli {

/// The choices of --kernel.
template <class Kernel, std::size_t Count>
std::vector<std::string> names_of(const std::array<Kernel, Count>& kernels) {
  std::vector<std::string> names;
  names.reserve(Count);
  for (const Kernel kernel : kernels) names.emplace_back(to_string(kernel));
  return names;
}

template <class Kernel, std::size_t Count>
std::optional<Kernel> named(const std::array<Kernel, Count>& kernels, std::string_view name) {
  for (const Kernel kernel : kernels) {
    if (to_string(kernel) == name) return kernel;
  }
  return std::nullopt;
}

/// The options --tuning and --tune.
class TuningFlags {
 public:
  void declare(Options& options);

  [[nodiscard]] bool is_asked() const { return tune_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool any() const { return tune_ || !path_.empty(); }

  /// The results in the --tuning file. With --tune, the file need not exist yet.
  [[nodiscard]] TuningResults results() const;

  /// Shows a tuning's report, and adds its winner to the --tuning file if there is one.
  void keep(const TuneReport& report, Output& output) const;

 private:
  std::string path_;
  bool tune_ = false;
};

/// Prints the kernel and its JIT report, and sets the JSON keys `kernel`, `selected_by` and `jit`.
void show_kernel(const std::string& name, const Selection& selection, Output& output);

/// A writer for `path`; null if the path is empty.
std::unique_ptr<matrix::MatrixWriter> writer_for(const std::string& path,
                                                 std::optional<std::size_t> batch = {});

}  // namespace ptxrt::cli
