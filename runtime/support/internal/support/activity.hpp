#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace ptxrt::support {

/// Work that may take long, for as long as this lives. It costs nothing and shows nothing until the
/// program calls show_activities().
class Activity {
 public:
  /// As in "reading" "a.csv". With a `total`, advance() counts towards it.
  explicit Activity(std::string_view verb, std::string_view subject = {}, std::uint64_t total = 0);

  /// From any thread.
  void advance(std::uint64_t amount = 1) const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

/// If stderr is a terminal, keeps a line there on the newest activity that has lasted half a
/// second.
void show_activities();

/// Makes room for a message during an activity.
void clear_activity_line();

}  // namespace ptxrt::support
