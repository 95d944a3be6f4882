#include "ptxrt/profiler.hpp"

#include <map>
#include <ostream>

#include "context/context_state.hpp"
#include "profile/recorder.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt {

using detail::RecordedWork;
using detail::Work;
using support::format;

Profiler::Profiler(const Context& context)
    : context_(context), recorder_(std::make_shared<detail::Recorder>(context)) {
  detail::Access::state(context_)->set_recorder(recorder_);
}

Profiler::~Profiler() {
  if (!support::forked_unsafely()) detail::Access::state(context_)->set_recorder(nullptr);
}

Profiler::Phase Profiler::phase(std::string_view name) const {
  return Phase(std::make_shared<detail::Recorder::Span>(recorder_, Work{Work::phase, name}));
}

std::vector<ProfileRow> Profiler::rows() const {
  struct Thread {
    ProfileRow next;
    std::optional<std::size_t> last;
  };
  std::map<std::thread::id, Thread> threads;
  std::vector<ProfileRow> rows;
  for (const RecordedWork& record : recorder_->recorded()) {
    auto& [next, last] = threads[record.thread];
    if (record.kind == Work::setup) next.setup_ms += record.host.length_ms;
    if (record.kind == Work::upload) next.upload_ms += record.device.length_ms;
    if (record.kind == Work::download && last) rows[*last].download_ms += record.device.length_ms;
    if (record.kind != Work::launch) continue;
    next.kernel = record.name;
    next.phase = record.phases.empty() ? "" : record.phases.back();
    next.execution_ms = record.device.length_ms;
    next.blocks = record.blocks;
    next.threads_per_block = record.threads_per_block;
    last = rows.size();
    rows.push_back(std::exchange(next, {}));
  }
  return rows;
}

std::vector<ProfileRow> Profiler::averages() const {
  std::vector<ProfileRow> means;
  std::map<std::tuple<std::string, std::string, std::size_t, std::size_t>, std::size_t> places;
  for (const ProfileRow& row : rows()) {
    const auto [place, is_new] = places.try_emplace(
        {row.kernel, row.phase, row.blocks, row.threads_per_block}, means.size());
    if (is_new) {
      means.push_back(row);
      continue;
    }
    ProfileRow& mean = means[place->second];
    const auto count = static_cast<double>(++mean.repeats);
    for (const auto time : {&ProfileRow::setup_ms, &ProfileRow::upload_ms,
                            &ProfileRow::execution_ms, &ProfileRow::download_ms}) {
      mean.*time += (row.*time - mean.*time) / count;
    }
  }
  return means;
}

std::vector<PhaseTimes> Profiler::phases() const {
  std::vector<PhaseTimes> phases;
  std::map<std::string, std::size_t> places;
  const auto named = [&](const std::string& name) -> PhaseTimes& {
    const auto [place, is_new] = places.try_emplace(name, phases.size());
    return is_new ? phases.emplace_back(PhaseTimes{name}) : phases[place->second];
  };
  for (const RecordedWork& record : recorder_->recorded()) {
    for (const auto& name : record.phases) named(name).device_ms += record.device.length_ms;
    if (record.kind != Work::phase) continue;
    PhaseTimes& phase = named(record.name);
    ++phase.repeats;
    phase.wall_ms += record.host.length_ms;
  }
  std::erase_if(phases, [](const PhaseTimes& phase) { return phase.repeats == 0; });
  for (PhaseTimes& phase : phases) {
    phase.wall_ms /= static_cast<double>(phase.repeats);
    phase.device_ms /= static_cast<double>(phase.repeats);
  }
  return phases;
}

void Profiler::write_trace(const std::filesystem::path& path) const {
  support::write_file(path, detail::to_trace(recorder_->recorded(), context_.device().name()));
}

void Profiler::clear() const { recorder_->clear(); }

std::string to_table(std::span<const ProfileRow> rows) {
  std::string table =
      "repeats  set-up ms  upload ms  execution ms  download ms    blocks  threads  kernel";
  for (const ProfileRow& row : rows) {
    table += format("\n{:7}{:11.3f}{:11.3f}{:14.3f}{:13.3f}{:10}{:9}  {}{}", row.repeats,
                    row.setup_ms, row.upload_ms, row.execution_ms, row.download_ms, row.blocks,
                    row.threads_per_block, row.kernel, row.phase.empty() ? "" : " in " + row.phase);
  }
  return table;
}

std::ostream& operator<<(std::ostream& out, const Profiler& profiler) {
  out << to_table(profiler.averages());
  const auto phases = profiler.phases();
  if (!phases.empty()) out << "\nrepeats    wall ms  device ms  phase";
  for (const PhaseTimes& phase : phases) {
    out << format("\n{:7}{:11.3f}{:11.3f}  {}", phase.repeats, phase.wall_ms, phase.device_ms,
                  phase.name);
  }
  return out;
}

}  // namespace ptxrt
