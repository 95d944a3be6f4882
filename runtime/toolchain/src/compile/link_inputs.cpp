#include "compile/link_inputs.hpp"

#include <algorithm>
#include <set>

#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/names.hpp"
#include "support/access.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

constexpr std::string_view use_relocatable_code =
    "compile it as relocatable code, with nvcc -dc or ptxrt compile --relocatable";

std::vector<Fatbin> relocatable_fatbins(const Container& file) {
  return container::find_fatbins(file.bytes(), container::Section::relocatable);
}

bool can_link_for(const Fatbin& fatbin, Arch arch) {
  return selected_entry(fatbin, {{arch}}) != nullptr ||
         std::ranges::any_of(fatbin.entries, [&](const container::Entry& entry) {
           return entry.image.kind == ImageKind::lto_ir && entry.image.arch.ptx_runs_on(arch);
         });
}

bool is_linked_cubin(const Image& image) {
  return image.kind() == ImageKind::cubin && !Access::state(image)->relocatable;
}

/// The PTX or the cubin that a link takes from each fatbin.
std::vector<Image> units_in(const Container& file, Arch arch) {
  std::vector<Image> units;
  for (const Fatbin& fatbin : relocatable_fatbins(file)) {
    const container::Entry* entry = selected_entry(fatbin, {{arch}});
    if (entry == nullptr) continue;
    units.push_back(extract_with_types(file, fatbin, *entry));
    if (is_linked_cubin(units.back()) && selected_entry(fatbin, {{arch}, false}) == nullptr)
      throw InputError(fatbin.name, 0,
                       format("its cubin is already linked; {}", use_relocatable_code));
  }
  return units;
}

}  // namespace

void require_linkable(std::span<const Image> inputs) {
  bool has_code = false;
  for (const Image& input : inputs) {
    const Container* file = container_of(input);
    const auto refuse = [&](std::string_view problem) {
      throw InputError(input.name(), 0, format("{}; {}", problem, use_relocatable_code));
    };
    if (is_linked_cubin(input)) refuse("this cubin is already linked");
    if (input.kind() == ImageKind::shared_library || input.kind() == ImageKind::executable) {
      require_loadable(input);
      throw InputError(input.name(), 0,
                       "the device code of a shared library or a program is already linked, and "
                       "loads as it is; to link it with more, give its objects from nvcc -dc");
    }
    if (file != nullptr && file->fatbins().empty()) continue;
    if (file != nullptr && relocatable_fatbins(*file).empty())
      refuse("its device code is complete, and loads as it is but cannot be linked");
    has_code = true;
  }
  if (!has_code) require_loadable(inputs.front());
}

bool has_code_for(const Image& input, Arch arch) {
  const Container* file = container_of(input);
  if (file == nullptr || file->fatbins().empty()) return true;
  return std::ranges::any_of(relocatable_fatbins(*file),
                             [&](const Fatbin& fatbin) { return can_link_for(fatbin, arch); });
}

bool has_lto_ir(const Image& input) {
  return std::ranges::count(input.entries(), ImageKind::lto_ir, &ImageEntry::kind) != 0;
}

std::vector<Image> link_units(std::span<const Image> inputs, Arch arch) {
  std::vector<Image> units;
  std::set<std::string> libraries;
  for (const Image& input : inputs) {
    if (!has_code_for(input, arch)) {
      throw InputError(input.name(), 0,
                       format("it holds {}, but the link is for {}",
                              describe_entries(input.entries()), to_string(arch)));
    }
    const Container* file = container_of(input);
    if (file == nullptr) {
      units.push_back(input);
    } else if (input.kind() != ImageKind::library || libraries.insert(input.name()).second) {
      std::ranges::move(units_in(*file, arch), back_inserter(units));
    }
  }
  return units;
}

std::string multiple_definitions(std::span<const Image> units) {
  std::string log;
  std::map<std::string, const Image*> defined_in;
  for (const Image& unit : units) {
    for (const std::string& name : Access::state(unit)->exported) {
      const Image* first = defined_in.emplace(name, &unit).first->second;
      if (first == &unit) continue;
      log += format("error   : '{}' is defined in both {} and {}\n", demangle(name), first->name(),
                    unit.name());
    }
  }
  return log;
}

std::string undefined_references(std::span<const Image> units) {
  std::set<std::string> defined;
  for (const Image& unit : units) {
    const auto& names = Access::state(unit)->exported;
    defined.insert(names.begin(), names.end());
  }
  std::string log;
  for (const Image& unit : units) {
    for (const std::string& name : unit.undefined()) {
      if (!defined.contains(name))
        log += format("error   : Undefined reference to '{}' in '{}'\n", name, unit.name());
    }
  }
  return log;
}

void hint_at_overloads(std::vector<Diagnostic>& diagnostics, std::span<const Image> units) {
  std::map<std::string, std::string> definitions;  // by qualified name
  for (Diagnostic& diagnostic : diagnostics) {
    std::string_view rest = diagnostic.message;
    if (!support::consume(rest, "Undefined reference to '")) continue;
    for (const Image& unit : definitions.empty() ? units : std::span<const Image>()) {
      for (const std::string& symbol : Access::state(unit)->exported) {
        const std::string defined = demangle(symbol);
        definitions.emplace(qualified_name(defined),
                            format("{} defines '{}'", unit.name(), defined));
      }
    }
    const std::string wanted = demangle(std::string(support::take_until(rest, '\'')));
    const auto found = definitions.find(std::string(qualified_name(wanted)));
    if (found == definitions.end()) continue;
    diagnostic.hint = format("the call is to '{}', but {}", wanted, found->second);
    if (support::replaced(wanted, "long long", "long") != wanted ||
        support::contains(found->second, "long long")) {
      diagnostic.hint +=
          "; int64_t is long long for NVRTC and long for nvcc, so compile both with one compiler";
    }
  }
}

std::vector<Diagnostic> skipped_members(std::span<const Image> inputs) {
  std::vector<Diagnostic> warnings;
  for (const Image& input : inputs) {
    if (input.kind() != ImageKind::library) continue;
    std::set<std::string> relocatable;
    for (const Fatbin& fatbin : relocatable_fatbins(*container_of(input)))
      relocatable.insert(fatbin.member);
    for (const Fatbin& fatbin : container_of(input)->fatbins()) {
      if (relocatable.contains(fatbin.member)) continue;
      warnings.push_back(
          {.severity = Severity::warning,
           .file = fatbin.name,
           .message = "this member is left out, since its device code is not relocatable",
           .hint = std::string(use_relocatable_code)});
    }
  }
  return warnings;
}

}  // namespace ptxrt::detail
