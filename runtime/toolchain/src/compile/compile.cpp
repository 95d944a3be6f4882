#include <algorithm>

#include "cache/store.hpp"
#include "compile/fallback.hpp"
#include "compile/includes.hpp"
#include "compile/keys.hpp"
#include "compile/line_ends.hpp"
#include "compile/parameter_types.hpp"
#include "compile/target.hpp"
#include "compile/tool.hpp"
#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

void validate(const Source& source, const CompileOptions& options) {
  const ImageKind output = options.output;
  if (output != ImageKind::ptx && output != ImageKind::cubin && output != ImageKind::lto_ir) {
    throw Error(
        ErrorKind::usage,
        format("cannot compile to a {}: the output is ptx, cubin or lto_ir", to_string(output)));
  }
  const auto refuse_nul = [](const std::string& name, std::string_view text) {
    const auto offset = text.find('\0');
    if (offset >= text.find_last_not_of('\0') || text.find_last_not_of('\0') == text.npos) return;
    throw InputError(name, 0, format("not CUDA C++: there is a NUL byte at offset {}", offset));
  };
  refuse_nul(source.name, source.text);
  for (const auto& [name, text] : source.headers) refuse_nul(name, text);
}

/// The target that a flag such as "-arch=sm_90" names. As with the compilers, the last one counts.
std::optional<Arch> arch_in_flags(const std::vector<std::string>& flags) {
  std::optional<Arch> arch;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    std::string_view value = support::trim(*flag);
    if (!support::consume(value, "-arch") && !support::consume(value, "--gpu-architecture"))
      continue;
    support::consume(value, "=");
    if (value.empty() && flag + 1 != flags.end()) value = flag[1];
    arch = Arch(support::trim(value));
  }
  return arch;
}

/// A copy of the source if it has lines that end in CR alone, with LF there instead.
std::optional<Source> with_lf_line_ends(const Source& source) {
  const auto has_cr = [](const auto& header) { return support::contains(header.second, "\r"); };
  if (!support::contains(source.text, "\r") && std::ranges::none_of(source.headers, has_cr))
    return std::nullopt;
  Source normalised = source;
  normalised.text = detail::with_cr_as_line_end(std::move(normalised.text));
  for (auto& [name, text] : normalised.headers) text = detail::with_cr_as_line_end(std::move(text));
  if (normalised.text == source.text && normalised.headers == source.headers) return std::nullopt;
  return normalised;
}

detail::FreshCompilation compile_uncached(const Source& source, const CompileOptions& options,
                                          const CompilerInfo& compiler) {
  const cache::Checkpoint checkpoint;
  const support::Stopwatch stopwatch;
  auto [job, result, read, notes] = options.compiler == Compiler::nvcc
                                        ? detail::compile_with_nvcc(source, options, compiler)
                                        : detail::compile_with_nvrtc(source, options, compiler);

  const std::string ptx_name = source.name + ".ptx";
  CompilerLog parsed = parse_compiler_log(result.log, ptx_name);
  CompileReport report{.name = source.name,
                       .compiler = to_string(compiler),
                       .arch = options.arch.value(),
                       .compile_ms = stopwatch.elapsed_ms(),
                       .relocatable = options.relocatable || options.output == ImageKind::lto_ir,
                       .log = std::move(result.log),
                       .diagnostics = std::move(parsed.diagnostics),
                       .kernels = std::move(parsed.kernels),
                       .headers = {read.files.begin(), read.files.end()}};
  std::erase(report.headers, support::working_folder() / source.name);
  for (auto& kernel : report.kernels) kernel.estimate = report.relocatable;
  report.diagnostics.insert(report.diagnostics.end(), notes.begin(), notes.end());

  const bool is_missing = result.code.find_first_not_of('\0') == std::string::npos;
  if (result.failure.empty() && (is_missing || identify(result.code) != options.output)) {
    throw Error(
        ErrorKind::usage,
        format("{} made no {} with the options '{}'; choose the kind of output by "
               "CompileOptions::output or -o, and not by a compiler's option",
               report.compiler, to_string(options.output), support::join(options.flags, " ")));
  }
  if (!result.ptx.empty()) {
    if (!result.failure.empty() && !options.line_info && !options.debug_info) {
      // Only the assembler failed. Compiling with line information maps its errors to CUDA lines.
      CompileOptions located = options;
      located.line_info = true;
      return {compile_uncached(source, located, compiler).compilation, std::nullopt};
    }
    const Image ptx = Image::from_string(std::move(result.ptx), ptx_name);
    detail::annotate(report.diagnostics, ptx);
    result.code = with_signatures(std::move(result.code), ptx.kernels());
  }
  if (!result.failure.empty()) {
    auto summary = format("{} does not compile for {}", source.name, to_string(report.arch));
    if (!has_errors(report.diagnostics)) summary += ": " + result.failure;
    throw CompileError(summary, std::move(report));
  }

  // Line numbers in later messages count lines of PTX, so the name must not be the source's.
  const auto name = format("{}.{}", source.name, to_string(options.output));
  const auto paths = detail::dependency_paths(job, read);
  Image image = detail::make_image(std::move(result.code), name, std::move(result.lowered_names));
  if (image.kernels().empty() && !report.relocatable &&
      support::contains(source.text, "__global__")) {
    report.diagnostics.push_back(
        {.severity = Severity::warning,
         .file = source.name,
         .message = "no kernel was compiled",
         .hint = "a template needs its arguments: give 'k<float>' in `names`, or to --name"});
  }
  return {{std::move(image), std::move(report)}, paths ? checkpoint.record(*paths) : std::nullopt};
}

