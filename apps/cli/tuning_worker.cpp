#include "tuning_worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "interrupt.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/logging.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

// A message is a line of fields, each of which ends in a NUL. The first is its kind.
using Fields = std::vector<std::string>;
constexpr std::string_view message_end{"\0\n\0", 3};

Fields with_variant(Fields fields, const Variant& variant) {
  for (const auto& [name, value] : variant.values()) fields.push_back(name + "=" + value);
  return fields;
}

Variant variant_in(std::span<const std::string_view> fields) {
  Variant variant;
  for (std::string_view value : fields) {
    const std::string name(support::take_until(value, '='));
    variant.set(name, std::string(value));
  }
  return variant;
}

Fields fields_of(const Trial& trial) {
  const auto exactly = [](double number) { return format("{}", number); };
  return with_variant({"trial", std::to_string(static_cast<int>(trial.status)), exactly(trial.ms),
                       exactly(trial.compile_ms), support::join(trial.runs_ms, " ", exactly),
                       support::printable(trial.reason)},
                      trial.variant);
}

Trial trial_in(std::span<const std::string_view> fields) {
  const auto number = [](std::string_view text) {
    return support::parse_number<double>(text).value();
  };
  Trial trial{.variant = variant_in(fields.subspan(6)),
              .status = static_cast<TrialStatus>(support::parse_number<int>(fields[1]).value()),
              .ms = number(fields[2]),
              .reason = std::string(fields[5]),
              .compile_ms = number(fields[3])};
  for (std::string_view runs = fields[4]; !runs.empty();)
    trial.runs_ms.push_back(number(support::take_until(runs, ' ')));
  return trial;
}

[[noreturn]] void fail_to_start() {
  throw Error(ErrorKind::out_of_memory,
              format("cannot start the process that tunes: {}", std::strerror(errno)));
}

}  // namespace

class TuningWorker::Supervisor {
 public:
  Supervisor(double budget_seconds, std::optional<double> timeout_seconds)
      : budget_seconds_(budget_seconds), timeout_seconds_(timeout_seconds) {}

  TuningWorker run() {
    wind_up_when_interrupted();
    for (;;) {
      std::array<int, 2> ends{};
      if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
      const support::Descriptor from_child(ends[0]);
      std::cout.flush();
      const pid_t child = fork();
      if (child == 0) return become_worker(ends[1]);
      close(ends[1]);
      if (child < 0) fail_to_start();
      watch(child, from_child.get());
    }
  }

 private:
  /// The time of this many hangs is not taken from the budget.
  static constexpr std::size_t forgiven_hangs = 3;

  /// With the budget spent and nothing measured, this many lost children end the search.
  static constexpr std::size_t max_losses = 8;

  TuningWorker become_worker(int pipe) {
    follow_parent();
    TuningWorker worker;
    worker.pipe_ = pipe;
    worker.trials_ = std::move(trials_);
    worker.earlier_seconds_ = losses_ != 0 ? clock_.elapsed_ms() / 1000 : 0;
    worker.budget_left_seconds_ = budget_seconds_ + forgiven_seconds_ - worker.earlier_seconds_;
    worker.must_give_up_ = worker.budget_left_seconds_ <= 0 && losses_ >= max_losses;
    if (losses_ != 0) worker.budget_left_seconds_ = std::max(worker.budget_left_seconds_, 1e-9);
    return worker;
  }

  [[nodiscard]] double limit_seconds() const {
    if (timeout_seconds_) return *timeout_seconds_;
    return std::isfinite(best_ms_) ? std::max(10.0, 100 * best_ms_ / 1000) : 60;
  }

  /// Returns if the child was lost to a variant.
  void watch(pid_t child, int pipe) {
    running_.reset();
    fault_.clear();
    const bool has_ended = read_messages(pipe);
    if (!has_ended) kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;

    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const bool has_crashed = signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT ||
                             signal == SIGFPE || signal == SIGILL;
    if (running_ && has_crashed) fault_ = format("the process died: {}", strsignal(signal));
    if (!has_ended) return note_hang();
    if (running_ && !fault_.empty()) return note_loss(TrialStatus::faulted, fault_);
    if (signal != 0 || stop_signal() != 0) die_by(signal != 0 ? signal : stop_signal());
    support::abandon_temporaries();
    std::_Exit(WEXITSTATUS(status));
  }

