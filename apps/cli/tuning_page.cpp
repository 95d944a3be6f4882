#include "tuning_page.hpp"

#include <algorithm>
#include <cmath>

#include "support/format.hpp"
#include "support/markup.hpp"
#include "support/strings.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

using support::format;
using support::markup_escaped;

constexpr std::string_view tuning_style = R"(
:root { color-scheme: light dark; --line: #8884; --dim: #777; --best: #d60; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem; }
h1, h3, td, code { overflow-wrap: anywhere; }
h3, code { font-family: ui-monospace, monospace; }
h3 { margin: 0; }
.effects { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); gap: 1rem 2rem; }
figure { margin: 0; }
figcaption, th { color: var(--dim); font-size: 13px; font-weight: normal; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .1rem 1.2rem .1rem 0; }
svg text { fill: var(--dim); font-size: 11px; }
svg line { stroke: var(--line); }
svg polyline { fill: none; stroke: var(--best); stroke-width: 2; }
circle { fill: #38c; opacity: .4; }
circle.best { fill: var(--best); opacity: 1; }
.warning { color: #b70; }
)";

/// Times on a logarithmic axis, against a place from 0 to 1.
class TimeChart {
 public:
  TimeChart(int width, double fastest_ms, double slowest_ms)
      : width_(width),
        low_ms_(std::max(fastest_ms, 1e-6) / 1.05),
        high_ms_(std::max(slowest_ms, 1e-6) * 1.05) {
    constexpr int steps = 4;
    for (int step = 0; step <= steps; ++step) {
      const double ms = low_ms_ * 1.05 * std::pow(high_ms_ / low_ms_ / 1.1025, 1.0 * step / steps);
      marks_ += format(
          R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text x="{3}" y="{2:.1f}" dy="4" text-anchor="end">{4:.3g} ms</text>)",
          left, width_, y_of(ms), left - 6, ms);
    }
  }

  void add_label(double place, std::string_view text) {
    marks_ += format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x_of(place),
                     height - 6, markup_escaped(text));
  }

  void add_dot(double place, const Trial& trial, bool is_best = false) {
    marks_ += format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"{}><title>{}</title></circle>)",
                     x_of(place), y_of(trial.ms), is_best ? 4 : 2.5,
                     is_best ? R"( class="best")" : "", markup_escaped(to_string(trial)));
  }

  void add_to_line(double place, double ms) {
    line_ += format("{:.1f},{:.1f} ", x_of(place), y_of(ms));
  }

  [[nodiscard]] std::string figure(std::string_view caption) const {
    return format(
        R"(<figure><svg viewBox="0 0 {0} {1}" role="img" aria-label="{2}">{3}<polyline points="{4}"/></svg><figcaption>{2}</figcaption></figure>)"
        "\n",
        width_, height, markup_escaped(caption), marks_, line_);
  }

 private:
  static constexpr int left = 70;
  static constexpr int height = 240;

  [[nodiscard]] double x_of(double place) const { return left + 8 + place * (width_ - left - 28); }
  [[nodiscard]] double y_of(double ms) const {
    return 8 + (height - 32) * std::log(high_ms_ / std::max(ms, low_ms_)) /
                   std::log(high_ms_ / low_ms_);
  }

  int width_;
  double low_ms_;
  double high_ms_;
  std::string marks_;
  std::string line_;
};

class TuningPage {
 public:
  explicit TuningPage(const TuneReport& report) : report_(report), tried_(in_search_order(report)) {
    for (const Trial& trial : report.trials) {
      if (trial.status == TrialStatus::measured) measured_.push_back(&trial);
    }
  }

  [[nodiscard]] std::string body() const {
    std::string html =
        format("<p>The {} search tried {} of {}, and measured {}, in {:.1f} s.</p>\n",
               to_string(report_.strategy), tried_.size(),
               report_.space ? support::count_of(*report_.space, "variant")
                             : "more variants than it could count",
               measured_.size(), report_.seconds);
    html += report_.winner
                ? format("<p>The winner is <code>{}</code>, at {:.4g} ms.</p>\n",
                         markup_escaped(to_string(report_.winner->variant)), report_.winner->ms)
                : "<p>There is no winner.</p>\n";
    for (std::string_view lines = report_.warning; !lines.empty();)
      html += format("<p class=\"warning\">Warning: {}</p>\n",
                     markup_escaped(support::take_until(lines, '\n')));
    if (!measured_.empty()) html += "<h2>Progress</h2>\n" + progress() + effects();
    return html + "<h2>Trials</h2>\n" + table();
  }

 private:
  /// Whether a trial gets a dot. A chart has about a thousand at most.
  [[nodiscard]] bool is_drawn(const Trial& trial) const {
    return trial.number % (1 + measured_.size() / 1000) == 0;
  }

