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

namespace detail {
class OutputCheck;
}

/// The fastest variant of a family, on one kind of device and at one size of problem.
struct TuningWinner {
  std::string family{};
  std::string device{};  ///< The device's name.
  Arch arch{};
  bool emulated = false;
  Dim3 problem{};
  Variant variant{};
  double ms = 0;  ///< The variant's median time.

  bool operator==(const TuningWinner&) const = default;
};

/// A set of tuning winners, which can be saved as JSON and shipped. docs/selection.md has the
/// format.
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

  [[nodiscard]] const std::vector<TuningWinner>& winners() const { return winners_; }

  /// The family's winners for this device's architecture, most relevant first: those from a device
  /// of the same name, and then by the ratio of the problem sizes. A winner is left out if one of
  /// its sizes differs by more than the factor `reach`. The emulator and GPUs never share winners.
  [[nodiscard]] std::vector<TuningWinner> nearest(
      std::string_view family, const Device& device, const Dim3& problem,
      double reach = std::numeric_limits<double>::infinity()) const;

 private:
  /// A winner's family, device name, architecture, whether emulated, and problem.
  using Subject =
      std::tuple<std::string, std::string, Arch, bool, std::int64_t, std::int64_t, std::int64_t>;

  static Subject subject_of(const TuningWinner& winner);
  void append(TuningWinner winner);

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

/// The outcome of trying one variant. `out_of_time` means that the budget ended before its turn.
enum class TrialStatus { measured, wrong_result, cannot_launch, does_not_compile, out_of_time };

/// The enumerator's name.
std::string_view to_string(TrialStatus status);

struct Trial {
  Variant variant{};
  TrialStatus status = TrialStatus::out_of_time;
  double ms = 0;         ///< The median time, if `status` is `measured`.
  std::string reason{};  ///< Why the variant was rejected, in one line.
};

/// The variant with its time, as in "BLOCK=256: 0.0123 ms", or with the reason for its rejection.
std::string to_string(const Trial& trial);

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

  /// Called after each variant, on the caller's thread.
  std::function<void(const Trial& trial, std::size_t done, std::size_t total)> progress{};
};

struct TuneReport {
  std::optional<TuningWinner> winner{};  ///< nullopt if no variant gave the right result.
  std::vector<Trial> trials{};           ///< Fastest first, then the unmeasured variants.
  std::optional<Variant> reference{};    ///< The variant whose output was taken as correct, if any.
  std::string warning{};                 ///< A reason to doubt the winner; often empty.
  double seconds = 0;                    ///< The wall time of the whole tuning.
};

/// Prints the trials as a table, fastest first.
std::ostream& operator<<(std::ostream& out, const TuneReport& report);

}  // namespace ptxrt
