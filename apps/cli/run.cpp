// ptxrt run
#include <ostream>

#include "choose_device.hpp"
#include "code_options.hpp"
#include "expression.hpp"
#include "json.hpp"
#include "kernel_arguments.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

class Run {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", "PTX, CUDA C++ (.cu), a cubin or a fatbin", true}, file_);
    options.add({"kernel", "KERNEL", "Its name; for a .cu file, a template's too", true}, kernel_);
    arguments_.declare(options);
    options.add({"--grid", "X[,Y,Z]", "Blocks", true}, grid_);
    options.add({"--block", "X[,Y,Z]", "Threads per block", true}, block_);
    options.add({"--shared", "BYTES", "Dynamic shared memory per block"}, shared_bytes_);
    options.add({"--device", "N|emulator", "The device to use"}, device_);
    code_.declare(options);
  }

  Status run(Output& output) {
    const LaunchConfig config{parse_extent("--grid", grid_), parse_extent("--block", block_),
                              shared_bytes_.value_or(0)};
    Output remarks = arguments_.parse(output);
    launch(config, remarks);
    arguments_.deliver(output);
    return Status::yes;
  }

 private:
  void launch(const LaunchConfig& config, Output& output) {
    const Code code = read_code(file_);
    if (support::contains(kernel_, "<") && !support::contains(kernel_, "("))
      code_.add_name(kernel_);
    const Context context(choose_device(device_));
    describe(output.json, context.device());
    const Module module =
        context.load(code_.image_for(code, context.device(), output), code_.load_options());
    output.json["jit"] = to_json(module.report());
    output.text << module.report() << std::endl;

    const Function function = module.function(kernel_);
    output.json["kernel"] = function.signature().name;
    const ArgumentList list = arguments_.upload(context);
    const double kernel_ms = context.time_ms([&] { function.launch(config, list); });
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
