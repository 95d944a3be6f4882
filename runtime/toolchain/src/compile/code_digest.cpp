#include "compile/code_digest.hpp"

#include "cache/digest.hpp"
#include "compile/includes.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {

std::set<std::filesystem::path> included_files(const Source& source,
                                               const CompileOptions& options) {
  CompileJob job{source.name, source.text, source.headers, options.flags, {}, options.output};
  for (const auto& [name, value] : options.defines) job.flags.push_back("-D" + name + "=" + value);
  for (const auto& folder : options.include_dirs) job.flags.push_back("-I" + folder.string());
  return scanned_headers(job).files;
}

std::string code_digest(const Source& source, const CompileOptions& options) {
  // Paths and line ends are left out, since they differ from one checkout to the next.
  std::set<cache::Digest> texts;
  const auto add = [&texts](std::string text) {
    std::erase(text, '\r');
    texts.insert(cache::Digest::of(text));
  };
  add(source.text);
  for (const auto& [name, text] : source.headers) add(text);
  for (const auto& file : included_files(source, options)) add(Source::read(file).text);

  std::vector<std::string> flags = options.flags;
  flags.insert(flags.end(), options.nvcc_flags.begin(), options.nvcc_flags.end());
  std::erase_if(flags, [](const std::string& flag) {
    return (flag.starts_with("-I") && flag.size() > 2) || flag.starts_with("--include-path=");
  });
  return to_hex(cache::key_of("source", std::vector(texts.begin(), texts.end()), options.defines,
                              flags, options.debug_info, options.relocatable));
}

std::string code_digest(const std::vector<std::string_view>& contents) {
  std::vector<cache::Digest> digests;
  for (const std::string_view content : contents) digests.push_back(cache::Digest::of(content));
  return to_hex(cache::key_of("images", digests));
}

}  // namespace ptxrt::detail
