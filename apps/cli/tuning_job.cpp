#include "tuning_job.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "expression.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "t1_file.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

bool is_parameter(const TuningJob& job, const std::string& name) {
  return std::ranges::count(job.family.parameters, name, &Tunable::name) != 0;
}

/// Parses an option's expression, in which the problem's sizes and keys are constants.
Expression expression_of(const std::string& option, const std::string& text, const TuningJob& job) {
  Variant constants = job.keys;
  if (const auto& problem = job.problem) {
    const Variant sizes{{"size", problem->x},
                        {"size_x", problem->x},
                        {"size_y", problem->y},
                        {"size_z", problem->z}};
    for (const auto& [name, value] : sizes.values()) {
      if (!is_parameter(job, name)) constants.set(name, value);
    }
  }
  Expression expression(text, {option, std::move(constants), true});
  for (const std::string& name : expression.names()) {
    if (!job.problem || is_parameter(job, name)) continue;
    throw Error(ErrorKind::usage,
                format("{} '{}': {} is neither a parameter nor size, size_y or size_z", option,
                       support::excerpt(text, 80), name));
  }
  return expression;
}

std::size_t largest_buffer(const KernelArguments& arguments) {
  std::size_t largest = 1;
  for (const auto& argument : arguments.all()) largest = std::max(largest, argument->size());
  return largest;
}

}  // namespace

std::optional<std::size_t> trial_limit(const TuningJob& job, std::optional<std::uint64_t> space) {
  if (job.options.max_trials || !job.share_to_try) return job.options.max_trials;
  if (space)
    return static_cast<std::size_t>(std::ceil(*job.share_to_try * static_cast<double>(*space)));
  throw Error(
      ErrorKind::usage,
      "the budget is a fraction of the variants, which are too many to count; give --trials");
}

void TuningJobFlags::declare(Options& options) {
  options.add({"file", "FILE", "CUDA C++ (.cu), or an image for launch shapes alone"}, file_);
  options.add(
      {"kernel", "KERNEL", "The kernel's name, perhaps with parameters: 'scale<float, TILE>'"},
      kernel_);
  arguments_.declare(options);
  options.add({"--t1", "FILE", "Take the kernel, its arguments and the space from a T1 file"}, t1_);
  options.add({"--param", "NAME=V,V...",
               "A macro or a template argument, with its values or a list such as 'range(1, 9)'"},
              parameters_);
  options.add({"--grid", "EXPR[,EXPR,EXPR]", "Blocks, as in 'ceil_div(size, BLOCK)'"}, grid_);
  options.add({"--block", "EXPR[,EXPR,EXPR]", "Threads per block"}, block_);
  options.add({"--shared", "EXPR", "Dynamic shared memory per block, in bytes"}, shared_);
  options.add({"--where", "EXPR", "Try only the variants for which this holds, as in Python"},
              conditions_);
  options.add({"--size", "X[,Y,Z]", "The problem's size; by default the largest buffer's"}, size_);
  options.add({"--key", "NAME=VALUE", "What describes the problem beyond its size"}, keys_);
  options.add({"--expect", "FILE", "The right values of each output in turn"}, expected_);
  options.add({"--reference", "NAME=V,...", "The variant that is right; by default the first"},
              reference_);
  options.add(
      {"--tolerance", "X", "The relative error allowed; 1e-4 for f32 and 1e-10 for f64 by default"},
      tolerance_);
  options.add({"--strategy",
               "",
               "How to choose the variants to try",
               false,
               {"auto", "exhaustive", "random", "bayesian"}},
              strategy_);
  options.add({"--trials", "N", "The most variants to try"}, trials_);
  options.add({"--seed", "S", "The seed of the search; 0 by default"}, seed_);
  options.add({"--budget", "SECONDS", "The time after which no variant is started; 60 by default"},
              budget_seconds_);
  options.add({"--repeats", "N", "Timed runs of a variant that is not far behind; 15 by default"},
              repeats_);
  options.add({"--threads", "N", "Compiles to run at once; by default one per core"}, threads_);
  options.flag("--flush-l2", "Evict the L2 cache before each run", flush_l2_);
  options.add({"--family", "NAME", "The family's name in the tuning results; by default KERNEL"},
              family_);
  code_.declare(options);
}

bool TuningJobFlags::name_a_kernel() const {
  return !(file_ + grid_ + block_ + shared_ + reference_).empty() || !expected_.empty();
}

bool TuningJobFlags::name_a_space() const {
  return !t1_.empty() || !parameters_.empty() || !conditions_.empty();
}

void TuningJobFlags::require_whole_job() const {
  if (!t1_.empty()) {
    if (file_.empty()) return;
    throw Error(ErrorKind::usage, "--t1 names the kernel and its arguments, so give no FILE");
  }
  for (const auto& [name, is_given] :
       {std::pair("file", !file_.empty()), std::pair("kernel", !kernel_.empty()),
        std::pair("--param", !parameters_.empty()), std::pair("--grid", !grid_.empty()),
        std::pair("--block", !block_.empty())}) {
    if (!is_given)
      throw Error(ErrorKind::usage, format("{} is required (see ptxrt tune --help)", name));
  }
}

