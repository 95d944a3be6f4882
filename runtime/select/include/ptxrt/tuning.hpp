// Autotuning: the options and the report of KernelFamily::tune(), and results that can be saved.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <tuple>

#include "ptxrt/device.hpp"
#include "ptxrt/function.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt {

class Selection;

namespace detail {
class FamilyState;
class OutputCheck;
}  // namespace detail

/// What describes a problem beyond its three sizes, such as {{"layout", "NT"}, {"batch", 8}}. A
/// tuning applies to problems with the same keys. A positive whole number counts as one more size,
/// and any other value must be equal.
using ProblemKeys = Variant;

/// The outcome of trying one variant. `out_of_time` means that the budget ended before its turn.
/// Only a caller that outlives the tuning process, as the command does, can find the last two.
enum class TrialStatus {
  measured,
  wrong_result,
  cannot_launch,
  does_not_compile,
  out_of_time,
  faulted,
  timed_out,
};

/// The enumerator's name.
std::string_view to_string(TrialStatus status);

struct Trial {
  Variant variant{};
  TrialStatus status = TrialStatus::out_of_time;
  double ms = 0;           ///< The median time, if `status` is `measured`.
  std::string reason{};    ///< Why the variant was rejected, in one line.
  std::size_t number = 0;  ///< The trial's place in the search, from 1.

  /// The timed runs, and the wall time of the compile and the load. TuningResults keeps neither.
  std::vector<double> runs_ms{};
  double compile_ms = 0;

  bool operator==(const Trial&) const = default;
};

/// The variant with its time, as in "BLOCK=256: 0.0123 ms", or with the reason for its rejection.
std::string to_string(const Trial& trial);

/// The fastest variant of a family, on one kind of device and for one problem.
struct TuningWinner {
  std::string family{};
  std::string device{};  ///< The device's name.
  Arch arch{};
  bool emulated = false;
  Dim3 problem{};
  Variant variant{};
  double ms = 0;  ///< The variant's median time.
  ProblemKeys keys{};

  /// A digest of the code and its options. A winner without one is taken to fit any code.
  std::string code_digest{};

  /// A digest of the data and the checks, if the tuning can be resumed; see TuneOptions::resume.
  std::string setup_digest{};

  std::vector<Trial> trials{};  ///< Every variant that was tried, in the order of the search.

  bool operator==(const TuningWinner&) const = default;
};

/// A set of tuning winners with their trials, which can be saved as JSON and shipped.
/// docs/selection.md has the format.
class TuningResults {
 public:
  /// Parses saved results. Throws an InputError that says what is wrong, and where.
  static TuningResults read(const std::filesystem::path& path);
  static TuningResults from_json(std::string_view text, const std::string& name = "<memory>");

  /// Serialises the results; write() replaces the file atomically. Both throw if a name or a value
  /// is not valid UTF-8, which JSON requires.
  void write(const std::filesystem::path& path) const;
  [[nodiscard]] std::string to_json() const;

  /// Adds a winner, replacing any with the same family, device and problem.
  void add(TuningWinner winner);

  /// Adds other results, such as another machine's, and loses no variant's trial. Two winners of
  /// the same family, device, problem and code become one. If both tried a variant, a rejection
  /// stands, and otherwise the shorter time.
  void merge(const TuningResults& other);

  [[nodiscard]] const std::vector<TuningWinner>& winners() const { return winners_; }

  /// The family's winners for this device's architecture, most relevant first: those from a device
  /// of the same name, and then by the ratio of the problem sizes. A winner is left out if one of
  /// its sizes differs by more than the factor `reach`. The emulator and GPUs never share winners.
  [[nodiscard]] std::vector<TuningWinner> nearest(
      std::string_view family, const Device& device, const Dim3& problem,
      double reach = std::numeric_limits<double>::infinity(), const ProblemKeys& keys = {}) const;

 private:
  friend detail::FamilyState;

  /// A winner's family, device name, architecture, whether emulated, problem and keys.
  using Subject = std::tuple<std::string, std::string, Arch, bool, std::int64_t, std::int64_t,
                             std::int64_t, Variant::Values>;

  static Subject subject_of(const TuningWinner& winner);
  void append(TuningWinner winner);

  /// As nearest(), without copies.
  [[nodiscard]] std::vector<const TuningWinner*> find_nearest(std::string_view family,
                                                              const Device& device,
                                                              const Dim3& problem, double reach,
                                                              const ProblemKeys& keys) const;

  std::vector<TuningWinner> winners_;

  /// Indices into `winners_`. A file may repeat a subject.
  std::multimap<Subject, std::size_t> places_;
};

/// A buffer that the tuned kernel writes, optionally with the values that it should then hold.
class TunedBuffer {
 public:
  template <DeviceValue T>
  TunedBuffer(const View<T>& memory)
      : memory_(memory.template as<std::byte>()),
        element_(detail::element_of<T>()),
        element_bytes_(sizeof(T)) {}

  template <DeviceValue T>
  TunedBuffer(const View<T>& memory, std::type_identity_t<std::span<const T>> expected)
      : TunedBuffer(memory) {
    const auto bytes = std::as_bytes(expected);
    expected_.emplace(bytes.begin(), bytes.end());
  }

