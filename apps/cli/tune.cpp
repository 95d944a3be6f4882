// ptxrt tune
#include <algorithm>
#include <ostream>
#include <set>

#include "choose_device.hpp"
#include "code_options.hpp"
#include "expression.hpp"
#include "json.hpp"
#include "kernel_arguments.hpp"
#include "kernel_output.hpp"
#include "output_names.hpp"
#include "ptxrt/family.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

Tunable parse_parameter(std::string_view text) {
  std::string_view values = text;
  Tunable parameter{std::string(support::trim(support::take_until(values, '='))), {}};
  for (const auto value : support::split(values, ','))
    parameter.values.emplace_back(std::string(support::trim(value)));
  if (values.empty() || std::ranges::count(parameter.values, "", &Setting::text) != 0) {
    throw Error(ErrorKind::usage, format("--param is '{}', but must be NAME=VALUE,VALUE...", text));
  }
  return parameter;
}

/// Checks each variant's module before its first run, which is not timed, and collects its
/// warnings.
class VariantCheck {
 public:
  explicit VariantCheck(std::vector<std::string> output_files)
      : output_files_(std::move(output_files)) {}

  /// Throws if an output would replace a header that this variant includes.
  void operator()(const Module& module) {
    if (&module.report() == std::exchange(last_, &module.report())) return;
    if (const auto& compilation = module.report().compilation)
      check_outputs_against_headers(output_files_, compilation->headers);
    for (const Diagnostic& said : module.report().diagnostics) {
      if (said.severity == Severity::warning && seen_.insert(said.message).second)
        warnings_.push_back(said);
    }
  }

  /// The distinct warnings of the loads, such as for a JIT option that had no effect.
  [[nodiscard]] const std::vector<Diagnostic>& warnings() const { return warnings_; }

 private:
  std::vector<std::string> output_files_;
  const LoadReport* last_ = nullptr;
  std::set<std::string> seen_;
  std::vector<Diagnostic> warnings_;
};

