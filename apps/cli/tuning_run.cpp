#include "tuning_run.hpp"

#include <ostream>
#include <set>

#include "choose_device.hpp"
#include "interrupt.hpp"
#include "json.hpp"
#include "kernel_output.hpp"
#include "output_names.hpp"
#include "support/format.hpp"
#include "tuning_output.hpp"
#include "tuning_worker.hpp"

namespace ptxrt::cli {
namespace {

/// Checks each variant's module before its first run, which is not timed, and collects its
/// warnings.
class VariantCheck {
 public:
  VariantCheck(const std::vector<std::string>& output_files, const KernelArguments& arguments)
      : output_files_(output_files), arguments_(arguments) {}

  /// Throws if an output would replace a header that this variant includes.
  void operator()(const Selection& kernel) {
    if (!checked_.insert(kernel.variant().values()).second) return;
    const LoadReport& report = kernel.module().report();
    if (report.compilation)
      check_outputs_against_headers(output_files_, report.compilation->headers);
    note(report.diagnostics);
    note(arguments_.check_variables(kernel.module()));
  }

  /// The distinct warnings of the loads, such as for a JIT option that had no effect.
  [[nodiscard]] const std::vector<Diagnostic>& warnings() const { return warnings_; }

 private:
  void note(const std::vector<Diagnostic>& diagnostics) {
    for (const Diagnostic& said : diagnostics) {
      if (said.severity == Severity::warning && seen_.insert(said.message).second)
        warnings_.push_back(said);
    }
  }

  const std::vector<std::string>& output_files_;
  const KernelArguments& arguments_;
  std::set<Variant::Values> checked_;
  std::set<std::string> seen_;
  std::vector<Diagnostic> warnings_;
};

TuneOptions options_for(const TuningJob& job, const KernelArguments& arguments) {
  TuneOptions options = job.options;
  options.variables = arguments.variables();
  std::span<const std::string> expected = job.expected_files;
  for (const auto& argument : arguments.all()) argument->add_to_tuning(options, expected);
  if (expected.empty()) return options;
  throw Error(ErrorKind::usage,
              support::format("--expect {} has no output left to go with", expected.front()));
}

/// What the trials depend on, beside the code and the buffers, which the tuner knows.
std::string resume_text(const TuningJob& job, const KernelArguments& arguments) {
  std::string text = job.shape_text;
  for (const auto& argument : arguments.all()) {
    const auto bytes = argument->size() == 0 ? argument->content() : std::nullopt;
    text += '\n';
    if (bytes) text.append(reinterpret_cast<const char*>(bytes->data()), bytes->size());
  }
  return text;
}

/// Sets the variables that the module has: a parameter may leave one out.
void set_variables_of(const Module& module, const KernelArguments& arguments) {
  for (const auto& [name, bytes] : arguments.variables()) {
    try {
      module.global<std::byte>(name).subview(0, bytes.size()).upload(bytes);
    } catch (const NameError&) {
      continue;
    }
  }
}

}  // namespace

TuneReport run_tuning(const TuningJob& job, KernelArguments& arguments,
                      const TuningRunOptions& options, Output& output) {
  const std::string& file = options.results_file;
  TuningResults saved = results_to_add_to(file);
  if (!file.empty()) require_savable(job.family, job.keys);
  const TuningWorker worker =
      TuningWorker::start(job.options.budget_seconds, options.timeout_seconds);

  const Context context(choose_device(options.device));
  describe(output.json, context.device());
  const Dim3 problem = job.problem.value();
  output.json["kernel"] = job.family.kernel;
  output.json["problem"] = {problem.x, problem.y, problem.z};
  const KernelFamily family(context, job.family,
                            options.restart ? TuningResults() : std::move(saved));
  const ArgumentList list = arguments.upload(context);

  TuneOptions tuning = options_for(job, arguments);
  tuning.max_trials = trial_limit(job, family.variant_count());
  worker.attach(tuning);
  if (!file.empty()) {
    tuning.resume = resume_text(job, arguments);
    tuning.checkpoint = [&](const TuneReport& so_far) { add_winner(so_far, file); };
  }

  VariantCheck check_variant(options.output_files, arguments);
  const auto launch = [&](const Selection& kernel) {
    check_variant(kernel);
    kernel.launch(list);
  };
  TuneReport report;
  try {
    const KernelOutputToStderr redirected;
    report = family.tune(problem, job.keys, launch, tuning);
    worker.note_idle();
    if (report.winner && stop_signal() == 0) {
      const Selection winner = family.best(problem, job.keys);
      set_variables_of(winner.module(), arguments);
      worker.note_run(winner.variant());
      launch(winner);
    }
    context.synchronize();
    worker.note_idle();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::fault) worker.abandon(error);
    worker.note_idle();
    throw;
  }
  if (report.space != in_search_order(report).size())
    TuningWorker::exit_without_waiting_for(family);
  report.seconds += worker.earlier_seconds();
  add_winner(report, file);

  show(check_variant.warnings(), output);
  show(report, output);
  if (report.winner) {
    output.text << support::format("best on {}: {}\n", to_string(context.device()),
                                   to_string(report.winner->variant));
  } else if (!report.trials.empty() &&
             report.trials.front().status == TrialStatus::does_not_compile) {
    // This throws the compiler's whole message, which says more than the table.
    static_cast<void>(family.with(report.trials.front().variant, problem, job.keys));
  }
  return report;
}

}  // namespace ptxrt::cli
