#include <nlohmann/json.hpp>

#include "profile/recorder.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using Json = nlohmann::json;

/// A group of tracks, which the format calls a process and its threads.
template <class Track>
class Tracks {
 public:
  Tracks(Json& events, int number, const std::string& name, std::string_view track_noun)
      : events_(events), number_(number), track_noun_(track_noun) {
    label("process_name", 0, name);
  }

  void add(Track track, const RecordedWork& record, const Interval& time) {
    const auto [place, is_new] = numbers_.emplace(track, numbers_.size() + 1);
    if (is_new)
      label("thread_name", place->second, support::format("{} {}", track_noun_, place->second));
    Json details = Json::object();
    if (record.bytes != 0) details["bytes"] = record.bytes;
    if (record.blocks != 0) {
      details = {{"blocks", record.blocks}, {"threads_per_block", record.threads_per_block}};
    }
    events_.push_back({{"ph", "X"},
                       {"pid", number_},
                       {"tid", place->second},
                       {"name", record.name},
                       {"ts", 1000 * time.start_ms},
                       {"dur", 1000 * time.length_ms},
                       {"args", details}});
  }

 private:
  void label(const char* what, std::size_t track, const std::string& name) {
    events_.push_back({{"ph", "M"},
                       {"pid", number_},
                       {"tid", track},
                       {"name", what},
                       {"args", {{"name", name}}}});
  }

  Json& events_;
  int number_;
  std::string_view track_noun_;
  std::map<Track, std::size_t> numbers_;
};

}  // namespace

std::string to_trace(std::span<const RecordedWork> recorded, const std::string& device) {
  Json events = Json::array();
  Tracks<std::thread::id> threads(events, 1, "host", "thread");
  Tracks<CUstream> streams(events, 2, device, "stream");
  for (const RecordedWork& record : recorded) {
    threads.add(record.thread, record, record.host);
    if (record.is_on_device()) streams.add(record.stream, record, record.device);
  }
  return Json{{"traceEvents", events}}.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ptxrt::detail
