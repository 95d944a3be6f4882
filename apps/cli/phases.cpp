#include "phases.hpp"

#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

#include "support/format.hpp"

namespace ptxrt::cli {

void Phases::finish(std::string name, std::string kind, Timestamp end) {
  phases_.push_back({std::move(name), std::move(kind), std::exchange(last_, end), end});
}

void Phases::show(Output& output) const {
  Json& list = output.json["phases"] = Json::array();
  for (const auto& [name, kind, start, end] : phases_) {
    const double ms = std::chrono::duration<double, std::milli>(end.time - start.time).count();
    output.text << support::format("  {:<10}{:>12.3f} ms  {}\n", name, ms, kind);
    list.push_back({{"name", name}, {"kind", kind}, {"ms", ms}});
  }
}

}  // namespace ptxrt::cli
