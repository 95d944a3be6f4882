// ptxrt run
#include <algorithm>
#include <iostream>

#include "choose_device.hpp"
#include "code_options.hpp"
#include "json.hpp"
#include "kernel_arguments.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

Dim3 parse_extent(std::string_view option, const std::string& text) {
  const auto parts = support::split(text, ',');
  std::array<std::int64_t, 3> extent{1, 1, 1};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = support::parse_number<std::int64_t>(parts[i]);
    if (!number || i == extent.size()) {
      throw Error(ErrorKind::usage,
                  format("{} is '{}', but must be X, X,Y or X,Y,Z", option, text));
    }
    extent.at(i) = *number;
  }
  return {extent[0], extent[1], extent[2]};
}

class Run {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", "PTX, CUDA C++ (.cu), a cubin or a fatbin", true}, file_);
    options.add({"kernel", "KERNEL", "Its name; for a .cu file, a template's too", true}, kernel_);
    options.add(
        {"arguments", "ARG...",
         "T=VALUE, bytes=HEX, null, in:T=FILE, out:T:COUNT=FILE or inout:T=FILE,OUTFILE, with T "
         "one of i8 to i64, u8 to u64, f32, f64. The output file - is stdout."},
        arguments_);
    options.add({"--grid", "X[,Y,Z]", "Blocks", true}, grid_);
    options.add({"--block", "X[,Y,Z]", "Threads per block", true}, block_);
    options.add({"--shared", "BYTES", "Dynamic shared memory per block"}, shared_bytes_);
    options.add({"--device", "N|emulator", "The device to use"}, device_);
    code_.declare(options);
  }

  Status run(Output& output) {
    const LaunchConfig config{parse_extent("--grid", grid_), parse_extent("--block", block_),
                              shared_bytes_.value_or(0)};
    std::vector<std::unique_ptr<KernelArgument>> arguments;
    arguments.reserve(arguments_.size());
    for (const auto& text : arguments_) arguments.push_back(KernelArgument::parse(text));

    // Printed values have stdout to themselves.
    const bool prints = output.text && std::ranges::any_of(arguments, &KernelArgument::prints);
    Output remarks{prints ? std::cerr : output.text, output.json, output.colour && !prints};
    launch(config, arguments, remarks);
    Json& outputs = output.json["outputs"] = Json::array();
    for (const auto& argument : arguments) argument->deliver(output.text, outputs);
    return Status::yes;
  }

 private:
  void launch(const LaunchConfig& config,
              const std::vector<std::unique_ptr<KernelArgument>>& arguments, Output& output) {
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
    ArgumentList list;
    for (const auto& argument : arguments) argument->add_to(list, context);
    const double kernel_ms = context.time_ms([&] { function.launch(config, list); });
    output.json["kernel_ms"] = kernel_ms;
    output.text << format("{} ran in {:.3f} ms on {}\n", to_string(function.signature()), kernel_ms,
                          to_string(context.device()));
  }

  std::string file_;
  std::string kernel_;
  std::vector<std::string> arguments_;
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
