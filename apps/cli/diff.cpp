// ptxrt diff
#include <algorithm>
#include <ostream>

#include "code_options.hpp"
#include "kernel_changes.hpp"
#include "ptxrt/names.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// One build's kernels.
struct Build {
  std::optional<Arch> arch{};
  Json kernels = Json::array();
  std::vector<Diagnostic> diagnostics{};

  [[nodiscard]] bool has_figures() const {
    return std::all_of(kernels.begin(), kernels.end(),
                       [](const Json& kernel) { return !kernel.at("registers").is_null(); });
  }
};

/// Whether a file is saved JSON. A pipe can be read only once, and is taken to be that.
bool is_baseline(const std::string& path) {
  if (!support::is_file(path) || support::extension_of(path) == ".json") return true;
  std::string start(256, '\0');
  start.resize(support::InputFile(path).read(start));
  return support::trim(support::without_byte_order_mark(start)).starts_with('{');
}

Build read_baseline(const std::string& path, const std::string& pattern) {
  const std::string text =
      support::without_byte_order_mark(support::read_file(path, Image::max_bytes));
  const auto refuse = [&](std::string_view cause) {
    return InputError(path, 0, format("this is not the output of ptxrt inspect --json: {}", cause));
  };
  constexpr int max_depth = 32;
  try {
    const Json saved = Json::parse(text, [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > max_depth) throw refuse("it is nested too deeply");
      return true;
    });
    if (saved.contains("error")) throw refuse("it records a run that failed");
    if (!saved.at("kernels").is_array()) throw refuse("its 'kernels' is not a list");
    for (const Json& said : saved.value("diagnostics", Json::array())) {
      if (said.at("severity") != "error") continue;
      throw InputError(path, 0,
                       "this baseline is of code that did not load: " +
                           support::printable(said.at("message").get<std::string>()));
    }
    Build build;
    if (!saved.at("arch").is_null()) build.arch = Arch(saved.at("arch").get<std::string>());
    for (const Json& kernel : saved.at("kernels")) {
      if (pattern.empty() || name_matches(kernel.at("name").get<std::string>(), pattern))
        build.kernels.push_back(kernel);
    }
    for (const Json& kernel : build.kernels) require_keys(kernel);
    return build;
  } catch (const Json::exception& error) {
    throw refuse(error.what());
  }
}

class Diff {
 public:
  void declare(Options& options) {
    options.add({"old", "OLD", "The earlier build, or its saved output of inspect --json", true},
                old_);
    options.add({"new", "NEW", any_code_help, true}, new_);
    code_.declare_arch(options);
    declare_kernel_pattern(options, pattern_);
    options.add({"--block", "N", "Compare occupancy only at this many threads per block"},
                threads_);
    options.add({"--shared", "BYTES", "Dynamic shared memory per block, for occupancy"},
                shared_bytes_);
    code_.declare(options);
  }

  Status run(Output& output) const {
    output.json["ok"] = false;
    if (threads_ && (*threads_ == 0 || *threads_ > DeviceLimits{}.threads_per_block))
      throw Error(ErrorKind::usage, format("--block is {}, but must be from 1 to 1024", *threads_));
    const Build before = read_build(old_, code_.arch());
    const Build after = read_build(new_, code_.arch() ? code_.arch() : gpu_of(before));
    if (before.kernels.empty() && after.kernels.empty() && !pattern_.empty())
      throw NameError(format("neither file has a kernel that matches '{}'", pattern_), {});
    output.json["arch"] = after.arch ? Json(to_string(*after.arch)) : Json();

    show(after.diagnostics, output);
    const bool loads = !has_errors(after.diagnostics);
    if (loads && before.has_figures() && !after.has_figures())
      throw Error(ErrorKind::no_compiler, format("cannot tell: there are no figures for {}", new_));
    if (!before.has_figures() || has_errors(before.diagnostics)) {
      show(
          {{.severity = Severity::warning,
            .file = old_,
            .message = "it has no figures for this architecture, so only signatures are compared"}},
          output);
    }

    const auto changes = compare_kernels(before.kernels, after.kernels, threads_);
    output.json["kernels"] = Json::array();
    for (const KernelChange& change : changes) show_change(change, output);
    const auto regressions = std::ranges::count_if(changes, &KernelChange::is_regression);
    const bool ok = loads && regressions == 0;
    output.json["ok"] = ok;
    output.text << format("{}: {} on {}, {} unchanged, {}{}\n", ok ? "yes" : "no",
                          support::count_of(changes.size(), "kernel"),
                          to_string(after.arch.value_or(Arch{})),
                          std::ranges::count(changes, "none", &KernelChange::change),
                          support::count_of(regressions, "regression"),
                          loads ? "" : ", and the new build will not load");
    return ok ? Status::yes : Status::no;
  }

 private:
  static std::optional<Arch> gpu_of(const Build& build) {
    return build.arch ? std::optional(Arch(build.arch->number)) : std::nullopt;
  }

  [[nodiscard]] Build read_build(const std::string& path, std::optional<Arch> arch) const {
    if (is_baseline(path)) {
      Build saved = read_baseline(path, pattern_);
      if (!arch || !saved.arch || saved.arch->number == arch->number) return saved;
      throw Error(ErrorKind::usage, format("{} was saved for {}, but the comparison is for {}",
                                           path, to_string(*saved.arch), to_string(*arch)));
    }
    const Code code = read_code(path);
    const InspectOptions options{.arch = arch ? arch : code_.arch_for(code),
                                 .jit = code_.jit_options(),
                                 .dynamic_shared_bytes = shared_bytes_.value_or(0),
                                 .kernels = pattern_,
                                 .spills = SpillTrace::all};
    const auto* source = std::get_if<Source>(&code);
    try {
      const Inspection found = source != nullptr
                                   ? inspect(*source, code_.compile_options(), options)
                                   : inspect(std::get<Image>(code), options);
      Build build{.arch = found.arch, .diagnostics = found.diagnostics};
      for (const auto& kernel : found.kernels) build.kernels.push_back(to_json(kernel));
      return build;
    } catch (const NameError&) {
      return {.arch = options.arch};  // The pattern's kernels are all new, or all gone.
    }
  }

  static void show_change(const KernelChange& change, Output& output) {
    const auto symbol =
        (change.after.is_null() ? change.before : change.after).at("name").get<std::string>();
    const std::string demangled = demangle(symbol);
    Json& json = output.json["kernels"].emplace_back();
    json["name"] = symbol;
    json["demangled"] = demangled;
    json["change"] = change.change;
    json["regression"] = change.is_regression;
    json["details"] = change.details;
    json["before"] = change.before;
    json["after"] = change.after;
    if (change.change == "none") return;
    output.text << support::printable(
                       format("{} {}: {}", change.is_regression ? "WORSE  " : "changed",
                              qualified_name(demangled),
                              change.details.empty() ? std::string(change.change)
                                                     : support::join(change.details, "; ")))
                << '\n';
  }

  std::string old_;
  std::string new_;
  std::string pattern_;
  std::optional<std::size_t> threads_;
  std::optional<std::size_t> shared_bytes_;
  CodeOptions code_;
};

}  // namespace

Command diff_command() {
  return {"diff",
          "Show what a change did to each kernel's signature, registers, spills and occupancy",
          "ptxrt diff baseline.json libkernels.a --arch sm_90", prepare<Diff>};
}

}  // namespace ptxrt::cli
