// ptxrt compile
#include <ostream>

#include "code_options.hpp"
#include "compilation.hpp"
#include "output_names.hpp"
#include "ptxrt/link.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

ImageKind kind_to_write(const std::filesystem::path& path) {
  const auto extension = support::extension_of(path);
  if (path.empty() || extension == ".cubin") return ImageKind::cubin;
  if (extension == ".ptx") return ImageKind::ptx;
  if (extension == ".ltoir") return ImageKind::lto_ir;
  throw Error(ErrorKind::usage,
              format("-o is '{}', but must end in .ptx, .cubin or .ltoir", path.string()));
}

/// A compiler does not look at inline PTX unless it goes on to machine code, so PTX is assembled
/// before it is written. PTX that awaits a link cannot be.
Compilation with_assembly_checked(Compilation ptx) {
  if (ptx.report.relocatable || !ptx.image.undefined().empty()) return ptx;
  try {
    assemble(ptx.image, {.arch = ptx.report.arch});
  } catch (const CompileError& error) {
    CompileReport& report = ptx.report;
    report.log += error.report().log;
    report.diagnostics.insert(report.diagnostics.end(), error.diagnostics().begin(),
                              error.diagnostics().end());
    throw CompileError(
        format("the PTX of {} will not assemble for {}", report.name, to_string(report.arch)),
        report);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    std::string_view reason = error.summary();
    ptx.report.diagnostics.push_back(
        {.severity = Severity::note,
         .file = ptx.report.name,
         .message = format("inline PTX is unchecked: {}", support::take_until(reason, '\n'))});
  }
  return ptx;
}

class Compile {
 public:
  void declare(Options& options) {
    options.add({"file", "FILE", "CUDA C++ (.cu) or PTX", true}, file_);
    options.add(
        {"-o,--output", "OUT", "A .ptx, .cubin or .ltoir file; without it, only the report"},
        output_);
    code_.declare_arch(options);
    options.flag("--relocatable", "Compile a source for ptxrt link", relocatable_);
    code_.declare(options);
  }

  Status run(Output& output) const {
    const ImageKind kind = kind_to_write(output_);
    check_output_names({output_}, {file_});
    const Code code = read_code(file_);
    return build_and_report([&] { return build(code, kind); }, output_, output);
  }

 private:
  [[nodiscard]] Compilation build(const Code& code, ImageKind kind) const {
    const LoadOptions jit = code_.jit_options();
    const auto* source = std::get_if<Source>(&code);
    if (source == nullptr) {
      if (kind != ImageKind::cubin || relocatable_) {
        throw Error(
            ErrorKind::usage,
            format("{} is not a .cu file, so it compiles only to a finished .cubin", file_));
      }
      return assemble(std::get<Image>(code), {code_.arch(), jit});
    }

    CompileOptions options = code_.compile_options();
    options.output = kind;
    options.arch = kind == ImageKind::ptx ? code_.arch() : code_.arch_for(code);
    options.relocatable = relocatable_;
    if (!code_.needs_assembler_options()) {
      Compilation made = compile(*source, options);
      return kind == ImageKind::ptx ? with_assembly_checked(std::move(made)) : std::move(made);
    }
    if (kind != ImageKind::cubin || relocatable_) {
      throw Error(
          ErrorKind::usage,
          "of the JIT options, only line_info and debug_info apply short of a finished .cubin");
    }

    options.output = ImageKind::ptx;
    const Compilation ptx = compile(*source, options);
    Compilation cubin = assemble(ptx.image, {options.arch, jit});
    cubin.report.headers = ptx.report.headers;
    if (ptx.report.cache == CacheUse::miss) cubin.report.cache = CacheUse::miss;
    cubin.report.compile_ms += ptx.report.compile_ms;
    cubin.report.log.insert(0, ptx.report.log);
    auto& diagnostics = cubin.report.diagnostics;
    diagnostics.insert(diagnostics.begin(), ptx.report.diagnostics.begin(),
                       ptx.report.diagnostics.end());
    return cubin;
  }

  std::string file_;
  std::string output_;
  bool relocatable_ = false;
  CodeOptions code_;
};

}  // namespace

Command compile_command() {
  return {"compile", "Compile CUDA C++ to PTX or a cubin, or PTX to a cubin",
          "ptxrt compile scale.cu --name 'scale<float>' -D TILE=16 -o scale.ptx", prepare<Compile>};
}

}  // namespace ptxrt::cli
