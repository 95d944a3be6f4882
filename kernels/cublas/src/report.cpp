#include "report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "settings.hpp"
#include "support/fork.hpp"
#include "support/logging.hpp"

namespace ptxrt::cublas {
namespace {

using support::count_of;
using support::format;

std::string_view describe(Outcome outcome) {
  switch (outcome) {
    case Outcome::taken:
      return "taken";
    case Outcome::failed:
      return "failed";
    case Outcome::turned_off:
      return "passed on (PTXRT_CUBLAS is off)";
    case Outcome::small:
      return "passed on (too small)";
    case Outcome::other_type:
      return "passed on (not all FP32 or all FP64)";
    case Outcome::other_math:
      return "passed on (TF32, pedantic or emulated math)";
    case Outcome::device_scalars:
      return "passed on (alpha and beta are on the device)";
    case Outcome::other_feature:
      return "passed on (an option that ptxrt lacks)";
    case Outcome::irregular:
      return "passed on (invalid or unusual arguments)";
    case Outcome::no_context:
      return "passed on (the thread has no current context)";
    case Outcome::unmeasured_card:
      return "passed on (this card was not measured)";
    case Outcome::no_gain:
      return "passed on (no gain is expected)";
    case Outcome::no_workspace:
      return "passed on (no memory for a workspace)";
    case Outcome::error:
      return "passed on (an error in ptxrt)";
  }
  __builtin_unreachable();
}

/// Such as "cublasSgemmStridedBatched 8 of 512x512x64".
std::string describe(const char* symbol, const Gemm& gemm) {
  return format("{} {}{}x{}x{}", symbol, gemm.count == 1 ? "" : format("{} of ", gemm.count),
                gemm.m, gemm.n, gemm.k);
}

struct Tally {
  std::size_t calls = 0;
  double flops = 0;

  void add(const Tally& other) {
    calls += other.calls;
    flops += other.flops;
  }
  [[nodiscard]] std::string text() const {
    return format("{}, {:.1f} GFLOP", count_of(calls, "call"), flops / 1e9);
  }
};

class Summary {
 public:
  void add(Outcome outcome, const std::string& call, double flops) {
    const std::lock_guard lock(mutex_);
    tallies_[outcome][call].add({1, flops});
  }

  /// A forked child has a copy of its parent's counts, and prints nothing.
  void print() {
    if (getpid() != process_) return;
    const std::lock_guard lock(mutex_);
    std::string text = "ptxrt: GEMM calls of cuBLAS and cuBLASLt\n";
    for (const auto& [outcome, calls] : tallies_) text += section(outcome, calls);
    std::fputs(text.c_str(), stderr);
  }

 private:
  using Calls = std::map<std::string, Tally>;

  /// An outcome's total, and its calls with the most work.
  static std::string section(Outcome outcome, const Calls& calls) {
    constexpr std::size_t max_listed = 5;
    Tally total;
    std::multimap<double, std::string, std::greater<>> lines;
    for (const auto& [call, tally] : calls) {
      total.add(tally);
      lines.emplace(tally.flops, format("    {}: {}\n", call, tally.text()));
      if (lines.size() > max_listed) lines.erase(std::prev(lines.end()));
    }
    std::string text = format("  {}: {}\n", describe(outcome), total.text());
    for (const auto& [flops, line] : lines) text += line;
    if (calls.size() > max_listed) text += format("    and {} more\n", calls.size() - max_listed);
    return text;
  }

  pid_t process_ = getpid();
  support::Mutex mutex_;
  std::map<Outcome, Calls> tallies_;
};

Summary& summary() {
  return support::singleton([] {
    std::atexit([] {
      if (!support::forked_unsafely()) summary().print();
    });
    return Summary{};
  });
}

}  // namespace

void record(const char* symbol, const Gemm& gemm, Outcome outcome) noexcept {
  try {
    const Settings& wanted = settings();
    if (!wanted.logs && !wanted.reports) return;
    const std::string call = describe(symbol, gemm);
    support::log(LogLevel::debug, "{}: {}", call, describe(outcome));
    if (wanted.reports) summary().add(outcome, call, std::max(gemm.flops(), 0.0));
  } catch (const std::exception&) {
    // The program's call matters more than its line in the report.
  }
}

}  // namespace ptxrt::cublas
