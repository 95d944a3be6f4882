// ptxrt check
#include <ostream>

#include "code_options.hpp"
#include "json.hpp"
#include "ptxrt/inspect.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// Parses a CUDA version such as 12.2, or a driver version such as 535.54.03 or r535.
Version parse_driver(const std::string& text) {
  std::string_view rest = text;
  support::consume(rest, "r");
  const int first = support::parse_number<int>(support::take_until(rest, '.')).value_or(0);
  const auto version = first >= 100 ? ptx::cuda_for_branch(first) : Version::parse(text);
  if (version) return *version;
  throw Error(
      ErrorKind::usage,
      format(
          "--driver is '{}', but must be a CUDA version such as 12.2, or a driver's such as 535.54",
          text));
}

class Check {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", "PTX, CUDA C++ (.cu), a cubin or a fatbin", true}, file_);
    code_.declare_arch(options);
    options.add(
        {"--driver", "12.2", "The CUDA version of the driver, or its version such as 535.54.03"},
        driver_);
    options.add({"--device", "N|emulator", "Take the architecture and the driver from this device"},
                device_);
    options.add({"--max-registers", "N", "Fail if a kernel uses more registers"}, max_registers_);
    options.flag("--no-spills", "Fail if a kernel spills registers", no_spills_);
    code_.declare(options);
  }

  Status run(Output& output) const {
    output.json["ok"] = false;
    const Code code = read_code(file_);
    CheckOptions options{.arch = code_.arch(),
                         .max_registers = max_registers_,
                         .no_spills = no_spills_,
                         .jit = code_.jit_options()};
    if (!driver_.empty()) options.driver = parse_driver(driver_);
    if (!device_.empty()) {
      const DeviceProperties device = Device::named(device_).properties();
      options.arch = options.arch.value_or(device.arch);
      options.driver = options.driver.value_or(device.driver);
    }
    if (!options.arch) options.arch = code_.arch_for(code);

    const auto* source = std::get_if<Source>(&code);
    const CheckResult result = source != nullptr ? check(*source, code_.compile_options(), options)
                                                 : check(std::get<Image>(code), options);
    output.json["ok"] = result.ok;
    describe(output.json, result.inspection);
    show(result.inspection.diagnostics, output);

    std::string where =
        result.inspection.arch ? " on " + to_string(Arch(result.inspection.arch->number)) : "";
    if (options.driver) where += " under a driver for " + ptx::describe_driver(*options.driver);
    const bool has_budget = max_registers_ || no_spills_;
    output.text << (result.ok ? format("yes: {} will load{}{}\n", file_, where,
                                       has_budget ? ", within the budget" : "")
                              : format("no: {} {}will not load{}\n", file_,
                                       has_budget ? "is over the budget, or " : "", where));
    return result.ok ? Status::yes : Status::no;
  }

 private:
  std::string file_;
  std::string driver_;
  std::string device_;
  std::optional<std::size_t> max_registers_;
  bool no_spills_ = false;
  CodeOptions code_;
};

}  // namespace

Command check_command() {
  return {"check", "Say whether a file will load on a GPU under a driver, within a budget",
          "ptxrt check kernels.ptx --arch sm_80 --driver 12.2 --no-spills", prepare<Check>};
}

}  // namespace ptxrt::cli
