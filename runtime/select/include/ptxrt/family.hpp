// Choosing among the variants of a kernel. docs/selection.md has examples.
#pragma once

#include <limits>
#include <variant>

#include "ptxrt/bundle.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/expression.hpp"
#include "ptxrt/tuning.hpp"

namespace ptxrt {

namespace detail {
class FamilyState;
}

/// A variant that is already compiled.
struct PrebuiltVariant {
  Variant variant;
  Image image;
};

/// Describes a kernel and its variants. The callbacks may be called from any thread, and must be
/// pure. A `problem` is up to three sizes, whose meaning the family chooses. `shape` and `cost`
/// find a problem's keys among the variant's values.
struct FamilyDefinition {
  /// The kernel's name. A tunable parameter may appear in it as a template argument, as in
  /// "scale<T, TILE>", or anywhere in braces, as in "matmul_{TILE}".
  std::string kernel{};

  /// The device code. A Source gets each parameter as a macro, unless `kernel` uses it as a
  /// template argument. A Bundle or a list has its own variants, which `parameters` may filter or
  /// extend.
  std::variant<Source, Image, Bundle, std::vector<PrebuiltVariant>> code{};

  std::vector<Tunable> parameters{};

  /// Returns whether a combination of parameter values is valid; by default all are. It is asked
  /// about whole combinations, so a large space is better narrowed by `conditions`.
  std::function<bool(const Variant&)> constraint{};

  /// Returns a variant's launch configuration for a problem.
  std::function<LaunchConfig(const Variant&, const Dim3& problem)> shape{};

  /// An optional cost model: a variant's estimated time, in any unit, which then replaces occupancy
  /// in the selection. Infinity excludes the variant for that problem.
  std::function<double(const Variant&, const Dim3& problem)> cost{};

  CompileOptions compile{};  ///< The NVRTC options that all variants of a Source share.

  /// Returns a variant's JIT options; by default it has none.
  std::function<LoadOptions(const Variant&)> jit{};
  std::string name{};  ///< The family's name in tuning results; by default `kernel`.

  /// A tuning winner applies only to problems whose sizes are each within this factor of the tuned
  /// problem's.
  double tuning_reach = std::numeric_limits<double>::infinity();

  /// Constraints in Python's syntax, such as "32 <= X * Y <= 1024". A search solves them, so it
  /// finds the valid variants even where they are very few among very many.
  std::vector<Expression> conditions{};

  /// Follows tuning results even if the code or its options have changed since. Either way,
  /// Selection::reason() tells of such results.
  bool use_stale_tuning = false;
};

/// What decided a selection: the caller's request, a tuning winner, the cost model or occupancy.
enum class SelectedBy { request, tuning, cost, occupancy };

/// The enumerator's name.
std::string_view to_string(SelectedBy how);

/// A loaded variant with its launch configuration for one problem. Cheap to copy, and valid after
/// its family is destroyed.
class Selection {
 public:
  template <class... Arguments>
  void launch(const Arguments&... arguments) const {
    state_->function.launch(state_->config, arguments...);
  }

  template <class... Arguments>
  void launch_on(const Stream& stream, const Arguments&... arguments) const {
    state_->function.launch_on(stream, state_->config, arguments...);
  }

  [[nodiscard]] const Variant& variant() const { return state_->variant; }
  [[nodiscard]] const Module& module() const { return state_->module; }
  [[nodiscard]] const Function& function() const { return state_->function; }
  [[nodiscard]] const LaunchConfig& config() const { return state_->config; }
  [[nodiscard]] SelectedBy selected_by() const { return state_->how; }

  /// A sentence that explains why this variant was selected.
  [[nodiscard]] const std::string& reason() const { return state_->reason; }

 private:
  friend detail::FamilyState;

  struct State {
    Function function;  // First, with `config`, since a launch reads only these two.
    LaunchConfig config;
    Variant variant;
    Module module;
    SelectedBy how;
    std::string reason;
  };

  explicit Selection(State state) : state_(std::make_shared<const State>(std::move(state))) {}

  std::shared_ptr<const State> state_;
};

/// The variants of a kernel on one device, each compiled and loaded on first use. A repeated
/// selection is remembered, and allocates nothing. Copies share all state, and any thread may use
/// them.
class KernelFamily {
 public:
  /// Results that are embedded in a Bundle count too, unless `tuning` has the same problem.
  KernelFamily(const Context& context, FamilyDefinition definition, TuningResults tuning = {});

  /// The valid variants, with the last parameter varying fastest. Throws for more than a million.
  [[nodiscard]] std::vector<Variant> variants() const;

  /// The number of valid variants; nullopt if counting them would take too long.
  [[nodiscard]] std::optional<std::uint64_t> variant_count() const;

  /// Selects the fastest measured variant of the nearest tuned problem on this kind of device; else
  /// the variant with the lowest `cost`; else the one with the best occupancy. Skips variants that
  /// cannot launch, and never starts a tuning.
  [[nodiscard]] Selection best(const Dim3& problem, const ProblemKeys& keys = {}) const;

  /// As best(), among the variants with this block size. A one-dimensional `block` also matches any
  /// block with that many threads. If no variant matches, a NameError lists the usable block sizes.
  [[nodiscard]] Selection with_block(const Dim3& block, const Dim3& problem,
                                     const ProblemKeys& keys = {}) const;

  /// As best(), among the variants that have all of `values`.
  [[nodiscard]] Selection with(const Variant& values, const Dim3& problem,
                               const ProblemKeys& keys = {}) const;

  /// Autotunes: checks and times variants, and adds the trials to tuning(). `run` must launch
  /// the Selection that it is given, on the default stream. The buffers in `options` are restored
  /// afterwards. A kernel fault ends the tuning, and is thrown. Compiles that are running when the
  /// search ends go on in the background, and the family's destructor waits for them.
  TuneReport tune(const Dim3& problem, const std::function<void(const Selection&)>& run,
                  const TuneOptions& options = {}) const;
  TuneReport tune(const Dim3& problem, const ProblemKeys& keys,
                  const std::function<void(const Selection&)>& run,
                  const TuneOptions& options = {}) const;

  /// The tuning results passed to the constructor, plus those measured since.
  [[nodiscard]] TuningResults tuning() const;

 private:
  std::shared_ptr<detail::FamilyState> state_;
};

}  // namespace ptxrt
