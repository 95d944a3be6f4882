// An Inspection as one page, with nothing to fetch.
#include <algorithm>
#include <map>

#include "inspect/html_assets.hpp"
#include "inspect/side_by_side.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "ptxrt/toolchain/inspect.hpp"
#include "support/format.hpp"
#include "support/markup.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

constexpr std::size_t max_lines = 50000;

constexpr std::size_t max_variables = 20;

std::string escaped(std::string_view text) { return support::markup_escaped(text); }

std::string row(std::string_view title, std::string_view value) {
  return value.empty() ? "" : format("<tr><th>{}<td>{}\n", title, escaped(value));
}

template <class T>
std::string text_of(const std::optional<T>& value) {
  using std::to_string;
  return value ? to_string(*value) : "";
}

std::string block(const Diagnostic& diagnostic, std::string_view text) {
  return format("<pre class=\"{}\">{}</pre>\n", to_string(diagnostic.severity), escaped(text));
}

std::string chart(const std::vector<Occupancy>& points) {
  if (points.empty()) return {};
  const auto x = [](std::size_t threads) { return 40 + static_cast<double>(threads) * 420 / 1024; };
  const auto y = [](double fraction) { return 160 - fraction * 150; };
  std::string svg =
      R"(<figure><svg viewBox="0 0 480 185" role="img" aria-label="Occupancy by block size">)";
  for (unsigned quarter = 0; quarter <= 4; ++quarter) {
    svg += format(
        R"(<line x1="40" x2="460" y1="{0}" y2="{0}"/><text x="34" y="{1}" text-anchor="end">{2}%</text>)"
        R"(<text x="{3}" y="178" text-anchor="middle">{4}</text>)",
        y(quarter / 4.0), y(quarter / 4.0) + 4, 25 * quarter, x(std::size_t{256} * quarter),
        256 * quarter);
  }
  svg +=
      format(R"(<polyline points="{}"/>)", support::join(points, " ", [&](const Occupancy& point) {
               return format("{:.1f},{:.1f}", x(point.threads_per_block), y(point.fraction));
             }));
  std::vector<OccupancyLimit> seen;
  for (const Occupancy& point : points) {
    const auto limit = point.limited_by.empty() ? OccupancyLimit::warps : point.limited_by.front();
    if (std::ranges::count(seen, limit) == 0) seen.push_back(limit);
    svg += format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{} threads: {:.0f}%, {} per SM</title></circle>)",
        to_string(limit), x(point.threads_per_block), y(point.fraction), point.threads_per_block,
        100 * point.fraction, support::count_of(point.blocks_per_sm, "block"));
  }
  const auto legend = support::join(seen, " ", [](OccupancyLimit limit) {
    return format(R"(<span class="{0}">&#9679;&nbsp;{0}</span>)", to_string(limit));
  });
  return svg + format(
                   "</svg><figcaption>Occupancy by threads per block, limited by "
                   "{}</figcaption></figure>\n",
                   legend);
}

std::string kernel_table(const std::vector<KernelInspection>& kernels) {
  std::string html = "<table id=\"kernels\"><thead><tr>";
  for (const char* title :
       {"kernel", "registers", "spilled B", "stack B", "shared B", "best occupancy"})
    html += format("<th><button>{}</button>", title);
  html += "<tbody>\n";
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const KernelResources& used = kernels[i].resources;
    const auto& curve = kernels[i].occupancy;
    const auto best = std::ranges::max_element(curve, {}, &Occupancy::fraction);
    html += format("<tr><td><a href=\"#kernel{}\">{}</a><td>{}<td{}>{}<td>{}<td>{}<td>{}\n", i,
                   escaped(qualified_name(kernels[i].signature.demangled)), text_of(used.registers),
                   used.spill_bytes > 0U ? " class=\"spills\"" : "", text_of(used.spill_bytes),
                   text_of(used.stack_bytes), text_of(used.shared_bytes),
                   best == curve.end() ? "" : format("{:.0f}%", 100 * best->fraction));
  }
  return html + "</table>\n";
}

/// A container's images, counted by kind and architecture.
std::string image_table(const std::vector<ImageInspection>& images) {
  std::map<std::pair<Arch, ImageKind>, std::pair<std::size_t, std::size_t>> counts;
  for (const auto& image : images) {
    auto& [all, selected] = counts[{image.entry.arch, image.entry.kind}];
    ++all;
    selected += image.selected ? 1 : 0;
  }
  std::string html = "<h2>Images</h2><table><tr><th>architecture<th>kind<th>images<th>selected\n";
  for (const auto& [group, count] : counts) {
    html += format("<tr><td>{}<td>{}<td>{}<td>{}\n", to_string(group.first),
                   to_string(group.second), count.first, count.second);
  }
  return html + "</table>\n";
}