class Tune {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", "CUDA C++ (.cu), or an image for launch shapes alone", true},
                file_);
    options.add({"kernel", "KERNEL",
                 "The kernel's name, perhaps with parameters: 'scale<float, TILE>'", true},
                kernel_);
    arguments_.declare(options);
    options.add({"--param", "NAME=V,V...", "A macro or a template argument, with its values", true},
                parameters_);
    options.add({"--grid", "EXPR[,EXPR,EXPR]", "Blocks, as in 'ceil_div(size, BLOCK)'", true},
                grid_);
    options.add({"--block", "EXPR[,EXPR,EXPR]", "Threads per block", true}, block_);
    options.add({"--shared", "EXPR", "Dynamic shared memory per block, in bytes"}, shared_);
    options.add({"--where", "EXPR", "Try only the variants for which this holds"}, conditions_);
    options.add({"--size", "X[,Y,Z]", "The problem's size; by default the largest buffer's"},
                size_);
    options.add({"--expect", "FILE", "The right values of each output in turn"}, expected_);
    options.add({"--reference", "NAME=V,...", "The variant that is right; by default the first"},
                reference_);
    options.add({"--tolerance", "X",
                 "The relative error allowed; 1e-4 for f32 and 1e-10 for f64 by default"},
                tolerance_);
    options.add(
        {"--budget", "SECONDS", "The time after which no variant is started; 60 by default"},
        budget_seconds_);
    options.add({"-o,--output", "JSON", "Add the winner to this file of tuning results"}, output_);
    options.add({"--family", "NAME", "The family's name in the tuning results; by default KERNEL"},
                family_);
    options.add({"--device", "N|emulator", "The device to use"}, device_);
    code_.declare(options);
  }

  Status run(Output& output) {
    code_.find_extern_c_types();
    FamilyDefinition definition = define();
    Output messages = arguments_.parse(output);
    std::vector<std::string> files = arguments_.output_files();
    files.push_back(output_);
    std::vector<std::string> inputs = expected_;
    inputs.push_back(file_);
    check_output_names(files, inputs);
    results_to_add_to(output_);
    if (!output_.empty()) require_savable(definition);

    const Context context(choose_device(device_));
    describe(output.json, context.device());
    const Dim3 problem = problem_size();
    output.json.update({{"kernel", kernel_}, {"problem", {problem.x, problem.y, problem.z}}});
    const KernelFamily family(context, std::move(definition));
    const ArgumentList list = arguments_.upload(context);
    VariantCheck check_variant(files);
    const TuneReport report = [&] {
      const KernelOutputToStderr redirected;
      const auto launch = [&](const Selection& kernel) {
        check_variant(kernel.module());
        kernel.launch(list);
      };
      TuneReport tuned = family.tune(problem, launch, tune_options());
      if (tuned.winner) launch(family.best(problem));  // Fills the output buffers.
      context.synchronize();
      return tuned;
    }();
    show(check_variant.warnings(), messages);
    show(report, messages);
    if (!report.winner) return explain_failure(family, report, problem);

    messages.text << format("best on {}: {}\n", to_string(context.device()),
                            to_string(report.winner->variant));
    add_winner(report, output_);
    arguments_.write_output(output);
    return Status::yes;
  }

 private:
  [[nodiscard]] FamilyDefinition define() const {
    FamilyDefinition definition{
        .kernel = kernel_, .compile = code_.compile_options(), .name = family_};
    std::visit([&](auto code) { definition.code = std::move(code); }, read_code(file_));
    for (const auto& text : parameters_) definition.parameters.push_back(parse_parameter(text));
    const bool nvrtc_does_all =
        std::holds_alternative<Source>(definition.code) && !code_.needs_assembler_options();
    const LoadOptions jit = nvrtc_does_all ? LoadOptions{} : code_.load_options();
    definition.jit = [jit](const Variant&) { return jit; };

    std::vector<Expression> conditions;
    for (const auto& text : conditions_)
      conditions.push_back(parse_expressions("--where", text, 1).front());
    definition.constraint = [this, conditions](const Variant& variant) {
      return std::ranges::all_of(
          conditions, [&](const Expression& holds) { return holds(variant, problem_size()) != 0; });
    };
    definition.shape = [grid = parse_expressions("--grid", grid_, 3),
                        block = parse_expressions("--block", block_, 3),
                        shared = parse_expressions("--shared", shared_, 1)](const Variant& variant,
                                                                            const Dim3& problem) {
      const auto shared_bytes = shared.front()(variant, problem);
      if (shared_bytes < 0) {
        throw Error(ErrorKind::usage,
                    format("--shared is {} for {}", shared_bytes, to_string(variant)));
      }
      return LaunchConfig{evaluate(grid, variant, problem), evaluate(block, variant, problem),
                          static_cast<std::size_t>(shared_bytes)};
    };
    return definition;
  }

  [[nodiscard]] Dim3 problem_size() const {
    if (!size_.empty()) return parse_extent("--size", size_);
    std::size_t largest = 1;
    for (const auto& argument : arguments_.all()) largest = std::max(largest, argument->size());
    return largest;
  }

  [[nodiscard]] TuneOptions tune_options() const {
    TuneOptions options{.tolerance = tolerance_, .progress = show_progress};
    options.budget_seconds = budget_seconds_.value_or(options.budget_seconds);
    if (!reference_.empty()) options.reference = Variant::parse(reference_);
    std::span<const std::string> expected = expected_;
    for (const auto& argument : arguments_.all()) argument->add_to_tuning(options, expected);
    if (!expected.empty()) {
      throw Error(ErrorKind::usage,
                  format("--expect {} has no output left to go with", expected.front()));
    }
    return options;
  }

  /// If no variant compiled, throws the compiler's whole message, which says more than the table.
  static Status explain_failure(const KernelFamily& family, const TuneReport& report,
                                const Dim3& problem) {
    const Trial& nearest = report.trials.front();
    if (nearest.status == TrialStatus::does_not_compile)
      static_cast<void>(family.with(nearest.variant, problem));
    return Status::no;
  }

  std::string file_;
  std::string kernel_;
  KernelArguments arguments_;
  std::vector<std::string> parameters_;
  std::string grid_;
  std::string block_;
  std::string shared_ = "0";
  std::vector<std::string> conditions_;
  std::string size_;
  std::vector<std::string> expected_;
  std::string reference_;
  std::optional<double> tolerance_;
  std::optional<double> budget_seconds_;
  std::string output_;
  std::string family_;
  std::string device_;
  CodeOptions code_;
};

}  // namespace

Command tune_command() {
  return {"tune", "Measure the variants of a kernel, and save the fastest that is right",
          "ptxrt tune saxpy.cu saxpy --param BLOCK=64,256,1024 --grid 'ceil_div(size, BLOCK)' "
          "--block BLOCK -o tuning.json i32=1000 f32=3 in:f32=x.raw inout:f32=y.raw,out.raw",
          prepare<Tune>};
}

}  // namespace ptxrt::cli
