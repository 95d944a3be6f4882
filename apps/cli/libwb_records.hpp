#pragma once

#include "phases.hpp"

namespace ptxrt::cli {

/// Prints what a program built with libwb's JSON_OUTPUT would: one record a line, as it happens.
/// The command's own JSON gets them as `wb`.
class LibwbRecords {
 public:
  /// `session` may be empty.
  LibwbRecords(const std::string& session, Output& output);

  void timer(const Phase& phase);
  void logger(std::string_view level, std::string_view message, const Moment& moment);
  void solution(bool correct, std::string_view message);

 private:
  void print_with_ids(std::string_view type, Json data);
  void print(const Json& record);

  std::string session_;
  Output& output_;
  std::size_t timer_count_ = 0;
};

}  // namespace ptxrt::cli