/// Compiles with one compiler. For a fallback that is not in the cache, `nvrtc_failure` is its
/// cause.
Compilation compile_by(Compiler chosen, const Source& source, const CompileOptions& options,
                       bool is_fallback = false, const CompileError* nvrtc_failure = nullptr) {
  const Cache cache = detail::or_default(options.cache);
  const bool is_nvcc = chosen == Compiler::nvcc;
  detail::Tool& tool = is_nvcc ? detail::nvcc_tool() : detail::nvrtc_tool();
  const CompilerInfo& compiler = tool.info(cache);
  CompileOptions settled = options;
  settled.compiler = chosen;
  settled.arch = options.arch.value_or(
      options.output == ImageKind::ptx ? compiler.architectures.front() : Arch(80));
  for (const auto& arch :
       {arch_in_flags(options.flags), is_nvcc ? arch_in_flags(options.nvcc_flags) : std::nullopt}) {
    if (arch) settled.arch = arch;
  }
  detail::require_support(compiler, *settled.arch);

  const auto make = [&] {
    detail::FreshCompilation made = compile_uncached(source, settled, compiler);
    auto& diagnostics = made.compilation.report.diagnostics;
    if (nvrtc_failure != nullptr)
      diagnostics.insert(diagnostics.begin(), detail::fallback_note(*nvrtc_failure, compiler));
    return made;
  };
  Compilation compiled =
      is_nvcc ? tool.find_or_compile(cache, detail::nvcc_key(source, options, is_fallback), make)
              : tool.find_or_compile(
                    cache, detail::compile_key(source, settled, tool.build(), tool.file()), make,
                    false, detail::hid_a_header);
  for (auto& header : compiled.report.headers) {
    if (header.is_relative()) header = std::filesystem::absolute(header);
  }
  if (options.extern_c_types)
    compiled.image = detail::with_pointer_types(compiled.image, source, settled);
  return compiled;
}

/// Why a compiler cannot be had; nothing if it can.
std::optional<Error> absence_of(detail::Tool& (*find)()) {
  try {
    find();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    return error;
  }
}

Compilation compile_automatically(const Source& source, const CompileOptions& options) {
  const std::optional<Error> no_nvcc = absence_of(detail::nvcc_tool);
  if (!no_nvcc) {
    // An earlier fallback spares the time of NVRTC's failure.
    const Cache cache = detail::or_default(options.cache);
    if (cache::store_of(cache).find(detail::nvcc_key(source, options, true)) ||
        absence_of(detail::nvrtc_tool))
      return compile_by(Compiler::nvcc, source, options, true);
  }
  try {
    return compile_by(Compiler::nvrtc, source, options);
  } catch (const CompileError& nvrtc_failure) {
    if (no_nvcc) detail::throw_if_host_code(nvrtc_failure, *no_nvcc);
    if (no_nvcc || !detail::nvcc_might_help(nvrtc_failure)) throw;
    try {
      return compile_by(Compiler::nvcc, source, options, true, &nvrtc_failure);
    } catch (const CompileError& nvcc_failure) {
      if (detail::prefers_errors_of(nvcc_failure, nvrtc_failure)) throw;
    } catch (const Error& error) {
      // A usage error may be about options that only NVRTC knows.
      if (error.kind() == ErrorKind::no_compiler) {
        detail::throw_if_host_code(nvrtc_failure, error);
      } else if (error.kind() != ErrorKind::usage || detail::has_host_code(nvrtc_failure)) {
        throw;
      }
    }
    throw;
  }
}

}  // namespace

std::vector<std::string> detail::common_flags(const CompileOptions& options) {
  const std::string real = to_string(options.arch.value_or(Arch{}));
  std::vector<std::string> flags;
  if (options.output == ImageKind::cubin) {
    flags = {"-arch=" + real, "-Xptxas=-v"};
  } else {
    flags = {"-arch=compute_" + real.substr(real.find('_') + 1)};
  }
  if (options.output == ImageKind::lto_ir) flags.emplace_back("-dlto");
  if (options.relocatable || options.output == ImageKind::lto_ir) flags.emplace_back("-rdc=true");
  if (options.line_info) flags.emplace_back("-lineinfo");
  if (options.debug_info) flags.emplace_back("-G");
  flags.insert(flags.end(), options.flags.begin(), options.flags.end());
  return flags;
}

bool detail::names_standard(const std::vector<std::string>& flags) {
  return std::ranges::any_of(flags, [](const std::string& flag) {
    return flag.starts_with("-std") || flag.starts_with("--std");
  });
}

const CompilerInfo& detail::source_compiler(const CompileOptions& options) {
  const bool is_nvcc =
      options.compiler == Compiler::nvcc ||
      (options.compiler == Compiler::automatic && absence_of(nvrtc_tool) && !absence_of(nvcc_tool));
  return (is_nvcc ? nvcc_tool() : nvrtc_tool()).info(or_default(options.cache));
}

Source Source::read(const std::filesystem::path& path) {
  return {.name = path.string(),
          .text = detail::with_cr_as_line_end(
              support::without_byte_order_mark(support::read_file(path, Image::max_bytes)))};
}

void CompileOptions::define(std::string_view assignment) {
  const bool has_value = support::contains(assignment, "=");
  const std::string name(support::take_until(assignment, '='));
  defines[name] = has_value ? assignment : "1";
}

Compilation compile(const Source& source, const CompileOptions& options) {
  if (const auto normalised = with_lf_line_ends(source)) return compile(*normalised, options);
  validate(source, options);
  return options.compiler == Compiler::automatic ? compile_automatically(source, options)
                                                 : compile_by(options.compiler, source, options);
}

}  // namespace ptxrt