  /// Returns false if a run outlasts its limit, and true when the child has ended.
  bool read_messages(int pipe) {
    constexpr double wind_up_seconds = 2;
    std::string unread;
    for (;;) {
      pollfd request{pipe, POLLIN, 0};
      if (poll(&request, 1, 100) <= 0) {
        const double limit =
            stop_signal() != 0 ? std::min(wind_up_seconds, limit_seconds()) : limit_seconds();
        // Polls are counted, and not the clock, so that a suspended command finds no hang.
        silent_seconds_ += 0.1;
        if (running_ && silent_seconds_ > limit) return false;
        continue;
      }
      std::array<char, 65536> chunk{};
      const ssize_t count = read(pipe, chunk.data(), chunk.size());
      if (count == 0 || (count < 0 && errno != EINTR)) return true;
      unread.append(chunk.data(), std::max<ssize_t>(count, 0));
      for (std::size_t end = 0; (end = unread.find(message_end)) != std::string::npos;) {
        receive(support::split(std::string_view(unread).substr(0, end), '\0'));
        unread.erase(0, end + message_end.size());
      }
    }
  }

  void receive(std::span<const std::string_view> fields) {
    silent_seconds_ = 0;
    if (fields[0] == "fault") {
      fault_ = fields[1];
      return;
    }
    running_ = fields[0] == "run" ? std::optional(variant_in(fields.subspan(1))) : std::nullopt;
    if (fields[0] != "trial") return;
    const Trial& trial = trials_.emplace_back(trial_in(fields));
    if (trial.status == TrialStatus::measured) best_ms_ = std::min(best_ms_, trial.ms);
  }

  void note_hang() {
    if (silent_seconds_ <= limit_seconds()) {
      ++losses_;  // Only the wind-up cut the run short, which says nothing of the variant.
      return;
    }
    if (hangs_++ < forgiven_hangs) forgiven_seconds_ += silent_seconds_;
    note_loss(TrialStatus::timed_out,
              format("a run took more than {:.3g} s; --timeout sets the limit", limit_seconds()));
  }

  void note_loss(TrialStatus status, std::string reason) {
    ++losses_;
    std::erase_if(trials_, [this](const Trial& trial) { return trial.variant == *running_; });
    trials_.push_back({.variant = *running_, .status = status, .reason = std::move(reason)});
    show_progress(trials_.back(), trials_.size(), 0);
  }

  double budget_seconds_;
  std::optional<double> timeout_seconds_;
  support::Stopwatch clock_;
  std::vector<Trial> trials_;
  double best_ms_ = INFINITY;
  std::size_t losses_ = 0;
  std::size_t hangs_ = 0;
  double forgiven_seconds_ = 0;

  std::optional<Variant> running_;
  double silent_seconds_ = 0;
  std::string fault_;
};

TuningWorker TuningWorker::start(double budget_seconds, std::optional<double> timeout_seconds) {
  // A child that is lost leaves its compilers' files behind, in a folder that the parent removes.
  // The children share it, so none may destroy it.
  try {
    static const auto* const folder = new support::TemporaryFolder();
    setenv("TMPDIR", folder->path().c_str(), 1);
  } catch (const Error& error) {
    support::log(LogLevel::debug, "{}", error.what());
  }
  return Supervisor(budget_seconds, timeout_seconds).run();
}

void TuningWorker::send(const Fields& fields) const {
  const std::string message = support::join(fields, {"\0", 1}).append(message_end);
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t count = write(pipe_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) return;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void TuningWorker::note_run(const Variant& variant) const { send(with_variant({"run"}, variant)); }
void TuningWorker::note_idle() const { send({"idle"}); }

void TuningWorker::attach(TuneOptions& options) const {
  options.known_trials = trials_;
  options.budget_seconds = budget_left_seconds_;
  options.stop = [this] {
    note_idle();  // The tuner asks between runs, and while it waits for a compile.
    return must_give_up_ || stop_signal() != 0;
  };
  options.before_run = [this](const Variant& variant) { note_run(variant); };
  options.progress = [this](const Trial& trial, std::size_t done, std::size_t total) {
    send(fields_of(trial));
    show_progress(trial, done, total);
  };
}

void TuningWorker::exit_without_waiting_for(const KernelFamily& family) {
  [[maybe_unused]] static const auto* const never_destroyed = new KernelFamily(family);
  // It runs before the static destructors of NVRTC, which the compiles still need.
  on_exit(
      [](int status, void*) {
        static_cast<void>(std::fflush(nullptr));
        support::abandon_temporaries();
        std::_Exit(status);
      },
      nullptr);
}

void TuningWorker::abandon(const Error& fault) const {
  std::string_view lines = fault.summary();
  if (lines.starts_with("tuning stopped at")) support::take_until(lines, '\n');
  send({"fault", support::printable(support::take_until(lines, '\n'))});
  std::_Exit(1);
}

}  // namespace ptxrt::cli