std::string variable_list(const std::vector<GlobalVariable>& variables) {
  const std::span shown = std::span(variables).first(std::min(variables.size(), max_variables));
  const std::string list = support::join(shown, ", ", [](const GlobalVariable& variable) {
    return format("{} ({} B)", demangle(variable.name), variable.size);
  });
  return shown.size() == variables.size()
             ? list
             : format("{}, and {} more", list, variables.size() - shown.size());
}

std::string kernel_section(const KernelInspection& kernel, std::size_t index,
                           detail::SourceLines& source) {
  const Signature& signature = kernel.signature;
  const KernelResources& used = kernel.resources;
  std::string rows;
  for (const auto& parameter : signature.parameters) {
    rows += row(escaped(parameter.type),
                parameter.cxx_type.empty() ? parameter.name : parameter.cxx_type);
  }
  rows += row(used.estimate ? "registers (estimate)" : "registers", text_of(used.registers)) +
          row("spilled bytes", text_of(used.spill_bytes)) +
          row("stack bytes", text_of(used.stack_bytes)) +
          row("shared bytes", text_of(used.shared_bytes)) +
          row("constant bytes", text_of(used.constant_bytes));
  return format(
      "<section id=\"kernel{}\"><h3>{}</h3><div "
      "class=\"side\">{}<table>\n{}</table></div>{}</section>\n",
      index, escaped(qualified_name(signature.demangled)), chart(kernel.occupancy), rows,
      detail::side_by_side(kernel, source));
}

/// The text, with each diagnostic under the line that it is about or that it came from.
std::string listing(const std::string& file, std::string_view text,
                    const std::vector<Diagnostic>& diagnostics) {
  std::multimap<std::size_t, const Diagnostic*> by_line;
  for (const auto& diagnostic : diagnostics) {
    if (diagnostic.file == file) {
      by_line.emplace(diagnostic.line, &diagnostic);
    } else if (diagnostic.origin && diagnostic.origin->file.ends_with(file)) {
      by_line.emplace(diagnostic.origin->line, &diagnostic);
    }
  }
  std::string html = format("<h2>{}</h2><div class=\"code\">\n", escaped(file));
  std::size_t number = 1;
  for (; !text.empty(); ++number) {
    const auto line = support::take_until(text, '\n');
    const auto [first, last] = by_line.equal_range(number);
    if (number > max_lines && first == last) continue;
    html += format("<div{}><i>{}</i>{}</div>\n", first == last ? "" : " class=\"marked\"", number,
                   escaped(line));
    for (auto entry = first; entry != last; ++entry) {
      const Diagnostic& said = *entry->second;
      html +=
          block(said, to_string(Diagnostic{
                          .severity = said.severity, .message = said.message, .hint = said.hint}));
    }
  }
  html += "</div>\n";
  if (number - 1 > max_lines)
    html += format("<p>Past line {}, only lines with a diagnostic are shown.\n", max_lines);
  return html;
}

}  // namespace

std::string to_html(const Inspection& inspection, const std::optional<Source>& source) {
  const Image& image = inspection.image;
  std::string html = format(
      "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'; script-src 'sha256-{2}'\">\n"
      "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1><table>\n",
      escaped(source ? source->name : image.name()), detail::page::style,
      detail::page::script_hash);
  html += row("PTX version", text_of(image.isa_version())) + row("target", text_of(image.target()));
  if (const auto& driver = inspection.driver_needed)
    html += row("driver needed", ptx::describe_driver(*driver));
  if (!inspection.figures_from.empty()) {
    html += row("figures",
                format("for {}, from {}", text_of(inspection.arch), inspection.figures_from));
  }
  html += row("variables", variable_list(inspection.variables)) +
          row("undefined", support::join(inspection.undefined, ", ", demangle));
  html += "</table>\n";

  if (!inspection.diagnostics.empty()) html += "<h2>Diagnostics</h2>\n";
  for (const auto& diagnostic : inspection.diagnostics)
    html += block(diagnostic, to_string(diagnostic));
  if (is_container(image.kind())) html += image_table(inspection.images);
  html += "<h2>Kernels</h2>\n" + kernel_table(inspection.kernels);
  detail::SourceLines source_lines(source);
  for (std::size_t i = 0; i < inspection.kernels.size(); ++i)
    html += kernel_section(inspection.kernels[i], i, source_lines);
  if (source) html += listing(source->name, source->text, inspection.diagnostics);
  if (image.kind() == ImageKind::ptx)
    html += listing(image.name(), image.content(), inspection.diagnostics);
  return html + format("<script>{}</script></html>\n", detail::page::script);
}

}  // namespace ptxrt
