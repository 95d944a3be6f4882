#include "phases.hpp"

#include <nlohmann/json.hpp>
#include <ostream>

#include "support/format.hpp"

namespace ptxrt::cli {

void Phases::finish(std::string name, std::string kind) {
  phases_.push_back({std::move(name), std::move(kind), stopwatch_.elapsed_ms()});
  stopwatch_ = {};
}

void Phases::show(Output& output) const {
  Json& list = output.json["phases"] = Json::array();
  for (const Phase& phase : phases_) {
    output.text << support::format("  {:<10}{:>12.3f} ms\n", phase.name, phase.ms);
    list.push_back({{"name", phase.name}, {"kind", phase.kind}, {"ms", phase.ms}});
  }
}

}  // namespace ptxrt::cli
