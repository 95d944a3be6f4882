// An Inspection as one page, with no scripts and nothing to fetch.
#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "ptxrt/names.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "ptxrt/toolchain/inspect.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

constexpr std::size_t max_lines = 50000;

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --line: #8884; --dim: #777; --error: #d33; --warning: #b70; --note: #38c; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1, h3, td { overflow-wrap: anywhere; }
h3, code, pre, .code { font-family: ui-monospace, monospace; }
section { border-top: 1px solid var(--line); }
.side { display: flex; flex-wrap: wrap; gap: 1rem 3rem; align-items: start; margin-bottom: 1rem; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .1rem 1.2rem .1rem 0; }
th { color: var(--dim); font-weight: normal; white-space: nowrap; }
figure { margin: 0; width: 30rem; max-width: 100%; }
figcaption { color: var(--dim); font-size: 13px; }
svg text { fill: var(--dim); font-size: 11px; }
svg line { stroke: var(--line); }
svg polyline { fill: none; stroke: var(--dim); }
.warps { color: #38c; } .registers { color: #d60; } .shared_memory { color: #2a6; }
.blocks { color: #a5c; } .barriers { color: #c49; }
circle { fill: currentColor; }
.code { font-size: 13px; overflow-x: auto; tab-size: 4; border: 1px solid var(--line); }
.code div { white-space: pre; }
.code i { display: inline-block; width: 6ch; margin-right: 2ch; text-align: right; font-style: normal; color: var(--dim); user-select: none; }
.code .marked { background: #d332; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px; margin: .4rem 0; padding: .2rem .8rem; border-left: 3px solid; }
pre.error { border-color: var(--error); } pre.warning { border-color: var(--warning); } pre.note { border-color: var(--note); }
.code pre { margin-left: 8ch; }
)";

/// The length of the character that `text` starts with, or 0 if that is not valid UTF-8 or is a
/// control character, which HTML does not allow.
std::size_t printable_size(std::string_view text) {
  const auto byte = [text](std::size_t at) -> unsigned {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  const int size = std::countl_one(static_cast<unsigned char>(text.front()));
  if (size == 0)
    return support::contains("\t\n\f\r", text.substr(0, 1)) || (byte(0) >= ' ' && byte(0) != 0x7F)
               ? 1
               : 0;
  if (size == 1 || size > 4) return 0;
  unsigned code = byte(0) & (0x7FU >> size);
  for (int at = 1; at < size; ++at) {
    if (byte(at) >> 6U != 2) return 0;
    code = code << 6U | (byte(at) & 0x3FU);
  }
  constexpr std::array<unsigned, 3> least{0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least.at(size - 2) && code <= 0x10FFFF && !surrogate ? size : 0;
}

/// Text for the page. A byte that cannot stand there, such as Latin-1's, reads \xE9.
std::string escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t size = printable_size(text);
    if (size == 0) {
      safe += support::excerpt(text.substr(0, 1));
    } else if (support::contains("&<>\"'", text.substr(0, 1))) {
      safe += support::format("&#{};", static_cast<int>(text.front()));
    } else {
      safe += text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return safe;
}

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

std::string kernel_section(const KernelInspection& kernel) {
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
  return format("<section><h3>{}</h3><div class=\"side\">{}<table>\n{}</table></div></section>\n",
                escaped(qualified_name(signature.demangled)), chart(kernel.occupancy), rows);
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
  const auto variables = support::join(image.variables(), ", ", [](const GlobalVariable& variable) {
    return format("{} ({} B)", demangle(variable.name), variable.size);
  });
  std::string html = format(
      "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1><table>\n",
      escaped(source ? source->name : image.name()), style);
  html += row("PTX version", text_of(image.isa_version())) + row("target", text_of(image.target()));
  if (const auto& driver = inspection.driver_needed)
    html += row("driver needed", ptx::describe_driver(*driver));
  if (!inspection.figures_from.empty()) {
    html += row("figures",
                format("for {}, from {}", text_of(inspection.arch), inspection.figures_from));
  }
  html += row("variables", variables) +
          row("undefined", support::join(image.undefined(), ", ", demangle));
  html += "</table>\n";

  if (!inspection.diagnostics.empty()) html += "<h2>Diagnostics</h2>\n";
  for (const auto& diagnostic : inspection.diagnostics)
    html += block(diagnostic, to_string(diagnostic));
  html += "<h2>Kernels</h2>\n";
  for (const auto& kernel : inspection.kernels) html += kernel_section(kernel);
  if (source) html += listing(source->name, source->text, inspection.diagnostics);
  if (image.kind() == ImageKind::ptx)
    html += listing(image.name(), image.content(), inspection.diagnostics);
  return html + "</html>\n";
}

}  // namespace ptxrt
