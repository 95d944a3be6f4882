#include "json.hpp"

namespace ptxrt::cli {

Json to_json(const std::vector<Diagnostic>& diagnostics) {
  Json list = Json::array();
  for (const auto& diagnostic : diagnostics) {
    Json& entry = list.emplace_back();
    entry["severity"] = to_string(diagnostic.severity);
    entry["file"] = diagnostic.file;
    entry["line"] = diagnostic.line;
    entry["column"] = diagnostic.column;
    entry["message"] = diagnostic.message;
    entry["hint"] = diagnostic.hint;
    entry["count"] = diagnostic.count;
    entry["excerpt"] = diagnostic.excerpt;
    entry["origin"] = nullptr;
    if (const auto& origin = diagnostic.origin) {
      entry["origin"] = {{"file", origin->file}, {"line", origin->line}};
    }
  }
  return list;
}

Json to_json(const Error& error) {
  return {{"kind", to_string(error.kind())},
          {"message", error.summary()},
          {"diagnostics", to_json(error.diagnostics())}};
}

Json to_json(const KernelResources& resources) {
  Json json;
  json["name"] = resources.name;
  json["registers"] = or_null(resources.registers);
  json["spill_bytes"] = or_null(resources.spill_bytes);
  json["spill_load_bytes"] = or_null(resources.spill_load_bytes);
  json["stack_bytes"] = or_null(resources.stack_bytes);
  json["shared_bytes"] = or_null(resources.shared_bytes);
  json["constant_bytes"] = or_null(resources.constant_bytes);
  json["estimate"] = resources.estimate;
  return json;
}

Json to_json(const LoadReport& report) {
  Json json;
  json["ms"] = report.jit_ms;
  json["wall_ms"] = report.wall_ms;
  json["log"] = report.error_log + (report.error_log.empty() ? "" : "\n") + report.info_log;
  json["cache"] = to_string(report.cache);
  json["emulated"] = report.emulated;
  json["kernels"] = Json::array();
  for (const auto& kernel : report.kernels) json["kernels"].push_back(to_json(kernel));
  return json;
}

void describe(Json& json, const Device& device) {
  json["device"] = device.name();
  json["arch"] = to_string(device.arch());
  json["emulated"] = device.is_emulated();
}

}  // namespace ptxrt::cli
