// ptxrt check
#include <algorithm>
#include <ostream>

#include "check_reports.hpp"
#include "code_options.hpp"
#include "json.hpp"
#include "output_names.hpp"
#include "ptxrt/inspect.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/parallel.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// The check of one file on one architecture.
struct CheckJob {
  const std::variant<Code, Error>* input;  ///< The file's content, or why it cannot be read.
  Verdict verdict;
  std::optional<Inspection> inspection{};
  std::optional<Error> error{};
  std::vector<std::filesystem::path> headers{};
};

/// Bad input outranks a no, and a no outranks a doubt.
Status overall_status(const std::vector<Verdict>& verdicts) {
  for (const Status status : {Status::bad_input, Status::no, Status::unavailable}) {
    if (std::ranges::count(verdicts, status, &Verdict::status) != 0) return status;
  }
  return Status::yes;
}

/// --kernel must match something, but need not match in every file.
void pass_files_without_a_match(std::vector<CheckJob>& jobs) {
  const auto lacks_match = [](const CheckJob& job) {
    return job.error && job.error->kind() == ErrorKind::not_found;
  };
  if (std::ranges::all_of(jobs, lacks_match)) return;
  for (CheckJob& job : jobs) {
    if (!lacks_match(job)) continue;
    Verdict& verdict = job.verdict;
    verdict = {verdict.file, verdict.arch, Status::yes,
               format("skipped: {} has no kernel that matches", verdict.file)};
    job.error.reset();
  }
}

Json result_json(const CheckJob& job) {
  const Verdict& verdict = job.verdict;
  Json json;
  json["file"] = verdict.file;
  json["arch"] = verdict.arch ? Json(to_string(*verdict.arch)) : Json();
  json["ok"] = verdict.status == Status::yes;
  json["status"] = static_cast<int>(verdict.status);
  json["diagnostics"] = to_json(verdict.diagnostics);
  return json;
}

class Check {
 public:
  void declare(Options& options) {
    options.add({"files", "FILE...", any_code_help, true}, files_);
    options.add(
        {"--arch", "sm_80,sm_90", "The architectures; by default each file's own, else the GPU's"},
        architectures_);
    declare_driver(options, driver_text_);
    options.add({"--device", "N|emulator", "Take the architecture and the driver from this device"},
                device_name_);
    declare_kernel_pattern(options, budget_.kernels);
    options.add({"--max-registers", "N", "Fail if a kernel uses more registers"},
                budget_.max_registers);
    options.flag("--no-spills", "Fail if a kernel spills registers", budget_.no_spills);
    options.add({"--max-stack", "BYTES", "Fail if a kernel uses more stack per thread"},
                budget_.max_stack_bytes);
    options.add({"--max-shared", "BYTES", "Fail if a kernel uses more shared memory per block"},
                budget_.max_shared_bytes);
    options.add({"--min-occupancy", "FRACTION", "Fail if a kernel's occupancy at --block is lower"},
                budget_.min_occupancy);
    options.add({"--block", "N", "Threads per block, for --min-occupancy"},
                budget_.threads_per_block);
    options.add({"--shared", "BYTES", "Dynamic shared memory per block, for the budgets"},
                shared_bytes_);
    options.add({"--sarif", "OUT", "Also write the findings as SARIF, for code review"}, sarif_);
    options.add({"--junit", "OUT", "Also write the verdicts as JUnit XML, for a test report"},
                junit_);
    code_.declare(options);
  }

  Status run(Output& output) {
    output.json["ok"] = false;
    settle_options();
    std::vector<std::variant<Code, Error>> inputs;
    inputs.reserve(files_.size());
    std::vector<CheckJob> jobs;
    for (const std::string& file : files_) {
      try {
        inputs.emplace_back(read_code(file));
      } catch (const Error& error) {
        inputs.emplace_back(error);
      }
      for (const auto& arch : targets_for(inputs.back()))
        jobs.push_back({&inputs.back(), {file, arch}});
    }
    support::run_jobs(jobs.size(), [&](std::size_t i) { judge(jobs[i], jobs.size() == 1); });

    pass_files_without_a_match(jobs);

    std::vector<Verdict> verdicts;
    for (const CheckJob& job : jobs) {
      check_outputs_against_headers({sarif_, junit_}, job.headers);
      verdicts.push_back(job.verdict);
      output.json["results"].push_back(result_json(job));
    }
    if (!sarif_.empty()) support::write_file(sarif_, to_sarif(verdicts));
    if (!junit_.empty()) support::write_file(junit_, to_junit(verdicts));

    // A single check reports its error as any command does, and has the JSON keys of inspect.
    if (const auto& error = jobs.front().error; error && jobs.size() == 1) throw Error(*error);
    if (const auto& only = jobs.front().inspection) describe(output.json, *only);
    for (const CheckJob& job : jobs) {
      show(job.error ? job.error->diagnostics() : job.verdict.diagnostics, output);
      output.text << support::printable(job.verdict.summary) << '\n';
    }
    if (jobs.size() > 1) {
      output.text << format("{} of {} checks passed\n",
                            std::ranges::count(verdicts, Status::yes, &Verdict::status),
                            jobs.size());
    }
    output.json["ok"] = overall_status(verdicts) == Status::yes;
    return overall_status(verdicts);
  }

