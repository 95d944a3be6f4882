// ptxrt bind
#include "ptxrt/bind.hpp"

#include <ostream>

#include "code_options.hpp"
#include "json.hpp"
#include "output_names.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

class Bind {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", any_code_help, true}, file_);
    options.add({"-o,--output", "HEADER", "The header to write", true}, output_);
    options.add({"--namespace", "NAME", "The namespace of the class"}, name_space_);
    code_.declare_arch(options);
    code_.declare(options);
  }

  Status run(Output& output) const {
    check_output_names({output_}, {file_});
    const std::string stem = std::filesystem::path(file_).stem();
    const auto kernels = signatures(read_code(file_), output);
    if (kernels.empty()) {
      throw InputError(file_, 0, "there are no kernels to bind; a template needs --name 'k<16>'");
    }
    support::write_file(output_, binding_header(kernels, {stem, name_space_}));

    output.json["class"] = binding_class_name(stem);
    for (const auto& kernel : kernels) output.json["kernels"].push_back(to_json(kernel, {}));
    output.text << support::format("{}: class {} launches {}\n", output_, binding_class_name(stem),
                                   support::count_of(kernels.size(), "kernel"));
    return Status::yes;
  }

 private:
  std::vector<Signature> signatures(const Code& code, Output& output) const {
    const auto* source = std::get_if<Source>(&code);
    output.json["diagnostics"] = Json::array();
    if (source == nullptr) return std::get<Image>(code).kernels();
    CompileOptions options = code_.compile_options();
    options.arch = code_.arch();
    const Compilation compiled = compile(*source, options);
    check_outputs_against_headers({output_}, compiled.report.headers);
    show(compiled.report.diagnostics, output);
    return source_signatures(compiled.image, *source, options);
  }

  std::string file_;
  std::string output_;
  std::string name_space_;
  CodeOptions code_;
};

}  // namespace

Command bind_command() {
  return {"bind", "Write a C++ header with a typed launcher for each kernel",
          "ptxrt bind saxpy.cu -o saxpy_kernels.hpp", prepare<Bind>};
}

}  // namespace ptxrt::cli
