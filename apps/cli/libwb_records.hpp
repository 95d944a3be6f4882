#pragma once

#include "phases.hpp"

namespace ptxrt::cli {

/// Prints the records of a program built with libwb's JSON_OUTPUT, one per line, as they occur.
/// With --json they go into the key `wb`.
class LibwbRecords {
 public:
  /// `session` is the records' session_id, and may be empty.
  LibwbRecords(const std::string& session, Output& output);

  void timer(const Phase& phase);
  void logger(std::string_view level, std::string_view message, const Timestamp& timestamp);
  void solution(bool correct, std::string_view message);

 private:
  void print_with_ids(std::string_view type, Json data);
  void print(const Json& record);

  std::string session_;
  Output& output_;
  std::size_t timer_count_ = 0;
};

}  // namespace ptxrt::cli
