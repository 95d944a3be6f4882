#include "compilation.hpp"

#include <map>
#include <ostream>

#include "code_options.hpp"
#include "json.hpp"
#include "output_names.hpp"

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

Status build_and_report(const std::function<Compilation()>& build, const std::string& path,
                        Output& output) {
  try {
    auto [image, report] = build();
    check_outputs_against_headers({path}, report.headers);
    describe_compile(output.json, report);
    show(std::exchange(report.diagnostics, {}), output);
    output.text << report << '\n';
    std::map<std::string_view, const KernelResources*> figures;
    for (const auto& kernel : report.kernels) figures.emplace(kernel.name, &kernel);
    for (const auto& signature : image.kernels()) {
      const auto found = figures.find(signature.name);
      const bool has_figures = found != figures.end();
      output.json["kernels"].push_back(
          to_json(signature, has_figures ? *found->second : KernelResources{}));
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
