#include "compilation.hpp"

#include <algorithm>
#include <ostream>

#include "code_options.hpp"
#include "json.hpp"

namespace ptxrt::cli {
namespace {

void describe_compile(Json& json, const CompileReport& report) {
  json["compiler"] = report.compiler;
  json["arch"] = to_string(report.arch);
  json["relocatable"] = report.relocatable;
  json["cache"] = to_string(report.cache);
  json["compile_ms"] = report.compile_ms;
  json["log"] = report.log;
  json["kernels"] = Json::array();
}

}  // namespace

Status deliver(const std::function<Compilation()>& build, const std::string& path, Output& output) {
  try {
    auto [image, report] = build();
    describe_compile(output.json, report);
    show(std::exchange(report.diagnostics, {}), output);
    output.text << report << '\n';
    for (const auto& signature : image.kernels()) {
      const auto found = std::ranges::find(report.kernels, signature.name, &KernelResources::name);
      const bool has_figures = found != report.kernels.end();
      output.json["kernels"].push_back(
          to_json(signature, has_figures ? *found : KernelResources{}));
      if (!has_figures) output.text << "  " << to_string(signature) << '\n';
    }
    if (!path.empty()) image.write(path);
    return Status::yes;
  } catch (const CompileError& error) {
    describe_compile(output.json, error.report());
    throw;
  }
}

}  // namespace ptxrt::cli
