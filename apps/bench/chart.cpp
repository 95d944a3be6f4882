#include "chart.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::bench {
namespace {

using support::format;

struct Bars {
  std::string shape;
  std::array<std::optional<double>, 2> ratios{};  ///< FP32 and FP64.
};

/// Those on signed data, in the order of the file.
std::vector<Bars> bars_of(const nlohmann::json& rows) {
  std::vector<Bars> all;
  for (const auto& row : rows) {
    const std::string name = row.at("case");
    if (name.find("gemm ") != 1 || row.value("data", "") != "signed") continue;
    const std::string shape = name.substr(6);
    auto found = std::ranges::find(all, shape, &Bars::shape);
    if (found == all.end()) found = all.insert(found, {shape});
    found->ratios.at(name[0] == 'd' ? 1 : 0) =
        row.at("peer_ms").get<double>() / row.at("ours_ms").get<double>();
  }
  return all;
}

std::string label(double x, double y, std::string_view anchor, const std::string& text) {
  const auto escaped = support::replaced(support::replaced(text, "&", "&amp;"), "<", "&lt;");
  return format("<text x='{:.1f}' y='{}' text-anchor='{}'>{}</text>\n", x, y, anchor, escaped);
}

std::string svg_of(const std::string& device, const std::vector<Bars>& all) {
  constexpr double top = 64;
  constexpr double row_height = 16;
  const double bottom = top + row_height * static_cast<double>(all.size());
  const auto place = [](std::size_t type, double ratio) {
    return (type == 0 ? 240 : 590) + 100 * std::log2(ratio);
  };

  std::string svg = format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='{}' font-family='sans-serif' "
      "font-size='11'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n",
      bottom + 12);
  svg += label(8, 18, "start", format("cuBLAS's time over ptxrt's on an {}, by m x n x k", device));
  for (const std::size_t type : {0, 1}) {
    svg += label(place(type, 1), top - 24, "middle", type == 0 ? "FP32" : "FP64");
    for (const double ratio : {0.8, 1.0, 2.0, type == 0 ? 4.0 : 1.5}) {
      svg += label(place(type, ratio), top - 8, "middle", format("{}", ratio));
      svg += format("<path d='M{:.1f} {}V{}' stroke='{}'/>\n", place(type, ratio), top - 4, bottom,
                    ratio == 1 ? "#444" : "#ddd");
    }
  }
  double y = top;
  for (const Bars& bars : all) {
    svg += label(170, y + 11, "end", bars.shape);
    for (const std::size_t type : {0, 1}) {
      const auto& ratio = bars.ratios.at(type);
      if (!ratio) continue;
      svg += format("<path d='M{} {}H{:.1f}' stroke-width='11' stroke='{}'/>\n", place(type, 1),
                    y + 7, place(type, *ratio), *ratio < 1 ? "#d9822b" : "#2b6cb0");
      svg +=
          label(place(type, std::max(*ratio, 1.0)) + 4, y + 11, "start", format("{:.2f}", *ratio));
    }
    y += row_height;
  }
  return svg + "</svg>\n";
}

}  // namespace

std::string draw_chart(const std::filesystem::path& results) {
  try {
    const auto json = nlohmann::json::parse(support::read_file(results));
    return svg_of(json.at("device"), bars_of(json.at("rows")));
  } catch (const nlohmann::json::exception& error) {
    throw InputError(results.string(), 0,
                     format("this is not what ptxrt-bench --json writes: {}", error.what()));
  }
}

}  // namespace ptxrt::bench
