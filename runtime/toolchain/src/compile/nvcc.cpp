// A compile with nvcc, for sources that have host code or host headers.
//
// nvcc runs its steps through a shell, and quotes their arguments only loosely. So none of the
// user's names, macros or folders is on its command line: they are in the source that it compiles,
// or in a response file that the host's preprocessor reads.
#include <algorithm>

#include "compile/job.hpp"
#include "compile/nvcc_inputs.hpp"
#include "compile/tool.hpp"
#include "compile/tool_run.hpp"
#include "compile/toolkit.hpp"
#include "ptxrt/ptx/lexer.hpp"
#include "ptxrt/ptx/outline.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

namespace fs = std::filesystem;
using support::format;
using support::replaced;

constexpr std::string_view name_variable = "ptxrt_name_";

fs::path find_nvcc() {
  if (auto found = detail::toolkit_program("nvcc")) return *found;
  if (!support::environment("PTXRT_CUDA_HOME")) {
    if (auto found = detail::program_on_path("nvcc")) return *found;
  }
  throw Error(ErrorKind::no_compiler,
              "nvcc was not found\n  install the whole CUDA toolkit and g++, and set "
              "PTXRT_CUDA_HOME to the toolkit's folder");
}

CompilerInfo describe_nvcc() {
  const fs::path& path = detail::nvcc_tool().file();
  return {"nvcc", detail::version_of(path), path,
          detail::architectures_in(support::run_program(path, {"--list-gpu-code"}))};
}

