#include "json.hpp"

#include <cmath>

#include "ptxrt/names.hpp"

namespace ptxrt::cli {
namespace {

template <class T>
Json text_or_null(const std::optional<T>& value) {
  return value ? Json(to_string(*value)) : Json();
}

Json occupancy_json(const Occupancy& occupancy) {
  Json json;
  json["threads_per_block"] = occupancy.threads_per_block;
  json["blocks_per_sm"] = occupancy.blocks_per_sm;
  json["fraction"] = occupancy.fraction;
  Json& limits = json["limited_by"] = Json::array();
  for (const auto limit : occupancy.limited_by) limits.push_back(to_string(limit));
  return json;
}

}  // namespace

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

Json to_json(const Signature& signature, const KernelResources& resources) {
  Json json = to_json(resources);
  json["name"] = signature.name;
  json["demangled"] = signature.demangled;
  json["parameters_known"] = signature.known;
  Json& parameters = json["parameters"] = Json::array();
  for (const auto& parameter : signature.parameters) {
    Json& entry = parameters.emplace_back();
    entry["name"] = parameter.name;
    entry["type"] = parameter.type;
    entry["size"] = parameter.size;
    entry["alignment"] = parameter.alignment;
    entry["kind"] = to_string(parameter.kind);
    entry["cxx_type"] = parameter.cxx_type;
  }
  return json;
}

void spell_out_non_finite(Json& json) {
  if (json.is_structured()) {
    for (Json& part : json) spell_out_non_finite(part);
  } else if (json.is_number_float()) {
    const auto value = json.get<double>();
    if (std::isnan(value)) json = "nan";
    if (std::isinf(value)) json = value < 0 ? "-inf" : "inf";
  }
}

void describe(Json& json, const Inspection& inspection) {
  const Image& image = inspection.image;
  json["kind"] = to_string(image.kind());
  json["version"] = text_or_null(image.isa_version());
  json["target"] = text_or_null(image.target());
  json["driver_needed"] = text_or_null(inspection.driver_needed);
  json["arch"] = text_or_null(inspection.arch);
  json["figures_from"] = inspection.figures_from;
  Json& kernels = json["kernels"] = Json::array();
  for (const auto& kernel : inspection.kernels) {
    Json& table = kernels.emplace_back(to_json(kernel.signature, kernel.resources))["occupancy"] =
        Json::array();
    for (const auto& row : kernel.occupancy) table.push_back(occupancy_json(row));
  }
  Json& variables = json["globals"] = Json::array();
  for (const auto& variable : image.variables()) {
    variables.push_back({{"name", variable.name},
                         {"demangled", demangle(variable.name)},
                         {"size", variable.size},
                         {"constant", variable.constant}});
  }
  json["undefined"] = image.undefined();
}

Json to_json(const LoadReport& report) {
  Json json;
  json["ms"] = report.jit_ms;
  json["wall_ms"] = report.wall_ms;
  json["log"] = report.error_log + (report.error_log.empty() ? "" : "\n") + report.info_log;
  json["cache"] = to_string(report.cache);
  json["emulated"] = report.emulated;
  json["fallback"] = report.fallback;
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
