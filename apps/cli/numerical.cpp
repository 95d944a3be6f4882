#include "numerical.hpp"

#include <ostream>

#include "json.hpp"
#include "support/format.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {

void TuningFlags::declare(Options& options) {
  options.add({"--tuning", "JSON", "Tuning results to choose the kernel by"}, path_);
  options.flag("--tune", "Measure the kernels first, and add the winner to that file", tune_);
}

TuningResults TuningFlags::results() const {
  if (path_.empty()) return {};
  return tune_ ? results_so_far(path_) : TuningResults::read(path_);
}

void TuningFlags::keep(const TuneReport& report, const TuningResults& all, Output& output) const {
  show(report, output);
  if (!path_.empty()) all.write(path_);
}

void show_kernel(const std::string& name, const Selection& selection, Output& output) {
  const LoadReport& report = selection.module().report();
  output.json["kernel"] = name;
  output.json["selected_by"] = to_string(selection.selected_by());
  output.json["jit"] = to_json(report);
  output.text << "kernel: " << name << '\n' << report << std::endl;
}

std::unique_ptr<matrix::MatrixWriter> writer_for(std::string_view option, const std::string& path) {
  if (path == "-")
    throw Error(ErrorKind::usage, support::format("{} needs a file's name, not -", option));
  return path.empty() ? nullptr : std::make_unique<matrix::MatrixWriter>(path);
}

}  // namespace ptxrt::cli
