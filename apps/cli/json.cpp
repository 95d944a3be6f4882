#include "json.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include "ptxrt/names.hpp"
#include "support/format.hpp"
#include "support/parallel.hpp"
#include "support/strings.hpp"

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

std::string as_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// A list of what `convert` makes of each item. As a tree, the kernels of a large library would
/// take ten times the memory of their text, so a long list keeps each element's text as a binary
/// value.
template <class Item>
Json list_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  constexpr std::size_t max_tree_items = 200;
  Json::array_t list(items.size());
  if (items.size() <= max_tree_items) {
    std::ranges::transform(items, list.begin(), convert);
    return list;
  }
  support::run_jobs(items.size(), [&](std::size_t i) {
    const std::string text = as_text(convert(items[i]), -1);
    list[i] = Json::binary({text.begin(), text.end()});
  });
  return list;
}

Json image_json(const ImageInspection& image) {
  Json json = to_json(image.entry);
  json["selected"] = image.selected;
  Json& kernels = json["kernels"] = Json::array();
  for (const KernelResources& kernel : image.kernels) {
    Json& entry = kernels.emplace_back();
    entry["name"] = kernel.name;
    entry["demangled"] = demangle(kernel.name);
    entry["registers"] = or_null(kernel.registers);
  }
  return json;
}

void add_origin(Json& json, const Origin& origin) {
  json["file"] = origin.line != 0 ? Json(origin.file) : Json();
  json["line"] = origin.line != 0 ? Json(origin.line) : Json();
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
    entry["rule"] = diagnostic.rule;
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

Json to_json(const KernelInspection& kernel) {
  Json json = to_json(kernel.signature, kernel.resources);
  Json& table = json["occupancy"] = Json::array();
  for (const auto& row : kernel.occupancy) table.push_back(occupancy_json(row));
  Json& spills = json["spills"] = Json::array();
  for (const Spill& spill : kernel.spills) {
    Json& entry = spills.emplace_back();
    add_origin(entry, spill.origin);
    entry["stores"] = spill.stores;
    entry["loads"] = spill.loads;
  }
  for (const ListingLine& line : kernel.sass) {
    Json& entry = json["sass"].emplace_back();
    entry["offset"] = line.position;
    entry["text"] = line.text;
    add_origin(entry, line.origin);
    entry["spill"] = line.is_spill;
  }
  return json;
}

Json to_json(const ImageEntry& entry) {
  Json json;
  json["kind"] = to_string(entry.kind);
  json["arch"] = entry.arch != Arch{} ? Json(to_string(entry.arch)) : Json();
  json["version"] = text_or_null(entry.isa);
  json["compressed"] = entry.compression != Compression::none;
  json["compression"] = to_string(entry.compression);
  json["bytes"] = entry.bytes;
  json["member"] = entry.member.empty() ? Json() : Json(entry.member);
  json["fatbin"] = entry.fatbin;
  return json;
}

void describe(Json& json, const std::vector<ImageInspection>& images) {
  json["needs_jit"] = std::ranges::any_of(images, [](const ImageInspection& image) {
    return image.selected && image.entry.kind == ImageKind::ptx;
  });
  json["images"] = list_of(images, image_json);
}

void print(const Json& json, std::ostream& out) {
  const char* before_key = "\n  ";
  out << '{';
  for (const auto& [key, value] : json.items()) {
    out << std::exchange(before_key, ",\n  ") << Json(key) << ": ";
    if (!value.is_array() || value.empty() || !value.front().is_binary()) {
      const std::string text = as_text(value, 2);
      out << support::join(support::split(text, '\n'), "\n  ");
      continue;
    }
    const char* before_element = "[\n    ";
    for (const Json& element : value) {
      const auto& text = element.get_binary();
      out << std::exchange(before_element, ",\n    ")
          << std::string_view(reinterpret_cast<const char*>(text.data()), text.size());
    }
    out << "\n  ]";
  }
  out << (json.empty() ? "}\n" : "\n}\n");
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
  json["kernels"] = list_of<KernelInspection>(inspection.kernels, to_json);
  describe(json, inspection.images);
  Json& variables = json["globals"] = Json::array();
  for (const auto& variable : inspection.variables) {
    variables.push_back({{"name", variable.name},
                         {"demangled", demangle(variable.name)},
                         {"size", variable.size},
                         {"constant", variable.constant}});
  }
  json["undefined"] = inspection.undefined;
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