Output TuningJobFlags::read(TuningJob& job, Output& output) {
  require_whole_job();
  job.file = file_;
  job.family.kernel = kernel_;
  if (!t1_.empty()) read_t1(t1_, job, &arguments_);
  add_code(job);
  add_space(job);
  add_search_options(job);
  Output messages = arguments_.parse(output);
  if (!job.problem) job.problem = largest_buffer(arguments_);
  add_expressions(job);
  return messages;
}

TuningJob TuningJobFlags::search_only() const {
  TuningJob job;
  if (!t1_.empty()) read_t1(t1_, job, nullptr);
  add_space(job);
  add_search_options(job);
  add_expressions(job);
  return job;
}

void TuningJobFlags::add_space(TuningJob& job) const {
  auto& parameters = job.family.parameters;
  for (const auto& text : parameters_) {
    Tunable parameter = parse_parameter(text);
    const auto of_t1 = std::ranges::find(parameters, parameter.name, &Tunable::name);
    if (t1_.empty() || of_t1 == parameters.end()) {
      parameters.push_back(std::move(parameter));
    } else {
      *of_t1 = std::move(parameter);
    }
  }
  if (!size_.empty()) job.problem = parse_extent("--size", size_);
  for (std::string_view value : keys_) {
    const std::string name(support::take_until(value, '='));
    if (!support::is_identifier(name) || value.empty())
      throw Error(ErrorKind::usage, format("--key {} must be NAME=VALUE", support::excerpt(name)));
    job.keys.set(name, std::string(value));
  }
}

void TuningJobFlags::add_search_options(TuningJob& job) const {
  TuneOptions& options = job.options;
  if (!strategy_.empty()) options.strategy = strategy_named(strategy_);
  if (trials_) options.max_trials = trials_;
  if (tolerance_) options.tolerance = tolerance_;
  if (!reference_.empty()) options.reference = Variant::parse(reference_);
  options.seed = seed_.value_or(0);
  options.budget_seconds = budget_seconds_.value_or(options.budget_seconds);
  options.repeats = repeats_.value_or(options.repeats);
  options.threads = threads_.value_or(0);
  options.flush_l2 = flush_l2_;
  job.expected_files = expected_;
}

void TuningJobFlags::add_code(TuningJob& job) {
  FamilyDefinition& family = job.family;
  family.name = family_;
  code_.find_extern_c_types();
  const std::vector<std::string> flags_of_t1 = family.compile.flags;
  family.compile = code_.compile_options();
  family.compile.flags.insert(family.compile.flags.begin(), flags_of_t1.begin(), flags_of_t1.end());
  std::visit([&](auto code) { family.code = std::move(code); },
             t1_.empty() ? read_code(job.file) : Code(t1_source(job)));
  const bool nvrtc_does_all =
      std::holds_alternative<Source>(family.code) && !code_.needs_assembler_options();
  const LoadOptions jit = nvrtc_does_all ? LoadOptions{} : code_.load_options();
  family.jit = [jit](const Variant&) { return jit; };
}

void TuningJobFlags::add_expressions(TuningJob& job) const {
  for (const auto& text : conditions_) {
    const Expression& condition =
        job.family.conditions.emplace_back(expression_of("--where", text, job));
    if (!condition.truncates()) continue;
    std::cerr << format(
        "ptxrt: note: in --where '{}', / drops the remainder as in C; write // for that, or "
        "1.0 * A / B for Python's division\n",
        support::excerpt(text, 80));
  }
  const auto parsed = [&](const char* option, const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(expression_of(option, text, job));
  };
  job.shape_text += format("\n{}\n{}\n{}", grid_, block_, shared_);
  job.family.shape = [of_t1 = job.family.shape, grid = parsed("--grid", grid_),
                      block = parsed("--block", block_), shared = parsed("--shared", shared_)](
                         const Variant& variant, const Dim3& problem) {
    LaunchConfig config = of_t1 ? of_t1(variant, problem) : LaunchConfig();
    if (grid) config.grid = evaluate_extent(*grid, variant);
    if (block) config.block = evaluate_extent(*block, variant);
    if (!shared) return config;
    const auto bytes = shared->integers(variant);
    if (bytes.size() != 1 || bytes.front() < 0) {
      throw Error(ErrorKind::usage, format("--shared is {} for {}",
                                           support::join(shared->values(variant), ", ",
                                                         [](const Setting& s) { return s.text; }),
                                           to_string(variant)));
    }
    config.shared_bytes = static_cast<std::size_t>(bytes.front());
    return config;
  };
}

}  // namespace ptxrt::cli
