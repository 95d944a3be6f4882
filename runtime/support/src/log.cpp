// spdlog is compiled into this file alone, under a name of its own, so that it cannot meet a
// different version that the host program uses.
#define spdlog ptxrt_spdlog  // NOLINT(readability-identifier-naming)

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "support/files.hpp"
#include "support/fork.hpp"
#include "support/logging.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

/// spdlog has one more level, `critical`, just before `off`.
spdlog::level::level_enum to_spdlog(LogLevel level) {
  return level == LogLevel::off ? spdlog::level::off
                                : static_cast<spdlog::level::level_enum>(level);
}

class CallbackSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit CallbackSink(LogSink callback) : callback_(std::move(callback)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    callback_(static_cast<LogLevel>(message.level),
              {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}

  LogSink callback_;
};

struct Log {
  using Sinks = spdlog::sinks::dist_sink<support::Mutex>;

  Log() {
    terminal->set_pattern("[%n] %^%l%$: %v");
    sinks->add_sink(terminal);
    logger.set_level(spdlog::level::warn);
    const auto name = support::lower_case(support::environment("PTXRT_LOG").value_or("warning"));
    const auto level = spdlog::level::from_str(name);
    if (level != spdlog::level::off || name == "off") {
      logger.set_level(level);
    } else {
      logger.warn("PTXRT_LOG={} is not one of trace, debug, info, warning, error, off", name);
    }
  }

  spdlog::sink_ptr terminal = std::make_shared<spdlog::sinks::stderr_color_sink_st>();
  std::shared_ptr<Sinks> sinks = std::make_shared<Sinks>();
  spdlog::logger logger{"ptxrt", sinks};
};

Log& the_log() {
  return support::singleton([] { return Log(); });
}

}  // namespace

void set_log_level(LogLevel level) { the_log().logger.set_level(to_spdlog(level)); }

void set_log_sink(LogSink sink) {
  Log& log = the_log();
  log.sinks->set_sinks({sink ? std::make_shared<CallbackSink>(std::move(sink)) : log.terminal});
}

bool support::logs_at(LogLevel level) { return the_log().logger.should_log(to_spdlog(level)); }

void support::write_log(LogLevel level, std::string_view message) {
  the_log().logger.log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace ptxrt
