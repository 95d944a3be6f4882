// ptxrt run
#include <ostream>

#include "choose_device.hpp"
#include "code_options.hpp"
#include "expression.hpp"
#include "json.hpp"
#include "kernel_arguments.hpp"
#include "kernel_output.hpp"
#include "output_names.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// Prints a load's report. Of a file with many kernels, it shows one and counts the others.
void print_load(LoadReport report, const std::string& symbol, std::ostream& out) {
  constexpr std::size_t max_listed_kernels = 4;
  std::size_t others = 0;
  if (report.kernels.size() > max_listed_kernels) {
    others =
        std::erase_if(report.kernels, [&](const auto& kernel) { return kernel.name != symbol; });
    report.info_log.clear();
  }
  out << report;
  if (others != 0) out << format("\n  and {} other kernels; --json has them and the log", others);
  out << std::endl;
}

class Run {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", any_code_help, true}, file_);
    options.add({"kernel", "KERNEL",
                 "The kernel's name; for a .cu file also a template, such as 'k<16>'", true},
                kernel_);
    arguments_.declare(options);
    options.add({"--grid", "X[,Y,Z]", "Blocks in the grid", true}, grid_);
    options.add({"--block", "X[,Y,Z]", "Threads per block", true}, block_);
    options.add({"--shared", "BYTES", "Dynamic shared memory per block"}, shared_bytes_);
    options.add({"--device", "N|emulator", "The device to use"}, device_);
    options.flag("--sanitize",
                 "Run on the emulator, and stop at undefined values, races and missing waits",
                 [this] { checks_.sanitize = true; });
    options.flag("--keep-going", "As --sanitize, but run to the end, and list each place once",
                 [this] { checks_.keep_going = checks_.sanitize = true; });
    options.add({"--instruction-budget", "N",
                 "Run on the emulator, and stop a block after so many instructions; 0 for never"},
                checks_.instruction_budget);
    code_.declare(options);
  }

  Status run(Output& output) {
    const LaunchConfig config{parse_extent("--grid", grid_), parse_extent("--block", block_),
                              shared_bytes_.value_or(0)};
    Output messages = arguments_.parse(output);
    check_output_names(arguments_.output_files(), {file_});
    code_.find_extern_c_types();
    launch(config, messages, !output.text || arguments_.prints());
    arguments_.write_output(output);
    const std::vector<std::string> findings = sanitizer_findings();
    if (checks_.keep_going) output.json["findings"] = findings;
    return findings.empty() ? Status::yes : Status::no;
  }

 private:
  [[nodiscard]] Device device() const {
    if (checks_ == EmulatorOptions{}) return choose_device(device_);
    const std::string name =
        device_.empty() ? support::environment("PTXRT_DEVICE").value_or("") : device_;
    EmulatorOptions options = checks_;
    if (name.starts_with("emulator")) {
      options.arch = Device::named(name).arch();
    } else if (!device_.empty()) {
      throw Error(
          ErrorKind::usage,
          format("--sanitize and --instruction-budget need the emulator, but --device is {}; "
                 "on a GPU, use compute-sanitizer",
                 device_));
    }
    return Device::emulator(options);
  }

  /// If `stdout_is_data`, stdout holds JSON or values, so the kernel's printf goes to stderr.
  void launch(const LaunchConfig& config, Output& output, bool stdout_is_data) {
    const Code code = read_code(file_);
    if (support::contains(kernel_, "<") && !support::contains(kernel_, "("))
      code_.add_name(kernel_);
    const Context context(device());
    describe(output.json, context.device());
    const Image image = code_.image_for(code, context.device(), arguments_.output_files(), output);
    const Module module = context.load(image.fatbins_with(kernel_), code_.load_options());
    output.json["jit"] = to_json(module.report());

    const Function function = module.function(kernel_);
    print_load(module.report(), function.signature().name, output.text);
    output.json["kernel"] = function.signature().name;
    show(arguments_.set_variables(module), output);
    const ArgumentList list = arguments_.upload(context);
    const double kernel_ms = [&] {
      const support::Activity activity("running", kernel_);
      std::optional<KernelOutputToStderr> redirected;
      if (stdout_is_data) redirected.emplace();
      const double ms = context.time_ms([&] { function.launch(config, list); });
      context.synchronize();
      return ms;
    }();
    output.json["kernel_ms"] = kernel_ms;
    output.text << format("{} ran in {:.3f} ms on {}\n", to_string(function.signature()), kernel_ms,
                          to_string(context.device()));
  }

  std::string file_;
  std::string kernel_;
  KernelArguments arguments_;
  std::string grid_;
  std::string block_;
  std::optional<std::size_t> shared_bytes_;
  std::string device_;
  EmulatorOptions checks_;
  CodeOptions code_;
};

}  // namespace

Command run_command() {
  return {"run", "Launch any kernel of a file, with checked arguments",
          "ptxrt run saxpy.ptx saxpy --grid 4 --block 256 i32=1000 f32=3 in:f32=x.raw "
          "inout:f32=y.raw,-",
          prepare<Run>};
}

}  // namespace ptxrt::cli
