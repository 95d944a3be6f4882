#include "compile/keys.hpp"

#include <algorithm>

#include "compile/headers.hpp"
#include "compile/nvcc_inputs.hpp"
#include "compile/precompiled_headers.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {

cache::Key compile_key(const Source& source, const CompileOptions& options,
                       const cache::Digest& build, const std::filesystem::path& compiler) {
  // Line information holds absolute paths.
  const auto names_lines = [](const std::string& flag) {
    return support::contains(flag, "line") || support::contains(flag, "debug") || flag == "-G";
  };
  const bool has_paths =
      options.line_info || options.debug_info || std::ranges::any_of(options.flags, names_lines);
  // A cache may hold stale code from a version that passed the PCH options on unchecked.
  std::vector<std::string> flags = options.flags;
  if (asks_for_pch(flags)) flags.emplace_back("checked PCH");
  return cache::Key("compile", build, compiler, source.name, source.text, source.headers,
                    options.output, options.arch, options.defines, options.include_dirs,
                    options.names, options.line_info, options.debug_info, options.relocatable,
                    flags, has_paths ? support::working_folder() : "");
}

cache::Key nvcc_key(const Source& source, const CompileOptions& options, bool is_fallback) {
  const Tool& nvcc = nvcc_tool();
  std::vector<std::optional<std::string>> environment;
  for (const char* name : nvcc_flag_variables) environment.push_back(support::environment(name));
  environment.push_back(support::environment("NVCC_CCBIN"));
  for (const char* name : include_path_variables) environment.push_back(support::environment(name));
  return cache::Key("compile", compile_key(source, options, nvcc.build(), nvcc.file()).file_name,
                    options.nvcc_flags, environment, support::working_folder(), is_fallback);
}

bool hid_a_header(const Compilation& cached, const cache::Dependencies& dependencies) {
  const auto& read = cached.report.headers;
  return std::ranges::any_of(dependencies.files, [&](const cache::FileDependency& file) {
    if (!has_stand_in(std::string_view(file.path).substr(file.path.rfind('/') + 1))) return false;
    const std::filesystem::path path = file.path;
    return !support::contains(file.path, "/cuda/std/") && std::ranges::count(read, path) == 0 &&
           path.parent_path() != std::filesystem::path(cached.report.name).parent_path();
  });
}

}  // namespace ptxrt::detail
