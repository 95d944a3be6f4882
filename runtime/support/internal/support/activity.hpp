#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace ptxrt::support {

/// Marks a scope as work that may take long, for the progress line. It costs nothing and shows
/// nothing until the program calls show_activities().
class Activity {
 public:
  /// The label is `verb` and `subject`, as in "reading a.csv". A `total` adds a percentage.
  explicit Activity(std::string_view verb, std::string_view subject = {}, std::uint64_t total = 0);

  /// Counts progress towards the total. Any thread may call it.
  void advance(std::uint64_t amount = 1) const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

/// If stderr is a terminal, keeps a progress line there for the newest activity that has lasted
/// half a second.
void show_activities();

/// Erases the progress line, to make room for a message.
void clear_activity_line();

}  // namespace ptxrt::support
