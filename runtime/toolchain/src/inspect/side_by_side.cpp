#include "inspect/side_by_side.hpp"

#include <algorithm>

#include "support/format.hpp"
#include "support/markup.hpp"

namespace ptxrt::detail {
namespace {

using support::format;
using support::markup_escaped;

struct LineRow {
  std::string ptx;
  std::string sass;
  const Spill* spill = nullptr;
};

}  // namespace

std::string side_by_side(const KernelInspection& kernel, SourceLines& source) {
  std::map<std::pair<std::string, std::size_t>, LineRow> rows;
  // Machine code without line information cannot be matched to the PTX, so it stands beside all.
  const bool is_matched =
      kernel.sass.empty() ||
      std::ranges::any_of(kernel.sass, [](const auto& line) { return line.origin.line != 0; });
  const auto row_of = [&](const Origin& origin) -> LineRow& {
    return is_matched ? rows[{origin.file, origin.line}] : rows[{}];
  };
  for (const ListingLine& line : kernel.ptx)
    row_of(line.origin).ptx += markup_escaped(line.text) + '\n';
  for (const ListingLine& line : kernel.sass) {
    const std::string text = line.text.ends_with(':')
                                 ? markup_escaped(line.text)
                                 : format("{:04x}  {}", line.position, markup_escaped(line.text));
    row_of(line.origin).sass += line.is_spill ? "<mark>" + text + "</mark>\n" : text + '\n';
  }
  for (const Spill& spill : kernel.spills) row_of(spill.origin).spill = &spill;
  if (rows.empty()) return {};

  std::string html = format(
      "<details><summary>Source, PTX and SASS{}</summary>\n"
      "<table class=\"lines\"><tr><th>source<th>PTX<th>SASS\n",
      kernel.spills.empty() ? "" : ", <span class=\"spills\">with spills</span>");
  for (const auto& [place, row] : rows) {
    const auto& [file, line] = place;
    html += "<tr><td>";
    if (line != 0) {
      html += format("<small title=\"{}\">{}:{}</small>{}", markup_escaped(file),
                     markup_escaped(std::filesystem::path(file).filename().string()), line,
                     markup_escaped(source.at({file, line})));
    }
    if (row.spill != nullptr) {
      html += format("<p class=\"spills\">spills: {}, {}",
                     support::count_of(row.spill->stores, "store"),
                     support::count_of(row.spill->loads, "load"));
    }
    html += format("<td><div>{}</div><td><div>{}</div>\n", row.ptx, row.sass);
  }
  return html + "</table></details>\n";
}

}  // namespace ptxrt::detail
