// The library's values as JSON. The keys are a contract: add to them, and never rename one.
#pragma once

#include <nlohmann/json.hpp>

#include "command.hpp"
#include "ptxrt/device.hpp"
#include "ptxrt/inspect.hpp"

namespace ptxrt::cli {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json to_json(const std::vector<Diagnostic>& diagnostics);
Json to_json(const Error& error);
Json to_json(const KernelResources& resources);
Json to_json(const Signature& signature, const KernelResources& resources);
Json to_json(const KernelInspection& kernel);
Json to_json(const ImageEntry& entry);
Json to_json(const LoadReport& report);

/// Replaces each Inf and NaN by a string. JSON would print them as null, which means "not known".
void spell_out_non_finite(Json& json);

/// Prints a command's JSON object, whose keys describe() may have set.
void print(const Json& json, std::ostream& out);

/// Sets the JSON keys `images` and `needs_jit`.
void describe(Json& json, const std::vector<ImageInspection>& images);

/// Sets the JSON keys of an inspection, except `diagnostics`.
void describe(Json& json, const Inspection& inspection);

/// Sets the JSON keys `device`, `arch` and `emulated`.
void describe(Json& json, const Device& device);

}  // namespace ptxrt::cli
