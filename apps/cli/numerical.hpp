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

/// --tuning and --tune.
class TuningFlags {
 public:
  void declare(Options& options);

  [[nodiscard]] bool is_asked() const { return tune_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool any() const { return tune_ || !path_.empty(); }

  /// Those of the file, which need not exist if it is about to be written.
  [[nodiscard]] TuningResults results() const;

  /// Shows a tuning, and adds its winner to the file if one was named.
  void keep(const TuneReport& report, Output& output) const;

 private:
  std::string path_;
  bool tune_ = false;
};

/// Prints the kernel and its JIT report, and sets `kernel`, `selected_by` and `jit`.
void show_kernel(const std::string& name, const Selection& selection, Output& output);

/// Null for an empty path.
std::unique_ptr<matrix::MatrixWriter> writer_for(const std::string& path);

}  // namespace ptxrt::cli
