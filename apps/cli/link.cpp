// ptxrt link
#include "ptxrt/link.hpp"

#include <algorithm>

#include "code_options.hpp"
#include "compilation.hpp"
#include "output_names.hpp"
#include "support/files.hpp"

namespace ptxrt::cli {
namespace {

class Link {
 public:
  void declare(Options& options) {
    options.add({"files", "FILE...",
                 "CUDA C++, PTX, relocatable cubins, LTO-IR, objects and libraries", true},
                files_);
    options.add({"-o,--output", "OUT", "The cubin to write", true}, output_);
    code_.declare_arch(options);
    code_.declare(options);
  }

  Status run(Output& output) const {
    const auto extension = support::extension_of(output_);
    if (extension == ".ptx" || extension == ".ltoir" || extension == ".cu" || extension == ".cuh") {
      throw Error(ErrorKind::usage, "-o is '" + output_ + "', but a link makes a .cubin");
    }
    check_output_names({output_}, files_);
    std::vector<Code> inputs;
    inputs.reserve(files_.size());
    for (const auto& file : files_) inputs.push_back(read_code(file));
    return build_and_report([&] { return build(inputs, output); }, output_, output);
  }

 private:
  Compilation build(const std::vector<Code>& inputs, Output& output) const {
    LinkOptions options{.arch = code_.arch(), .name = output_, .jit = code_.jit_options()};
    const auto has_target = [](const Image& image) { return image.target().has_value(); };
    std::vector<Image> images;
    for (const Code& code : inputs) {
      if (const auto* image = std::get_if<Image>(&code)) images.push_back(*image);
    }
    if (!options.arch && std::ranges::none_of(images, has_target)) {
      const Arch gpu = code_.arch_for(Source{}).value_or(80);
      const auto suits_gpu = [gpu](const Image& image) {
        const auto entries = image.entries();
        return entries.empty() || std::ranges::any_of(entries, [gpu](const ImageEntry& entry) {
                 return entry.kind == ImageKind::cubin ? entry.arch.cubin_runs_on(gpu)
                                                       : entry.arch.ptx_runs_on(gpu);
               });
      };
      if (std::ranges::all_of(images, suits_gpu)) options.arch = gpu;
    }
    CompileOptions compile_options = code_.compile_options();
    compile_options.arch = link_target(images, options.arch);
    compile_options.relocatable = true;

    // Libraries resolve only what came before them, so the order is kept.
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (const auto* source = std::get_if<Source>(&inputs[i])) {
        const Compilation compiled = compile(*source, compile_options);
        check_outputs_against_headers({output_}, compiled.report.headers);
        show(compiled.report.diagnostics, output);
        images.insert(images.begin() + static_cast<std::ptrdiff_t>(i), compiled.image);
      }
    }
    return link(images, options);
  }

  std::vector<std::string> files_;
  std::string output_;
  CodeOptions code_;
};

}  // namespace

Command link_command() {
  return {"link", "Link several files into one cubin",
          "ptxrt link kernels.ptx helpers.cu -o all.cubin --arch sm_90", prepare<Link>};
}

}  // namespace ptxrt::cli
