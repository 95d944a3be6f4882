#include "tune/test_bench.hpp"

#include <algorithm>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {

TestBench::TestBench(const Context& context, const FamilyDefinition& family, const RunKernel& run,
                     const TuneOptions& options)
    : context_(context), family_(family), run_(run), options_(options) {
  context_.synchronize();
  add_checks(options.outputs, OutputCheck::Role::output, "output");
  add_checks(options.in_outs, OutputCheck::Role::in_out, "in-out");
  add_checks(options.scratch, OutputCheck::Role::scratch, "scratch buffer");
  // The cache's replacement is not strictly by age, so it takes more than its size to evict all.
  if (options.flush_l2)
    l2_filler_ = context.allocate<std::byte>(2 * context.device().properties().l2_bytes);
  for (const TunedVariable& variable : options.variables) never_set_.insert(variable.name);
}

void TestBench::add_checks(const std::vector<TunedBuffer>& buffers, OutputCheck::Role role,
                           std::string_view noun) {
  std::size_t number = 0;
  for (const TunedBuffer& buffer : buffers)
    checks_.emplace_back(context_, buffer, support::format("{} {}", noun, ++number), role);
}

std::unique_ptr<ModuleVariables> TestBench::warm_up(const Selection& kernel) {
  auto variables = std::make_unique<ModuleVariables>(context_, kernel.module(), options_.variables);
  note_missing(*variables);
  time_ms(kernel, *variables);
  variables->find_changed();
  return variables;
}

/// A parameter may leave a variable out of some variants, but a misspelt name must not cost a whole
/// tuning.
void TestBench::note_missing(const ModuleVariables& variables) {
  const auto* source = std::get_if<Source>(&family_.code);
  std::erase_if(never_set_, [&](const std::string& name) {
    const auto missing = variables.missing().find(name);
    if (missing == variables.missing().end()) return true;
    if (source == nullptr || !support::contains(source->text, name))
      throw NameError(missing->second);
    return false;
  });
}

double TestBench::time_ms(const Selection& kernel, const ModuleVariables& variables) {
  if (options_.before_run) options_.before_run(kernel.variant());
  for (const OutputCheck& check : checks_) check.prepare();
  variables.prepare();
  if (!l2_filler_.empty()) l2_filler_.fill({});
  return context_.time_ms([&] { run_(kernel); });
}

std::string TestBench::judge(const Selection& kernel) {
  for (OutputCheck& check : checks_) {
    if (auto difference = check.first_difference(options_.tolerance); !difference.empty())
      return difference;
  }
  if (options_.verify) return options_.verify(kernel);
  if (needs_reference()) reference_ = kernel.variant();
  for (OutputCheck& check : checks_) check.adopt_as_expected();
  return {};
}

bool TestBench::needs_reference() const {
  return !options_.verify && std::ranges::any_of(checks_, &OutputCheck::needs_reference);
}

bool TestBench::reference_gives_nan() const {
  return std::ranges::any_of(checks_, &OutputCheck::adopted_nan);
}

std::vector<std::string> TestBench::doubts() const {
  std::vector<std::string> all;
  if (options_.outputs.empty() && options_.in_outs.empty() && !options_.verify)
    all.emplace_back("no outputs were named, so no result was checked");
  for (const OutputCheck& check : checks_) {
    if (auto doubt = check.doubt(); !doubt.empty()) all.push_back(std::move(doubt));
  }
  for (const std::string& name : never_set_)
    all.push_back(support::format("no variant that ran has the variable {}", name));
  return all;
}

std::string TestBench::setup_digest() const {
  std::vector<cache::Digest> parts;
  for (const OutputCheck& check : checks_) parts.push_back(check.digest());
  for (const auto& [name, bytes] : options_.variables)
    parts.push_back(cache::key_of(
        name, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size())));
  return to_hex(cache::key_of("setup", parts, options_.resume, family_.kernel, options_.tolerance,
                              to_string(options_.reference.value_or(Variant())), options_.flush_l2,
                              static_cast<bool>(options_.verify)));
}

void TestBench::restore() const {
  for (const OutputCheck& check : checks_) check.restore();
  context_.default_stream().synchronize();
}

}  // namespace ptxrt::detail
