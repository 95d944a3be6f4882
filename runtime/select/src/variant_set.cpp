#include "variant_set.hpp"

#include <algorithm>
#include <set>

#include "cache/digest.hpp"
#include "compile/code_digest.hpp"
#include "core/launch_limits.hpp"
#include "macro_clash.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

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

FamilyDefinition validated(FamilyDefinition definition) {
  if (definition.kernel.empty())
    throw Error(ErrorKind::usage, "a kernel family needs the kernel's name");
  if (definition.name.empty()) definition.name = definition.kernel;
  if (!definition.shape)
    refuse_definition(definition, "the family has no rule for its launch shape");
  validate_parameters(definition);
  return definition;
}

Point first_variant(const SearchSpace& space, const FamilyDefinition& definition) {
  if (auto first = space.first()) return std::move(*first);
  refuse_definition(definition, space.size()
                                    ? "no variant meets the family's constraints"
                                    : "a search of two million steps found no variant that meets "
                                      "the family's constraints; narrow the parameters' values");
}

/// The JIT options that can change a kernel's speed; empty if none is set.
std::string fingerprint_of(LoadOptions jit) {
  jit.line_info = jit.force_compile = false;
  if (jit == LoadOptions{}) return {};
  return to_hex(cache::key_of("jit", jit.threads_per_block, jit.max_threads_per_block,
                              jit.min_blocks_per_sm, jit.max_registers, jit.optimization_level,
                              jit.target, jit.load_cache, jit.debug_info));
}

std::string digest_of_code(const FamilyDefinition& definition) {
  const auto& code = definition.code;
  if (const auto* source = std::get_if<Source>(&code))
    return code_digest(*source, definition.compile);
  if (const auto* image = std::get_if<Image>(&code)) return code_digest({image->content()});
  std::vector<std::string_view> contents;
  if (const auto* bundle = std::get_if<Bundle>(&code)) {
    if (!bundle->code_digest().empty()) return std::string(bundle->code_digest());
    for (const auto& entry : bundle->entries()) contents.push_back(entry.content);
  } else {
    for (const auto& prebuilt : std::get<std::vector<PrebuiltVariant>>(code))
      contents.push_back(prebuilt.image.content());
  }
  return code_digest(contents);
}

}  // namespace

VariantSet::VariantSet(Context context, FamilyDefinition definition)
    : context_(std::move(context)),
      definition_(validated(std::move(definition))),
      space_({built_in_variants(definition_), definition_.parameters, definition_.conditions,
              definition_.constraint}),
      first_(first_variant(space_, definition_)) {}

Variant VariantSet::with_keys(Variant variant, const ProblemKeys& keys) const {
  for (const auto& [name, value] : keys.values()) {
    if (variant.values().contains(name))
      refuse_definition(definition_, format("{} is both a parameter and a problem's key", name));
    variant.set(name, value);
  }
  return variant;
}

LaunchConfig VariantSet::unchecked_shape(const Variant& variant, const Problem& problem) const {
  return problem.keys.values().empty()
             ? definition_.shape(variant, problem.sizes)
             : definition_.shape(with_keys(variant, problem.keys), problem.sizes);
}

LaunchConfig VariantSet::shape(const Variant& variant, const Problem& problem) const {
  LaunchConfig config = unchecked_shape(variant, problem);
  check_against_device(config, context_.device(), definition_.name);
  return config;
}

std::optional<double> VariantSet::cost(const Variant& variant, const Problem& problem) const {
  if (!definition_.cost) return std::nullopt;
  return definition_.cost(with_keys(variant, problem.keys), problem.sizes);
}

LoadOptions VariantSet::jit_options(const Variant& variant) const {
  return definition_.jit ? definition_.jit(variant) : LoadOptions{};
}

std::string VariantSet::code_of(const Variant& variant) const {
  if (std::holds_alternative<Source>(definition_.code)) return to_string(variant);
  return std::to_string(base_of(variant));
}

std::size_t VariantSet::base_of(const Variant& variant) const {
  return space_.base_of(space_.find(variant).value()).value();
}

LoadedVariant VariantSet::load(const Variant& variant, Keep keep) {
  const LoadOptions jit = jit_options(variant);
  const std::string code = code_of(variant);
  const auto is_it = [&](const Load& load) { return load.jit == jit; };

  const support::ForkGuard loading;  // Other threads wait on the future.
  std::unique_lock lock(mutex_);
  std::shared_future<Module> future;
  if (const auto known = loads_.find(code); known != loads_.end()) {
    const auto found = std::ranges::find_if(known->second, is_it);
    if (found != known->second.end()) future = found->module;
  }
  if (!future.valid()) {
    // The first thread to ask for the result does the work, outside the lock.
    future = std::async(std::launch::deferred,
                        [this, variant, jit] { return load_uncached(variant, jit); });
    if (keep == Keep::always || !std::holds_alternative<Source>(definition_.code))
      loads_[code].push_back({jit, future});
  }
  lock.unlock();
  try {
    const Module& module = future.get();
    return {module, module.function(name_for(definition_.kernel, variant).text)};
  } catch (const Error& error) {
    // An error such as running out of memory may not recur, so the failed load is not cached.
    lock.lock();
    if (!is_variant_specific(error)) std::erase_if(loads_[code], is_it);
    throw;
  }
}

void VariantSet::keep(const Variant& variant, const Module& module) {
  std::promise<Module> loaded;
  loaded.set_value(module);
  Load load{jit_options(variant), loaded.get_future()};
  const std::string code = code_of(variant);
  const std::lock_guard lock(mutex_);
  if (auto& known = loads_[code]; known.empty()) known.push_back(std::move(load));
}

Module VariantSet::load_uncached(const Variant& variant, const LoadOptions& jit) const {
  const auto& code = definition_.code;
  if (const auto* image = std::get_if<Image>(&code)) return context_.load(*image, jit);
  if (const auto* list = std::get_if<std::vector<PrebuiltVariant>>(&code)) {
    return context_.load((*list)[base_of(variant)].image, jit);
  }
  if (const auto* bundle = std::get_if<Bundle>(&code)) {
    const std::string_view name = bundle->variants()[base_of(variant)];
    return context_.load(bundle->select(context_.device(), name, jit), jit);
  }

  CompileOptions options = definition_.compile;
  const KernelName kernel = name_for(definition_.kernel, variant);
  if (support::contains(kernel.text, "<")) options.names.push_back(kernel.text);
  Variant macros;
  for (const auto& [name, value] : variant.values()) {
    if (!kernel.template_arguments.contains(name)) macros.set(name, options.defines[name] = value);
  }
  try {
    return context_.load(std::get<Source>(code), options, jit);
  } catch (const CompileError& error) {
    throw with_macro_clash_named(error, std::get<Source>(code), macros);
  }
}

std::string VariantSet::digest() {
  std::unique_lock lock(mutex_);
  if (!digest_.empty()) return digest_;
  lock.unlock();
  const std::string jit = fingerprint_of(jit_options(space_.variant(first_)));
  std::string digest = digest_of_code(definition_) + (jit.empty() ? "" : "-" + jit);
  lock.lock();
  return digest_ = std::move(digest);
}

std::string VariantSet::launch_fingerprint(const Selection& selection) const {
  const LaunchConfig& config = selection.config();
  return to_hex(
      cache::key_of(selection.module().image().content(), selection.function().signature().name,
                    fingerprint_of(jit_options(selection.variant())), to_string(config.grid),
                    to_string(config.block), to_string(config.cluster), config.shared_bytes,
                    config.cooperative, config.programmatic));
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
