#include "numerical.hpp"

#include <ostream>

#include "json.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {

void TuningFlags::declare(Options& options) {
  options.add({"--tuning", "JSON", "Tuning results to choose the kernel by"}, path_);
  options.flag("--tune", "Measure the kernels first, and add the winner to the --tuning file",
               tune_);
}

TuningResults TuningFlags::results() const {
  if (path_.empty()) return {};
  return tune_ ? results_to_add_to(path_) : TuningResults::read(path_);
}

void TuningFlags::keep(const TuneReport& report, Output& output) const {
  show(report, output);
  add_winner(report, path_);
}

void show_kernel(const std::string& name, const Selection& selection, Output& output) {
  const LoadReport& report = selection.module().report();
  output.json["kernel"] = name;
  output.json["selected_by"] = to_string(selection.selected_by());
  output.json["jit"] = to_json(report);
  output.text << "kernel: " << name << '\n' << report << std::endl;
}

std::unique_ptr<matrix::MatrixWriter> writer_for(const std::string& path,
                                                 std::optional<std::size_t> batch) {
  return path.empty() ? nullptr : std::make_unique<matrix::MatrixWriter>(path, batch);
}

}  // namespace ptxrt::cli