  [[nodiscard]] TimeChart chart(int width) const {
    return {width, measured_.front()->ms, measured_.back()->ms};
  }

  [[nodiscard]] std::string progress() const {
    TimeChart times = chart(1000);
    const auto place_of = [this](std::size_t number) {
      return static_cast<double>(number - 1) /
             static_cast<double>(std::max<std::size_t>(tried_.size(), 2) - 1);
    };
    double best_ms = INFINITY;
    for (const Trial* trial : tried_) {
      if (trial->status != TrialStatus::measured) continue;
      const double place = place_of(trial->number);
      if (trial->ms < best_ms || is_drawn(*trial))
        times.add_dot(place, *trial, trial->ms < best_ms);
      if (trial->ms >= best_ms) continue;
      if (std::isfinite(best_ms)) times.add_to_line(place, best_ms);
      times.add_to_line(place, best_ms = trial->ms);
    }
    times.add_to_line(1, best_ms);
    for (std::size_t number = 1; number <= tried_.size(); number += 1 + tried_.size() / 10)
      times.add_label(place_of(number), std::to_string(number));
    return times.figure(
        "Each trial's time, in the order of the search. The line is the best so far.");
  }

  /// A parameter's trials by value, each list fastest first. Numbers are in their own order.
  using ByValue = std::map<std::pair<double, std::string>, std::vector<const Trial*>>;

  [[nodiscard]] std::string effects() const {
    std::map<std::string, ByValue> parameters;
    for (const Trial* trial : measured_) {
      for (const auto& [name, value] : trial->variant.values()) {
        const double number = support::parse_number<double>(value).value_or(0);
        parameters[name][{std::isnan(number) ? 0 : number, value}].push_back(trial);
      }
    }
    std::multimap<double, std::string> by_effect;
    for (const auto& [name, values] : parameters) {
      if (values.size() < 2) continue;
      double worst_ms = 0;
      for (const auto& [value, trials] : values) worst_ms = std::max(worst_ms, trials.front()->ms);
      const double effect = worst_ms / std::max(measured_.front()->ms, 1e-9);
      by_effect.emplace(-effect, format("<section><h3>{}</h3>\n{}</section>\n",
                                        markup_escaped(name), effect_figure(values, effect)));
    }
    return "<h2>Each parameter's effect</h2>\n<p>The line joins the fastest trial of each value. A "
           "value that the search tried seldom may be better than it looks.</p>\n<div "
           "class=\"effects\">\n" +
           support::join(by_effect, "", [](const auto& entry) { return entry.second; }) +
           "</div>\n";
  }

  [[nodiscard]] std::string effect_figure(const ByValue& values, double effect) const {
    TimeChart times = chart(500);
    std::size_t index = 0;
    for (const auto& [value, trials] : values) {
      const double place = (static_cast<double>(index) + 0.5) / static_cast<double>(values.size());
      if (index++ % (1 + values.size() / 14) == 0) times.add_label(place, value.second);
      for (const Trial* trial : trials) {
        if (trial != trials.front() && is_drawn(*trial)) times.add_dot(place, *trial);
      }
      times.add_dot(place, *trials.front(), true);
      times.add_to_line(place, trials.front()->ms);
    }
    return times.figure(format(
        "With its worst value, the best trial takes {:.2f} times as long as the fastest.", effect));
  }

  [[nodiscard]] std::string table() const {
    constexpr std::size_t rows_per_status = 100;
    std::map<TrialStatus, std::size_t> counts;
    std::string html = "<table><tr><th>Trial<th>Variant<th>Outcome\n";
    for (const Trial& trial : report_.trials) {
      if (trial.number == 0 || ++counts[trial.status] > rows_per_status) continue;
      const std::string variant = to_string(trial.variant);
      html += format("<tr><td>{}<td><code>{}</code><td>{}\n", trial.number, markup_escaped(variant),
                     markup_escaped(to_string(trial).substr(variant.size() + 2)));
    }
    html += "</table>\n";
    for (const auto& [status, count] : counts) {
      if (count > rows_per_status)
        html += format("<p>And {} more with the status {}.</p>\n", count - rows_per_status,
                       to_string(status));
    }
    return html;
  }

  const TuneReport& report_;
  std::vector<const Trial*> tried_;
  std::vector<const Trial*> measured_;  ///< Fastest first.
};

}  // namespace

std::string tuning_page(const TuneReport& report, std::string_view title) {
  return format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>Tuning of {0}</title>\n<style>{1}</style>\n<h1>Tuning of {0}</h1>\n{2}</html>\n",
      markup_escaped(title), tuning_style, TuningPage(report).body());
}

}  // namespace ptxrt::cli
