// What KernelFamily::tune() takes and gives, and the winners that can be saved and shipped.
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
  std::string device{};  ///< Its name.
  Arch arch{};
  bool emulated = false;
  Dim3 problem{};
  Variant variant{};
  double ms = 0;

  bool operator==(const TuningWinner&) const = default;
};

class TuningResults {
 public:
  /// Each throws an InputError that says what is wrong, and where.
  static TuningResults read(const std::filesystem::path& path);
  static TuningResults from_json(std::string_view text, const std::string& name = "<memory>");

  /// Replaces the file all at once. Both throw if a name or a value is not UTF-8, as JSON must be.
  void write(const std::filesystem::path& path) const;
  [[nodiscard]] std::string to_json() const;

  /// Replaces any for the same family, device and problem.
  void add(TuningWinner winner);

  [[nodiscard]] const std::vector<TuningWinner>& winners() const { return winners_; }

  /// Those that apply, best first: from a device of the same name before others of the same
  /// architecture, and then by the ratio of the problem sizes. The emulator's apply to it alone.
  /// One with a size that differs by more than the factor `reach` does not apply.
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
  std::multimap<Subject, std::size_t> places_;  ///< In `winners_`. A file may repeat a subject.
};

/// Memory that a kernel writes, and perhaps what it should hold afterwards.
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

enum class TrialStatus { measured, wrong_result, cannot_launch, does_not_compile, out_of_time };

/// The enumerator's name.
std::string_view to_string(TrialStatus status);

struct Trial {
  Variant variant{};
  TrialStatus status = TrialStatus::out_of_time;
  double ms = 0;         ///< The median, if it was measured.
  std::string reason{};  ///< Why not, in one line.
};

/// "BLOCK=256: 0.0123 ms", or the reason.
std::string to_string(const Trial& trial);

struct TuneOptions {
  std::vector<TunedBuffer> outputs{};  ///< Zeroed before each run.
  std::vector<TunedBuffer> in_outs{};  ///< Restored before each run.

  /// No variant is started after this, once one has been measured.
  double budget_seconds = 60;

  /// The variant whose results stand for those that are not given; by default the first that runs.
  std::optional<Variant> reference{};

  /// How far a float or a double may be off, relative to its expected magnitude plus the buffer's
  /// median one; by default 1e-4 and 1e-10. All other types must match exactly.
  std::optional<double> tolerance{};

  std::size_t repeats = 15;  ///< Timed runs of a variant; fewer for one that is far behind.
  std::size_t threads = 0;   ///< That compile; by default one for each core.

  /// Called after each variant, on the caller's thread.
  std::function<void(const Trial& trial, std::size_t done, std::size_t total)> progress{};
};

struct TuneReport {
  std::optional<TuningWinner> winner{};  ///< None if no variant gave the right result.
  std::vector<Trial> trials{};           ///< Fastest first, and then those that were not measured.
  std::optional<Variant> reference{};    ///< The one that others were compared with, if any.
  std::string warning{};                 ///< A reason to doubt the winner; often empty.
  double seconds = 0;
};

/// The ranked table.
std::ostream& operator<<(std::ostream& out, const TuneReport& report);

}  // namespace ptxrt
