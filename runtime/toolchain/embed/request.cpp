#include "request.hpp"

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::embed {
namespace {

/// As in CMAKE_CUDA_ARCHITECTURES: 90-real is a cubin, 90-virtual is PTX, and 90 is both.
void add_outputs(std::vector<Output>& outputs, std::string_view value) {
  std::string_view form = value;
  const auto name = support::take_until(form, '-');
  if (!form.empty() && form != "virtual" && (form != "real" || name.starts_with("compute_"))) {
    throw Error(
        ErrorKind::usage,
        support::format("'{}' is not an architecture: write 90, 90a-real or 80-virtual", value));
  }
  if (form != "virtual" && !name.starts_with("compute_"))
    outputs.push_back({ImageKind::cubin, name});
  if (form != "real") outputs.push_back({ImageKind::ptx, name});
}

/// Reads an argument that is about compiling, and returns whether `key` is one.
bool read_compile_option(std::string_view key, std::string_view value,
                         const std::filesystem::path& base, CompileOptions& options) {
  if (key == "--compiler") {
    options.compiler = compiler_named(value);
  } else if (key == "--define") {
    options.define(value);
  } else if (key == "--include") {
    // A generator expression may give a list, or nothing.
    for (const auto folder : support::split(value, ';')) {
      if (!folder.empty()) options.include_dirs.push_back(base / folder);
    }
  } else if (key == "--name") {
    options.names.emplace_back(value);
  } else if (key == "--relocatable") {
    options.relocatable = true;
  } else if (key == "--flag") {
    options.flags.emplace_back(value);
  } else if (key == "--nvcc-flag") {
    options.nvcc_flags.emplace_back(value);
  } else {
    return false;
  }
  return true;
}

/// Reads an argument that is about tuning results, and returns whether `key` is one. Each --winner
/// is followed by a --winner-value for each of its parameters.
bool read_tuning_option(std::string_view key, std::string_view value, Request& request) {
  if (key == "--tuning") {
    request.tuning = value;
  } else if (key == "--winners-only") {
    request.winners_only = true;
  } else if (key == "--winner") {
    // What follows a dash stands for JIT options, which the build does not know.
    request.winners.push_back({std::string(support::take_until(value, '-'))});
  } else if (key == "--winner-value" && !request.winners.empty()) {
    const std::string name(support::take_until(value, '='));
    request.winners.back().variant.set(name, std::string(value));
  } else {
    return false;
  }
  return true;
}

/// Reads a file that has "all", "none", or a list of GPUs.
std::optional<std::vector<Arch>> read_scope(const std::filesystem::path& file) {
  const std::string text = support::read_file(file);
  if (text == "all") return std::nullopt;
  std::vector<Arch> gpus;
  for (const auto name : support::split(text, ';')) {
    if (name != "none") gpus.emplace_back(name);
  }
  return gpus;
}

/// Reads an argument that only ptxrt's own kernels get, and returns whether `key` is one.
bool read_own_option(std::string_view key, std::string_view value, Request& request) {
  if (key == "--warnings-are-errors") {
    request.warnings_are_errors = true;
  } else if (key == "--cache") {
    request.cache = value;
  } else if (key == "--scope") {
    request.scope = read_scope(value);
  } else if (key == "--on-demand") {
    // After --scope: only a complete build compiles this source.
    if (request.scope) request.scope->clear();
  } else {
    return false;
  }
  return true;
}

}  // namespace

Request parse_request(std::span<const char* const> arguments) {
  Request request;
  std::filesystem::path base;  // of relative include folders
  for (std::string_view value : arguments) {
    const auto key = support::take_until(value, '=');
    if (key == "--source") {
      for (const auto file : support::split(value, ';')) request.sources.emplace_back(file);
    } else if (key == "--header") {
      request.header = value;
    } else if (key == "--stem") {
      request.stem = value;
    } else if (key == "--class") {
      request.class_name = value;
    } else if (key == "--namespace") {
      request.name_space = value;
    } else if (key == "--base") {
      base = value;
    } else if (key == "--arch") {
      add_outputs(request.outputs, value);
    } else if (key == "--assemble-for") {
      request.assemble_for.emplace_back(value);
    } else if (key == "--compress") {
      request.compress = true;
    } else if (key == "--variant") {
      request.variants.emplace_back(value);
    } else if (!read_compile_option(key, value, base, request.options) &&
               !read_tuning_option(key, value, request) && !read_own_option(key, value, request)) {
      throw Error(ErrorKind::usage, support::format("unknown option {}", key));
    }
  }
  if (request.sources.empty() || request.header.empty()) {
    throw Error(
        ErrorKind::usage,
        "--source=FILE and --header=FILE are needed; ptxrt_add_kernels() runs this program");
  }
  if (request.options.relocatable && !request.assemble_for.empty()) {
    throw Error(ErrorKind::usage,
                "ASSEMBLE_FOR makes cubins that are ready to load, so it does not go with "
                "RELOCATABLE; give ARCHITECTURES such as 90-real instead");
  }
  if (request.stem.empty()) request.stem = request.sources.front().stem();
  if (request.outputs.empty()) request.outputs.emplace_back();
  if (request.variants.empty()) request.variants.emplace_back();
  return request;
}

}  // namespace ptxrt::embed
