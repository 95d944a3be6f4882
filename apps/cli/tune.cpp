// ptxrt tune
#include <algorithm>
#include <iostream>

#include "interrupt.hpp"
#include "json.hpp"
#include "output_names.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "t4_file.hpp"
#include "tuning_output.hpp"
#include "tuning_page.hpp"
#include "tuning_run.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

bool is_in_space(const Variant& variant, const FamilyDefinition& family) {
  const auto has_value = [&](const Tunable& parameter) {
    return std::ranges::count(parameter.values, variant.text(parameter.name), &Setting::text) != 0;
  };
  return std::ranges::all_of(family.parameters, has_value) &&
         std::ranges::all_of(family.conditions,
                             [&](const Expression& e) { return e.holds(variant); });
}

class Tune {
 public:
  void declare(Options& options) {
    flags_.declare(options);
    options.add(
        {"--timeout", "SECONDS", "The time after which one run of a variant counts as a hang"},
        run_.timeout_seconds);
    options.add({"-o,--output", "JSON",
                 "Add the trials to this file of tuning results, and resume from it"},
                run_.results_file);
    options.flag("--restart", "Measure anew, and resume nothing from the -o file", run_.restart);
    options.add({"--t4", "OUT", "Write the trials in the T4 format"}, t4_);
    options.add({"--html", "OUT", "Write a page with the progress and each parameter's effect"},
                html_);
    options.add({"--replay", "T4FILE", "Search recorded times, with no kernel or device"}, replay_);
    options.add({"--merge", "JSON", "Add these tuning results to the -o file, and tune nothing"},
                merged_);
    options.add({"--device", "N|emulator", "The device to use"}, run_.device);
  }

  Status run(Output& output) {
    if (!merged_.empty()) return merge(output);
    return replay_.empty() ? tune(output) : replay(output);
  }

 private:
  Status tune(Output& output) {
    if (run_.timeout_seconds == 0) throw Error(ErrorKind::usage, "--timeout must be above 0");
    TuningJob job;
    Output messages = flags_.read(job, output);
    run_.output_files = flags_.arguments().output_files();
    run_.output_files.insert(run_.output_files.end(), {run_.results_file, t4_, html_});
    check_outputs(job, job.file, run_.output_files);

    const TuneReport report = run_tuning(job, flags_.arguments(), run_, messages);
    write_reports(report, job.family.kernel);
    if (stop_signal() != 0) {
      const bool is_saved = report.winner && !run_.results_file.empty();
      std::cerr << "ptxrt: interrupted"
                << (is_saved ? "; the same command resumes the tuning\n" : "\n");
    } else if (report.winner) {
      flags_.arguments().write_output(output);
    }
    return report.winner ? Status::yes : Status::no;
  }

  Status replay(Output& output) const {
    if (flags_.name_a_kernel() || !run_.results_file.empty()) {
      throw Error(ErrorKind::usage,
                  "--replay runs no kernel and has no device, so it takes no FILE, launch "
                  "configuration, expected values or -o; --t4 saves its trials");
    }
    TuningJob job = flags_.search_only();
    check_outputs(job, replay_, {t4_, html_});
    std::vector<Trial> recorded = read_t4(replay_);
    std::erase_if(recorded,
                  [&](const Trial& trial) { return !is_in_space(trial.variant, job.family); });
    if (recorded.empty())
      throw Error(ErrorKind::usage, format("no variant in {} meets the constraints", replay_));

    TuneOptions& options = job.options;
    options.max_trials = trial_limit(job, recorded.size());
    // Recorded times cost nothing, so without a limit on trials there is nothing to learn for.
    if (options.strategy == SearchStrategy::automatic &&
        options.max_trials.value_or(SIZE_MAX) >= recorded.size())
      options.strategy = SearchStrategy::exhaustive;
    const TuneReport report = replay_tuning(recorded, options);
    show(report, output);
    write_reports(report, replay_);

    const Trial& optimum = *std::ranges::min_element(
        recorded, {}, [](const Trial& trial) { return std::pair(trial.status, trial.ms); });
    output.json["optimum_ms"] = optimum.status == TrialStatus::measured ? Json(optimum.ms) : Json();
    if (!report.winner) return Status::no;
    output.text << format("best: {}\nthe optimum takes {:.4g} ms, which is {:.3f} of that time\n",
                          to_string(report.winner->variant), optimum.ms,
                          optimum.ms / report.winner->ms);
    return Status::yes;
  }

  Status merge(Output& output) const {
    if (run_.results_file.empty() || flags_.name_a_kernel() || flags_.name_a_space() ||
        !(replay_ + t4_ + html_).empty())
      throw Error(ErrorKind::usage, "--merge takes -o, and neither a job nor another output");
    check_output_names({run_.results_file});
    std::size_t count = 0;
    update_results(run_.results_file, [&](TuningResults& results) {
      for (const std::string& file : merged_) results.merge(TuningResults::read(file));
      count = results.winners().size();
    });
    output.json["count"] = count;
    output.text << format("{} has {}\n", run_.results_file, support::count_of(count, "winner"));
    return Status::yes;
  }

  /// Throws if a file cannot be written, or would replace an input, so that no tuning is wasted.
  void check_outputs(const TuningJob& job, const std::string& input,
                     const std::vector<std::string>& files) const {
    std::vector<std::string> inputs = job.expected_files;
    inputs.insert(inputs.end(), job.other_inputs.begin(), job.other_inputs.end());
    inputs.push_back(input);
    check_output_names(files, inputs);
    if (support::extension_of(t4_) == ".gz")
      throw Error(ErrorKind::usage, "--t4 writes plain JSON; compress it afterwards with gzip");
    for (const std::string& file : {t4_, html_}) {
      if (!file.empty()) static_cast<void>(support::OutputFile(file));
    }
  }

  void write_reports(const TuneReport& report, const std::string& title) const {
    if (!t4_.empty()) support::write_file(t4_, t4_text(report));
    if (!html_.empty()) support::write_file(html_, tuning_page(report, title));
  }

  TuningJobFlags flags_;
  TuningRunOptions run_;
  std::string t4_;
  std::string html_;
  std::string replay_;
  std::vector<std::string> merged_;
};

}  // namespace

Command tune_command() {
  return {"tune", "Search the variants of a kernel, and save the fastest that is right",
          "ptxrt tune saxpy.cu saxpy --param BLOCK=64,256,1024 --grid 'ceil_div(size, BLOCK)' "
          "--block BLOCK -o tuning.json i32=1000 f32=3 in:f32=x.raw inout:f32=y.raw,out.raw",
          prepare<Tune>};
}

}  // namespace ptxrt::cli
