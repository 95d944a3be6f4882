#include "code_options.hpp"

#include <ostream>

#include "json.hpp"
#include "output_names.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

Arch default_arch() {
  if (support::environment("PTXRT_DEVICE")) return Device::preferred().arch();
  const auto gpus = Device::all();
  return gpus.empty() ? Arch(80) : gpus.front().arch();
}

}  // namespace

Code read_code(const std::string& path) {
  const auto extension = support::extension_of(path);
  if (extension != ".cu" && extension != ".cuh") return Image::read(path);
  Source source = Source::read(path);
  if (support::trim(source.text).empty()) throw InputError(path, 0, "the file is empty");
  return source;
}

void declare_driver(Options& options, std::string& text) {
  options.add(
      {"--driver", "12.2", "The CUDA version of the driver, or its version such as 535.54.03"},
      text);
}

DriverVersion parse_driver(const std::string& text) {
  if (text.empty()) return {};
  std::string_view rest = text;
  support::consume(rest, "r");
  const int first = support::parse_number<int>(support::take_until(rest, '.')).value_or(0);
  const auto version = first >= 100 ? ptx::cuda_for_branch(first) : Version::parse(text);
  if (version) return {version, first > ptx::newest_branch()};
  throw Error(ErrorKind::usage,
              support::format("--driver is '{}', but must be a CUDA version such as 12.2, or a "
                              "driver's such as 535.54",
                              text));
}

void declare_kernel_pattern(Options& options, std::string& pattern) {
  options.add(
      {"--kernel", "PATTERN", "Only the kernels whose names have this text, or match 'gemm*'"},
      pattern);
}

void declare_jit(Options& options, std::vector<std::string>& assignments) {
  options.add({"--jit", "KEY=VALUE",
               "A JIT option: threads_per_block, max_threads_per_block, min_blocks_per_sm, "
               "max_registers, optimization_level, target, load_cache, line_info, debug_info, "
               "force_compile"},
              assignments);
}

LoadOptions parse_jit(const std::vector<std::string>& assignments) {
  LoadOptions options;
  for (const auto& assignment : assignments) options.set(assignment);
  return options;
}

void CodeOptions::declare(Options& options) {
  options.add({"-I,--include", "DIR", "Look for headers here too"}, include_dirs_);
  options.add({"-D,--define", "NAME=VALUE", "Define a macro"}, defines_);
  options.add({"--name", "EXPRESSION", "Instantiate a template, such as 'k<16>'"}, names_);
  options.add({"--nvrtc", "OPTION", "Pass an option to NVRTC, as in --nvrtc=--use_fast_math"},
              flags_);
  options.add({"--nvcc", "OPTION", "Pass an option to nvcc, as in --nvcc=--extended-lambda"},
              nvcc_flags_);
  options.add({"--compiler",
               "",
               "The compiler of a source; with auto, nvcc steps in where NVRTC fails",
               false,
               {"auto", "nvrtc", "nvcc"}},
              compiler_);
  declare_jit(options, jit_);
  options.flag("--no-cache", "Compile anew, and neither read nor write ptxrt's cache", [this] {
    no_cache_ = true;
    set_default_cache(Cache::none());
  });
}

void CodeOptions::declare_arch(Options& options) {
  options.add({"--arch", "sm_90", "The architecture; by default the file's own, else the GPU's"},
              arch_);
}

std::optional<Arch> CodeOptions::arch() const {
  return arch_.empty() ? std::nullopt : std::optional(Arch(arch_));
}

std::optional<Arch> CodeOptions::arch_for(const Code& code) const {
  return arch_.empty() && std::holds_alternative<Source>(code) ? default_arch() : arch();
}

CompileOptions CodeOptions::compile_options() const {
  CompileOptions options{.include_dirs = {include_dirs_.begin(), include_dirs_.end()},
                         .names = names_,
                         .flags = flags_,
                         .extern_c_types = extern_c_types_,
                         .compiler = compiler_named(compiler_),
                         .nvcc_flags = nvcc_flags_};
  const LoadOptions jit = jit_options();
  options.line_info = jit.line_info;
  options.debug_info = jit.debug_info;
  for (const auto& define : defines_) options.define(define);
  return options;
}

bool CodeOptions::needs_assembler_options() const {
  const LoadOptions jit = jit_options();
  return jit != LoadOptions{.line_info = jit.line_info, .debug_info = jit.debug_info};
}

LoadOptions CodeOptions::load_options() const {
  LoadOptions options = jit_options();
  options.force_compile = options.force_compile || no_cache_;
  return options;
}

Image CodeOptions::image_for(const Code& code, const Device& device,
                             const std::vector<std::string>& output_files, Output& output) const {
  const auto* source = std::get_if<Source>(&code);
  if (source == nullptr) return std::get<Image>(code);
  CompileOptions options = compile_options();
  options.arch = target_for(device);
  options.line_info = !options.debug_info;
  const Compilation compiled = compile(*source, options);
  check_outputs_against_headers(output_files, compiled.report.headers);
  show(compiled.report.diagnostics, output);
  return compiled.image;
}

void show(const std::vector<Diagnostic>& diagnostics, Output& output) {
  for (const auto& diagnostic : diagnostics)
    output.text << to_string(diagnostic, output.colour) << '\n';
  Json& list = output.json["diagnostics"];
  if (list.is_null()) list = Json::array();
  for (auto& entry : to_json(diagnostics)) list.push_back(std::move(entry));
}

}  // namespace ptxrt::cli
