// Recorded work in Chrome's trace event format.
#include "profile/recorder.hpp"
#include "support/format.hpp"
#include "support/markup.hpp"

namespace ptxrt::detail {
namespace {

using support::format;
using support::json_quoted;

/// The members of an event's "args".
std::string trace_details(const RecordedWork& record) {
  if (record.blocks != 0)
    return format(R"("blocks":{},"threads_per_block":{})", record.blocks, record.threads_per_block);
  return record.bytes != 0 ? format(R"("bytes":{})", record.bytes) : "";
}

/// A group of tracks, which the format calls a process and its threads.
template <class Track>
class Tracks {
 public:
  Tracks(std::vector<std::string>& events, int number, const std::string& name,
         std::string_view track_noun)
      : events_(events), number_(number), track_noun_(track_noun) {
    label("process_name", 0, name);
  }

  void add(Track track, const RecordedWork& record, const Interval& time) {
    const auto [place, is_new] = numbers_.emplace(track, numbers_.size() + 1);
    if (is_new) label("thread_name", place->second, format("{} {}", track_noun_, place->second));
    events_.push_back(
        format(R"({{"ph":"X","pid":{},"tid":{},"name":{},"ts":{},"dur":{},"args":{{{}}}}})",
               number_, place->second, json_quoted(record.name), 1000 * time.start_ms,
               1000 * time.length_ms, trace_details(record)));
  }

 private:
  void label(std::string_view what, std::size_t track, const std::string& name) {
    events_.push_back(format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}","args":{{"name":{}}}}})",
                             number_, track, what, json_quoted(name)));
  }

  std::vector<std::string>& events_;
  int number_;
  std::string_view track_noun_;
  std::map<Track, std::size_t> numbers_;
};

}  // namespace

std::string to_trace(std::span<const RecordedWork> recorded, const std::string& device) {
  std::vector<std::string> events;
  Tracks<std::thread::id> threads(events, 1, "host", "thread");
  Tracks<CUstream> streams(events, 2, device, "stream");
  for (const RecordedWork& record : recorded) {
    threads.add(record.thread, record, record.host);
    if (record.is_on_device()) streams.add(record.stream, record, record.device);
  }
  return format("{{\"traceEvents\":[{}]}}\n", support::join(events, ","));
}

}  // namespace ptxrt::detail