 private:
  void settle_options() {
    if (budget_.min_occupancy.has_value() != budget_.threads_per_block.has_value())
      throw Error(ErrorKind::usage, "--min-occupancy and --block must be given together");
    check_output_names({sarif_, junit_}, files_);
    budget_.dynamic_shared_bytes = shared_bytes_.value_or(0);
    budget_.jit = code_.jit_options();
    driver_ = parse_driver(driver_text_);
    if (!device_name_.empty()) device_ = Device::named(device_name_);
    budget_.driver = driver_.cuda;
    if (device_ && !driver_.cuda) budget_.driver = device_->properties().driver;
    for (const std::string& list : architectures_) {
      for (const auto name : support::split(list, ',')) {
        const Arch arch(support::trim(name));
        if (std::ranges::count(targets_, arch) == 0) targets_.emplace_back(arch);
      }
    }
  }

  [[nodiscard]] std::vector<std::optional<Arch>> targets_for(
      const std::variant<Code, Error>& input) const {
    if (!targets_.empty()) return targets_;
    if (device_) return {device_->arch()};
    const auto* code = std::get_if<Code>(&input);
    return {code != nullptr ? code_.arch_for(*code) : std::nullopt};
  }

  [[nodiscard]] CheckResult check_code(const Code& code, const CheckOptions& options) const {
    const auto* source = std::get_if<Source>(&code);
    if (source == nullptr) return check(std::get<Image>(code), options);
    CompileOptions compile_options = code_.compile_options();
    // For a device, a source is judged as Context::load() would compile it.
    if (device_ && targets_.empty()) compile_options.arch = target_for(*device_);
    return check(*source, compile_options, options);
  }

  [[nodiscard]] CheckResult decide(const CheckJob& job) const {
    if (const auto* unreadable = std::get_if<Error>(job.input)) throw Error(*unreadable);
    CheckOptions options = budget_;
    options.arch = job.verdict.arch;
    CheckResult result = check_code(std::get<Code>(*job.input), options);
    options.driver.reset();
    if (!result.ok && driver_.is_lower_bound &&
        check_code(std::get<Code>(*job.input), options).ok) {
      throw Error(
          ErrorKind::unsupported,
          format("cannot tell whether {} passes: ptxrt does not know driver {}; give the CUDA "
                 "version that nvidia-smi shows",
                 job.verdict.file, driver_text_));
    }
    return result;
  }

  void judge(CheckJob& job, bool keep_inspection) const {
    const support::Stopwatch stopwatch;
    Verdict& verdict = job.verdict;
    try {
      auto [ok, inspection] = decide(job);
      if (!verdict.arch && inspection.arch) verdict.arch = Arch(inspection.arch->number);
      verdict.status = ok ? Status::yes : Status::no;
      verdict.diagnostics = inspection.diagnostics;
      verdict.summary = summary_of(verdict, inspection);
      job.headers = inspection.headers;
      if (keep_inspection) job.inspection = std::move(inspection);
    } catch (const Error& error) {
      if (const auto* failed = dynamic_cast<const CompileError*>(&error))
        job.headers = failed->report().headers;
      job.error = error;
      verdict.status = status_for(error.kind());
      verdict.diagnostics = error.diagnostics();
      if (verdict.status != Status::no || !has_errors(verdict.diagnostics))
        verdict.diagnostics.insert(verdict.diagnostics.begin(),
                                   {.file = verdict.file, .message = error.summary()});
      const std::string reason = support::replaced(error.summary(), "\n  ", "; ");
      verdict.summary =
          verdict.status == Status::no
              ? "no: " + reason
              : format("no answer{}: {}", verdict.arch ? " for " + to_string(*verdict.arch) : "",
                       reason);
    }
    verdict.seconds = stopwatch.elapsed_ms() / 1000;
  }

  [[nodiscard]] std::string summary_of(const Verdict& verdict, const Inspection& inspection) const {
    std::string where = verdict.arch ? " on " + to_string(*verdict.arch) : "";
    if (budget_.driver) where += " under a driver for " + ptx::describe_driver(*budget_.driver);
    if (verdict.status == Status::yes) {
      const bool has_budget = budget_.max_registers || budget_.no_spills ||
                              budget_.max_stack_bytes || budget_.max_shared_bytes ||
                              budget_.min_occupancy;
      return format("yes: {} will load{}{}", verdict.file, where,
                    has_budget ? ", within the budget" : "");
    }
    const bool fails_to_load = std::ranges::any_of(verdict.diagnostics, [](const Diagnostic& said) {
      return said.severity == Severity::error && said.rule.empty();
    });
    if (!fails_to_load) return format("no: {} is over the budget{}", verdict.file, where);
    // A library may have fatbins for one GPU alone, whose kernels it never launches on another.
    const auto& images = inspection.images;
    const bool is_one_of_many = !images.empty() && images.back().entry.fatbin != 0 &&
                                std::ranges::any_of(images, &ImageInspection::selected);
    return is_one_of_many ? format("no: not all of {} will load{}", verdict.file, where)
                          : format("no: {} will not load{}", verdict.file, where);
  }

  std::vector<std::string> files_;
  std::vector<std::string> architectures_;
  std::string driver_text_;
  std::string device_name_;
  std::optional<std::size_t> shared_bytes_;
  std::string sarif_;
  std::string junit_;
  CodeOptions code_;

  CheckOptions budget_;
  DriverVersion driver_;
  std::optional<Device> device_;
  std::vector<std::optional<Arch>> targets_;
};

}  // namespace

Command check_command() {
  return {"check", "Say whether files will load on GPUs under a driver, within budgets",
          "ptxrt check kernels.ptx libkernels.a --arch sm_80,sm_90 --driver 12.2 --no-spills",
          prepare<Check>};
}

}  // namespace ptxrt::cli
