// ptxrt emulate
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "command.hpp"
#include "json.hpp"
#include "other_program.hpp"
#include "ptxrt/device.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// The stand-ins are beside the command in a build folder, and under lib/ once it is installed.
std::filesystem::path find_stand_ins() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* place : {"stand-ins", PTXRT_INSTALLED_STAND_INS}) {
    const auto path = (folder / place).lexically_normal();
    if (!support::is_file(path / "libcuda.so.1")) continue;
    if (path.string().find_first_of(":;") == std::string::npos) return path;
    throw Error(ErrorKind::unsupported,
                format("LD_LIBRARY_PATH cannot name {}, which has a ':' or a ';'", path.string()));
  }
  throw Error(
      ErrorKind::unsupported,
      "this ptxrt lacks its stand-ins for libcuda and libcudart\n"
      "  build the target ptxrt_stand_ins, with a toolkit that has the CUDA runtime's headers");
}

/// Puts `item` before what a variable already lists.
void prepend_to(const char* variable, std::string item, char separator) {
  if (const auto before = support::environment(variable)) item += separator + *before;
  setenv(variable, item.c_str(), 1);
}

std::vector<std::string> read_findings(const std::filesystem::path& file) {
  std::vector<std::string> findings;
  const std::string text = support::read_file(file);
  for (std::string_view rest = text; !rest.empty();)
    findings.emplace_back(support::take_until(rest, '\n'));
  return findings;
}

void summarise(const std::vector<std::string>& findings) {
  std::cerr << format("ptxrt: the sanitizer has {}\n",
                      support::count_of(findings.size(), "finding"));
  const auto mention = [&](std::string_view part) {
    return std::ranges::any_of(findings,
                               [&](const auto& one) { return support::contains(one, part); });
  };
  if (mention("PTX line ") && !mention(".cu"))
    std::cerr << "  to see their lines of CUDA source, build the program with nvcc -lineinfo\n";
}

class Emulate {
 public:
  void declare(Options& options) {
    options.add({"--arch", "sm_90", "The GPU that the program sees; sm_90 by default"}, arch_);
    options.flag("--sanitize", "Report races, missing waits and undefined values", sanitize_);
    options.add({"program", "-- PROGRAM ARG...", "The program and its arguments", true}, program_);
  }

  Status run(Output& output) const {
    set_up_environment();
    // With nothing to report afterwards, the program takes over this process.
    const bool prints_json = output.text.rdbuf() == nullptr;
    if (!sanitize_ && !prints_json) replace_process(program_);

    // A file that is named already, as by an outer `ptxrt emulate`, gets the findings too.
    const auto outer_file = support::environment("PTXRT_EMULATOR_FINDINGS");
    const support::TemporaryFolder folder;
    const auto findings_file = std::filesystem::absolute(folder / "findings");
    support::write_file(findings_file, "");
    setenv("PTXRT_EMULATOR_FINDINGS", findings_file.c_str(), 1);
    const Ending ending = run_as_child(program_, prints_json ? Stdout::to_stderr : Stdout::kept);

    const std::vector<std::string> findings = read_findings(findings_file);
    if (!findings.empty()) summarise(findings);
    if (outer_file) std::ofstream(*outer_file, std::ios::app) << support::read_file(findings_file);
    output.json["status"] = ending.signal != 0 ? Json() : Json(ending.status);
    output.json["signal"] = ending.signal != 0 ? Json(ending.signal) : Json();
    output.json["findings"] = findings;
    if (ending.signal != 0 && !prints_json) die_like_child(ending.signal);
    return findings.empty() ? static_cast<Status>(ending.status) : Status::no;
  }

 private:
  void set_up_environment() const {
    if (!arch_.empty()) setenv("PTXRT_EMULATOR_ARCH", arch_.c_str(), 1);
    // A wrong setting is refused here, and not at the program's first CUDA call.
    static_cast<void>(Device::emulator(
        {.arch = Arch(support::environment("PTXRT_EMULATOR_ARCH").value_or("sm_90"))}));
    if (sanitize_) setenv("PTXRT_EMULATOR_KEEP_GOING", "1", 1);
    prepend_to("LD_LIBRARY_PATH", find_stand_ins(), ':');
    // For programs that run nvcc to make cubins, as PyCUDA does: such a cubin then keeps its PTX.
    prepend_to("NVCC_APPEND_FLAGS", "-lineinfo", ' ');
  }

  std::string arch_;
  bool sanitize_ = false;
  std::vector<std::string> program_;
};

}  // namespace

Command emulate_command() {
  return {"emulate", "Run an unchanged CUDA program on the CPU emulator",
          "ptxrt emulate --sanitize -- ./program input.dat", prepare<Emulate>};
}

}  // namespace ptxrt::cli
