#include "variant_set.hpp"

#include <algorithm>
#include <set>

#include "core/launch_limits.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

constexpr std::size_t max_combinations = 1'000'000;
constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

[[noreturn]] void refuse_definition(const FamilyDefinition& definition, std::string_view problem) {
  throw Error(ErrorKind::usage, format("{}: {}", definition.name, problem));
}

void validate_parameters(const FamilyDefinition& definition) {
  std::set<std::string> names;
  for (const auto& [name, values] : definition.parameters) {
    if (!support::is_identifier(name)) {
      refuse_definition(definition, format("'{}' cannot be a parameter's name", name));
    }
    if (!names.insert(name).second)
      refuse_definition(definition, format("the parameter {} is listed twice", name));
    if (values.empty())
      refuse_definition(definition, format("the parameter {} has no values", name));
  }
}

struct KernelName {
  std::string text;
  std::set<std::string> template_arguments;
};

KernelName name_for(std::string pattern, const Variant& variant) {
  for (const auto& [name, value] : variant.values()) {
    pattern = support::replaced(std::move(pattern), "{" + name + "}", value);
  }
  const std::size_t arguments = std::min(pattern.find('<'), pattern.size());
  KernelName result{pattern.substr(0, arguments), {}};
  for (std::size_t at = arguments; at < pattern.size();) {
    const std::size_t end = std::max(at + 1, pattern.find_first_not_of(name_characters, at));
    const std::string word = pattern.substr(at, end - at);
    const bool is_parameter = variant.values().contains(word);
    if (is_parameter) result.template_arguments.insert(word);
    result.text += is_parameter ? variant.text(word) : word;
    at = end;
  }
  return result;
}

std::vector<Variant> built_in_variants(const FamilyDefinition& definition) {
  std::vector<Variant> variants;
  if (const auto* bundle = std::get_if<Bundle>(&definition.code)) {
    for (const auto text : bundle->variants()) variants.push_back(Variant::parse(text));
  } else if (const auto* list = std::get_if<std::vector<PrebuiltVariant>>(&definition.code)) {
    for (const auto& prebuilt : *list) variants.push_back(prebuilt.variant);
  } else {
    variants.emplace_back();
  }
  return variants;
}

}  // namespace

VariantSet::VariantSet(Context context, FamilyDefinition definition)
    : context_(std::move(context)), definition_(std::move(definition)) {
  if (definition_.kernel.empty())
    throw Error(ErrorKind::usage, "a kernel family needs the kernel's name");
  if (definition_.name.empty()) definition_.name = definition_.kernel;
  if (!definition_.shape)
    refuse_definition(definition_, "the family has no rule for its launch shape");
  validate_parameters(definition_);
  enumerate();
  if (definition_.constraint) {
    std::erase_if(variants_, [this](const Entry& m) { return !definition_.constraint(m.variant); });
  }
  if (variants_.empty())
    refuse_definition(definition_, "no variant meets the family's constraints");
  if (std::holds_alternative<Source>(definition_.code)) {
    for (std::size_t i = 0; i < variants_.size(); ++i) variants_[i].code = i;
  }
}

void VariantSet::enumerate() {
  for (auto& variant : built_in_variants(definition_))
    variants_.push_back({std::move(variant), variants_.size()});
  for (const auto& [name, values] : definition_.parameters) {
    if (variants_.size() * values.size() > max_combinations) {
      refuse_definition(definition_,
                        format("the parameters have more than {} combinations", max_combinations));
    }
    for (const Entry& entry : std::exchange(variants_, {})) {
      std::set<std::string> seen;
      for (const Setting& value : values) {
        const bool contradicts =
            entry.variant.values().contains(name) && entry.variant.text(name) != value.text;
        if (contradicts || !seen.insert(value.text).second) continue;
        variants_.emplace_back(entry).variant.set(name, value);
      }
    }
  }
}

LaunchConfig VariantSet::shape(std::size_t index, const Dim3& problem) const {
  LaunchConfig config = definition_.shape(variant(index), problem);
  check_against_device(config, context_.device(), definition_.name);
  return config;
}

LoadedVariant VariantSet::load(std::size_t index) {
  const Entry& entry = variants_[index];
  const LoadOptions jit = definition_.jit ? definition_.jit(entry.variant) : LoadOptions{};
  const auto is_it = [&](const Load& load) { return load.code == entry.code && load.jit == jit; };

  const support::ForkGuard loading;  // Other threads wait on the future.
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(loads_, is_it);
  // The first thread to ask for the result does the work, outside the lock.
  const auto future =
      found != loads_.end()
          ? found->module
          : loads_
                .emplace_back(
                    Load{entry.code, jit,
                         std::async(std::launch::deferred,
                                    [this, &entry, jit] { return load_uncached(entry, jit); })})
                .module;
  lock.unlock();
  try {
    const Module& module = future.get();
    return {module, module.function(name_for(definition_.kernel, entry.variant).text)};
  } catch (const Error& error) {
    // An error such as running out of memory may not recur, so the failed load is not cached.
    lock.lock();
    if (!is_variant_specific(error)) std::erase_if(loads_, is_it);
    throw;
  }
}

Module VariantSet::load_uncached(const Entry& entry, const LoadOptions& jit) const {
  const auto& code = definition_.code;
  if (const auto* image = std::get_if<Image>(&code)) return context_.load(*image, jit);
  if (const auto* list = std::get_if<std::vector<PrebuiltVariant>>(&code)) {
    return context_.load((*list)[entry.code].image, jit);
  }
  if (const auto* bundle = std::get_if<Bundle>(&code)) {
    const std::string_view variant = bundle->variants()[entry.code];
    return context_.load(bundle->select(context_.device(), variant, jit), jit);
  }

  CompileOptions options = definition_.compile;
  const KernelName kernel = name_for(definition_.kernel, entry.variant);
  if (support::contains(kernel.text, "<")) options.names.push_back(kernel.text);
  for (const auto& [name, value] : entry.variant.values()) {
    if (!kernel.template_arguments.contains(name)) options.defines[name] = value;
  }
  return context_.load(std::get<Source>(code), options, jit);
}

bool is_variant_specific(const Error& error) {
  constexpr std::array kinds{ErrorKind::compile, ErrorKind::load, ErrorKind::launch,
                             ErrorKind::unsupported};
  return std::ranges::count(kinds, error.kind()) != 0;
}

std::string headline_of(const Error& error) {
  const auto& diagnostics = error.diagnostics();
  const auto first = std::ranges::find(diagnostics, Severity::error, &Diagnostic::severity);
  const std::string text = first != diagnostics.end() ? to_string(*first) : error.summary();
  return text.substr(0, text.find('\n'));
}

}  // namespace ptxrt::detail