/// Text in double quotes, for a #line directive or a response file.
std::string in_quotes(const std::string& text) {
  return '"' + replaced(replaced(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string line_directive(const std::string& name) {
  return "#line 1 " + replaced(in_quotes(name), "\n", "\\n") + "\n";
}

/// The prerequisites in a makefile rule, as the preprocessor's -MD writes it.
std::vector<std::string> prerequisites(std::string_view rule) {
  support::take_until(rule, ':');
  std::vector<std::string> files(1);
  while (!rule.empty()) {
    if (support::consume(rule, "\\\n") || support::consume(rule, " ") ||
        support::consume(rule, "\n")) {
      files.emplace_back();
      continue;
    }
    if (rule.starts_with("\\ ") || rule.starts_with("\\#") || rule.starts_with("$$"))
      rule.remove_prefix(1);
    files.back() += rule.front();
    rule.remove_prefix(1);
  }
  std::erase(files, "");
  return files;
}

std::size_t error_count(const detail::CompilerOutput& output) {
  return std::ranges::count(parse_compiler_log(output.log, "").diagnostics, Severity::error,
                            &Diagnostic::severity);
}

/// The files of one source's compile.
class NvccWorkspace {
 public:
  NvccWorkspace(const Source& source, const CompileOptions& options, const CompilerInfo& nvcc)
      : source_(source), options_(options), nvcc_(nvcc), on_disk_(fs::absolute(source.name)) {
    fs::create_directories(unit_.parent_path());
    std::vector<std::string> arguments{"-MD", "-MF", dependencies_, "-MT", "unit", "-I", headers_};
    for (const auto& [name, text] : source.headers) write_header(name, text);

    // A file on disk is compiled where it is, so that its includes are found just as nvcc would.
    const bool can_be_named = on_disk_.native().find_first_of("\"\n") == std::string::npos;
    if (can_be_named && support::is_file(on_disk_) && support::read_file(on_disk_) == source.text) {
      text_ = "#include \"" + on_disk_.string() + "\"\n";
    } else {
      text_ = line_directive(source.name) + source.text + "\n";
      arguments.insert(arguments.end(), {"-iquote", on_disk_.parent_path()});
    }
    for (const auto& folder : options.include_dirs)
      arguments.insert(arguments.end(), {"-I", folder});
    for (const auto& [name, value] : options.defines) {
      // nvcc includes cuda_runtime.h first, where a name such as T is a template's parameter.
      if (name.size() == 1) {
        text_.insert(0, format("#define {} {}\n", name, value));
      } else {
        arguments.push_back(format("-D{}={}", name, value));
      }
    }
    support::write_file(response_file_, support::join(arguments, "\n", in_quotes));
  }

  /// Compiles the source, and instantiates the name expressions by taking their addresses in a
  /// variable with this `qualifier`.
  [[nodiscard]] detail::CompilerOutput run(ImageKind kind, std::string_view qualifier) const {
    std::string text = text_ + line_directive("<name expressions>");
    for (std::size_t i = 0; i < options_.names.size(); ++i) {
      text += format("extern \"C\" {{ {} const void* {}{} = (const void*)({}); }}\n", qualifier,
                     name_variable, i, options_.names[i]);
    }
    support::write_file(unit_, text);
    const fs::path result = folder_ / "result";
    const fs::path kept_ptx = folder_ / "unit.ptx";
    fs::remove(result);

    CompileOptions wanted = options_;
    wanted.output = kind;
    std::vector<std::string> flags = detail::common_flags(wanted);
    // For a virtual architecture, nvcc would write PTX instead.
    if (kind == ImageKind::lto_ir) flags.front() = "-arch=" + to_string(options_.arch.value());
    flags.insert(flags.end(), options_.nvcc_flags.begin(), options_.nvcc_flags.end());
    flags.insert(flags.end(),
                 {kind == ImageKind::lto_ir ? "--ltoir" : format("--{}", to_string(kind)),
                  "-Xcompiler", "@" + response_file_.string(), "--keep", "--keep-dir",
                  folder_.path(), "-o", result, unit_});
    // A compile that fails leaves a file in TMPDIR.
    std::string log = support::run_program(nvcc_.path, flags, {}, folder_.path());
    log = detail::with_input_renamed(log, kept_ptx.native(), source_.name + ".ptx");
    log = detail::with_input_renamed(log, on_disk_.native(), source_.name);

    detail::CompilerOutput output{.log = std::move(log)};
    if (support::is_file(result)) output.code = support::read_file(result);
    if (kind == ImageKind::cubin && support::is_file(kept_ptx))
      output.ptx = support::read_file(kept_ptx);
    if (output.code.empty()) output.failure = "nvcc made no output";
    if (output.code.empty()) blame_only_the_source(output.log);
    return output;
  }

  [[nodiscard]] detail::HeadersRead headers_read() const {
    detail::HeadersRead read{.complete = support::is_file(dependencies_),
                             .has_system_headers = true};
    if (!read.complete) return read;
    for (const std::string& file : prerequisites(support::read_file(dependencies_))) {
      std::string_view name = file;
      if (support::consume(name, headers_.string() + "/")) {
        if (source_.headers.contains(std::string(name))) read.in_memory.emplace(name);
      } else if (file != unit_) {
        read.complete = read.complete && support::is_file(file);
        read.files.insert(file);
      }
    }
    return read;
  }

 private:
  void write_header(const std::string& name, const std::string& text) const {
    const fs::path relative = fs::path(name).lexically_normal();
    if (relative.is_absolute() || relative.empty() || *relative.begin() == "..") {
      throw Error(ErrorKind::usage,
                  format("nvcc cannot be given the in-memory header '{}': its name must be a "
                         "relative path without '..'",
                         name));
    }
    fs::create_directories((headers_ / relative).parent_path());
    support::write_file(headers_ / relative, line_directive(name) + text);
  }

  /// Throws if a failure is that of the machine or of the options.
  void blame_only_the_source(std::string_view log) const {
    for (const char* sign :
         {"host compiler", "unsupported GNU version", "unsupported clang version",
          "cicc: not found", "No space left on device"}) {
      if (!support::contains(log, sign)) continue;
      throw Error(ErrorKind::no_compiler,
                  format("{} cannot work here; it needs a g++ that it supports, which its option "
                         "-ccbin can name{}",
                         nvcc_.path.string(), support::indented_lines(log.substr(0, 1000))));
    }
    if (const auto at = log.find("nvcc fatal"); at != std::string_view::npos) {
      log.remove_prefix(at);
      support::take_until(log, ':');
      throw Error(ErrorKind::usage, format("nvcc refuses its options: {}",
                                           support::trim(support::take_until(log, '\n'))));
    }
  }

  const Source& source_;
  const CompileOptions& options_;
  const CompilerInfo& nvcc_;
  fs::path on_disk_;
  support::TemporaryFolder folder_;

  /// Deep in the folder, so that an #include "../x.h" finds nothing beside the temporary folder.
  fs::path unit_ = folder_ / "0/1/2/3/4/5/6/7/unit.cu";
  fs::path headers_ = folder_ / "ptxrt-headers";
  fs::path response_file_ = folder_ / "ptxrt-options";
  fs::path dependencies_ = folder_ / "ptxrt-dependencies";
  std::string text_;
};

/// nvcc has no name expressions. But the PTX of a device variable that holds an expression's
/// address names the symbol: `= SYMBOL` or `= generic(SYMBOL)`.
std::map<std::string, std::string> lowered_names_in(std::string_view ptx,
                                                    const std::vector<std::string>& names) {
  std::map<std::string, std::string> lowered;
  for (const ptx::Variable& variable : ptx::parse_outline(ptx, "nvcc's PTX").variables) {
    std::string_view suffix = variable.name;
    if (!support::consume(suffix, name_variable)) continue;
    const auto index = support::parse_number<std::size_t>(suffix).value_or(names.size());
    for (ptx::Lexer lexer(variable.initializer);
         index < names.size() && lexer.peek().kind != ptx::TokenKind::end;) {
      if (const ptx::Token token = lexer.next(); token.kind == ptx::TokenKind::word)
        lowered[names[index]] = token.text;
    }
  }
  for (const std::string& name : names) {
    if (!lowered.contains(name))
      throw Error(ErrorKind::usage, format("'{}' names no kernel or variable", name));
  }
  return lowered;
}

/// All that nvcc is told, as flags. They show the cache where a new header could shadow one that
/// was read.
std::vector<std::string> effective_flags(const CompileOptions& options) {
  std::vector<std::string> flags = options.flags;
  flags.insert(flags.end(), options.nvcc_flags.begin(), options.nvcc_flags.end());
  for (const auto& folder : options.include_dirs) flags.push_back("-I" + folder.string());
  for (const auto& [name, value] : options.defines) flags.push_back(format("-D{}={}", name, value));
  for (const char* variable : detail::nvcc_flag_variables) {
    const std::string words = support::environment(variable).value_or("");
    for (const auto word : support::split(words, ' ')) flags.emplace_back(word);
  }
  for (const char* variable : detail::include_path_variables) {
    const auto folders = support::environment(variable);
    if (!folders) continue;
    for (const auto folder : support::split(*folders, ':'))
      flags.push_back(format("-I{}", folder.empty() ? "." : folder));
  }
  return flags;
}

}  // namespace

detail::Tool& detail::nvcc_tool() {
  return support::singleton([] { return Tool(find_nvcc(), describe_nvcc); });
}

const CompilerInfo& nvcc_info() { return detail::nvcc_tool().info(default_cache()); }

detail::CompilerRun detail::compile_with_nvcc(const Source& source, const CompileOptions& options,
                                              const CompilerInfo& nvcc) {
  CompilerRun run{{source.name, source.text, source.headers, effective_flags(options),
                   options.names, options.output, toolkit_include_dirs(nvcc.path)}};
  const std::vector<std::string>& flags = run.job.flags;
  CompileOptions settled = options;
  const NvccWorkspace workspace(source, settled, nvcc);
  run.output = workspace.run(options.output, "");
  // Code that was written for nvcc expects its default, C++17; std::lerp alone breaks much of it.
  // Code that was written for ptxrt may need C++20.
  if (!run.output.failure.empty() && run.output.ptx.empty() && !names_standard(flags)) {
    settled.nvcc_flags.emplace_back("-std=c++20");
    CompilerOutput newer = workspace.run(options.output, "");
    if (error_count(newer) < error_count(run.output)) run.output = std::move(newer);
  }
  run.read = workspace.headers_read();
  // The cache cannot see into an options file, nor into a host compiler's response file (@FILE).
  const auto hides_flags = [](const std::string& flag) {
    return names_options_file(flag) || support::contains(flag, "@");
  };
  if (std::ranges::any_of(flags, hides_flags)) run.read.complete = false;
  if (run.output.failure.empty() && !options.names.empty()) {
    CompilerOutput probe = workspace.run(ImageKind::ptx, "__device__");
    if (probe.failure.empty()) {
      run.output.lowered_names = lowered_names_in(probe.code, options.names);
    } else {
      run.output = std::move(probe);
    }
  }
  return run;
}

}  // namespace ptxrt
