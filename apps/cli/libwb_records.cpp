#include "libwb_records.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <ostream>
#include <random>

#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

/// A random UUID, with the bits of version 4.
std::string new_record_id() {
  std::random_device random;
  const auto bits = [&](unsigned count) { return random() >> (32 - count); };
  return support::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", bits(32), bits(16), bits(12),
                         0x8000U | bits(14), bits(16), bits(32));
}

std::int64_t nanoseconds_at(const Timestamp& timestamp) {
  return std::chrono::nanoseconds(timestamp.time.time_since_epoch()).count();
}

/// The function's bare name, as libwb prints it. std::source_location has the whole declaration.
std::string_view function_at(const Timestamp& timestamp) {
  std::string_view name = timestamp.location.function_name();
  name = name.substr(0, name.find('('));
  return name.substr(name.find_last_of(": ") + 1);
}

void add_moment(Json& data, const std::string& prefix, const Timestamp& timestamp) {
  data[prefix + "file"] = std::filesystem::path(timestamp.location.file_name()).filename().string();
  data[prefix + "function"] = function_at(timestamp);
  data[prefix + "line"] = timestamp.location.line();
  data[prefix + "time"] = nanoseconds_at(timestamp);
}

}  // namespace

LibwbRecords::LibwbRecords(const std::string& session, Output& output)
    : session_(session.empty() ? "session_id_disabled" : session), output_(output) {}

void LibwbRecords::timer(const Phase& phase) {
  Json data{{"idx", timer_count_++},
            {"kind", phase.kind},
            {"message", phase.name},
            {"elapsed_time", nanoseconds_at(phase.end) - nanoseconds_at(phase.start)},
            {"stopped", true},
            {"parent_id", -1}};
  add_moment(data, "start_", phase.start);
  add_moment(data, "end_", phase.end);
  print_with_ids("timer", std::move(data));
}

void LibwbRecords::logger(std::string_view level, std::string_view message,
                          const Timestamp& timestamp) {
  Json data{{"level", level}, {"message", message}};
  add_moment(data, "", timestamp);
  print_with_ids("logger", std::move(data));
}

void LibwbRecords::solution(bool correct, std::string_view message) {
  print({{"type", "solution"}, {"data", {{"correctq", correct}, {"message", message}}}});
}

void LibwbRecords::print_with_ids(std::string_view type, Json data) {
  const std::string id = new_record_id();
  data.update({{"id", id}, {"session_id", session_}, {"mpi_rank", 0}});  // Only rank 0 prints.
  print({{"type", type}, {"id", id}, {"session_id", session_}, {"data", std::move(data)}});
}

void LibwbRecords::print(const Json& record) {
  output_.text << record.dump(-1, ' ', false, Json::error_handler_t::replace) << std::endl;
  output_.json["wb"].push_back(record);
}

}  // namespace ptxrt::cli
