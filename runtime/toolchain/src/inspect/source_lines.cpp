#include "inspect/source_lines.hpp"

#include "ptxrt/toolchain/inspect.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

std::string detail::SourceLines::read(const std::string& file) const {
  if (source_) {
    std::error_code ignored;
    if (file == source_->name || file == std::filesystem::absolute(source_->name, ignored))
      return source_->text;
    if (const auto found = source_->headers.find(file); found != source_->headers.end())
      return found->second;
  }
  // A binary can name any path, and a report must not quote a file that is no source.
  constexpr std::string_view extensions =
      " .cu .cuh .c .cc .cpp .cxx .h .hh .hpp .hxx .inc .inl .py ";
  const bool is_source = support::contains(extensions, " " + support::extension_of(file) + " ");
  try {
    return is_source && support::is_file(file) ? Source::read(file).text : "";
  } catch (const InputError&) {
    return {};
  }
}

std::string_view detail::SourceLines::at(const Origin& origin) {
  const auto [place, is_new] = files_.try_emplace(origin.file);
  File& file = place->second;
  if (is_new) {
    file.text = read(origin.file);
    file.lines = support::split(file.text, '\n');
  }
  return origin.line - 1 < file.lines.size() ? support::trim(file.lines[origin.line - 1]) : "";
}

std::string to_sass_text(const KernelInspection& kernel, const std::optional<Source>& source) {
  detail::SourceLines lines(source);
  std::map<std::size_t, const ListingLine*> ptx;
  for (const ListingLine& line : kernel.ptx) ptx.emplace(line.position, &line);

  std::string text;
  Origin current;
  for (const ListingLine& line : kernel.sass) {
    if (line.origin != current && line.origin.line != 0) {
      current = line.origin;
      const auto own = ptx.find(current.line);
      const bool is_ptx_line =
          own != ptx.end() && own->second->origin == current && lines.at(current).empty();
      text += support::printable(support::format(
          "// {}:{}  {}", std::filesystem::path(current.file).filename().string(), current.line,
          is_ptx_line ? std::string_view(own->second->text) : lines.at(current)));
      text += '\n';
    }
    const std::string code = support::printable(line.text);
    if (code.ends_with(':')) {
      text += code + '\n';
    } else {
      text += support::format("  {:04x}  {}{}\n", line.position, code,
                              line.is_spill ? "  <- spill" : "");
    }
  }
  return text;
}

}  // namespace ptxrt