 private:
  friend detail::OutputCheck;

  View<std::byte> memory_;
  detail::Element element_;
  std::size_t element_bytes_;
  std::optional<std::vector<std::byte>> expected_;
};

/// The content that a `__constant__` or `__device__` variable has at the start of each run. It may
/// be shorter than the variable.
struct TunedVariable {
  /// `values` is a vector, an array or a span.
  template <class Range>
    requires DeviceValue<typename Range::value_type>
  TunedVariable(std::string variable, const Range& values) : name(std::move(variable)) {
    const auto content = std::as_bytes(std::span(values));
    bytes.assign(content.begin(), content.end());
  }

  std::string name;
  std::vector<std::byte> bytes;
};

/// How a tuning chooses the variants to try. Each strategy tries them all, given the time.
enum class SearchStrategy {
  automatic,   ///< `exhaustive` for up to eight variants, and otherwise `bayesian`.
  exhaustive,  ///< In order.
  random,
  bayesian,  ///< Fits a model to the trials so far, and tries what it finds most promising.
};

/// "auto", "exhaustive", "random" or "bayesian".
std::string_view to_string(SearchStrategy strategy);

/// The reverse of to_string(). Throws an Error of kind usage for other text.
SearchStrategy strategy_named(std::string_view name);

struct TuneReport;

/// The callbacks are called on the caller's thread.
struct TuneOptions {
  std::vector<TunedBuffer> outputs{};  ///< Zeroed before each run.
  std::vector<TunedBuffer> in_outs{};  ///< Restored before each run.

  /// The time limit of the tuning. Past it, no further variant is tried once one has been measured.
  double budget_seconds = 60;

  /// The variant whose output is taken as correct for buffers without expected values. By default
  /// the first variant that runs.
  std::optional<Variant> reference{};

  /// The relative tolerance of floating-point outputs: an element may be off by tolerance *
  /// (|expected| + the buffer's median |expected|). By default 1e-4 for float and 1e-10 for double.
  /// All other types must match exactly.
  std::optional<double> tolerance{};

  std::size_t repeats = 15;  ///< Timed runs per variant; fewer for one that is clearly slower.
  std::size_t threads = 0;   ///< Host threads that compile variants; 0 means one per core.

  /// Called after each variant. `total` is the most trials that there can be, or 0 if unknown.
  std::function<void(const Trial& trial, std::size_t done, std::size_t total)> progress{};

  SearchStrategy strategy = SearchStrategy::automatic;
  std::optional<std::size_t> max_trials{};  ///< Counts rejected and resumed trials too.

  /// With the same seed, a search tries the same variants. A Bayesian one also follows the times
  /// that it measures, those of long compiles included.
  std::uint64_t seed = 0;

  /// Buffers that the kernel may overwrite, but whose content is no result. Restored before each
  /// run, and not checked.
  std::vector<TunedBuffer> scratch{};

  /// Module variables to set. All `__device__` variables are restored before each run anyway.
  std::vector<TunedVariable> variables{};

  /// Judges a variant after its first run, in place of the comparison with a reference variant.
  /// Returns what is wrong with the results, or nothing. Expected values are still checked.
  std::function<std::string(const Selection& kernel)> verify{};

  bool flush_l2 = false;  ///< Evicts the L2 cache's content before each run.

  /// Makes the tuning resumable. It takes over the trials of the family's last tuning of this
  /// problem, if that had the same code, buffer contents, checks and text here. The text stands for
  /// all else that the trials depend on, such as scalar arguments.
  std::optional<std::string> resume{};

  /// More trials to take over. They replace any resumed ones of the same variants.
  std::vector<Trial> known_trials{};

  /// Asked between trials, and often while a compile is awaited. If it returns true, the tuning
  /// ends with what it has measured.
  std::function<bool()> stop{};

  /// Called before each run of a variant, outside of its timing, as for a watchdog.
  std::function<void(const Variant& variant)> before_run{};

  /// Called every few seconds with the report so far, so that it can be saved.
  std::function<void(const TuneReport& report)> checkpoint{};
};

struct TuneReport {
  std::optional<TuningWinner> winner{};  ///< nullopt if no variant gave the right result.
  std::vector<Trial> trials{};           ///< Fastest first, then the unmeasured variants.
  std::optional<Variant> reference{};    ///< The variant whose output was taken as correct, if any.
  std::string warning{};                 ///< The reasons to doubt the winner, a line for each.
  double seconds = 0;                    ///< The wall time of the whole tuning.

  SearchStrategy strategy = SearchStrategy::exhaustive;  ///< Never `automatic`.
  std::optional<std::uint64_t> space{};  ///< The number of valid variants, if they were counted.
  std::size_t resumed = 0;               ///< The trials that TuneOptions::resume took over.
};

/// Prints the trials as a table, fastest first. Of a long one, it prints the start.
std::ostream& operator<<(std::ostream& out, const TuneReport& report);

/// Searches recorded trials as if they were being measured, with no kernel or device. Of the
/// options, only `strategy`, `max_trials`, `seed`, `budget_seconds`, `progress` and `stop` apply.
TuneReport replay_tuning(std::span<const Trial> recorded, const TuneOptions& options = {});

}  // namespace ptxrt
