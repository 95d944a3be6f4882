// Choosing among the variants of a kernel. docs/selection.md has examples.
#pragma once

#include <limits>
#include <variant>

#include "ptxrt/bundle.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/tuning.hpp"

namespace ptxrt {

namespace detail {
class FamilyState;
}

struct PrebuiltVariant {
  Variant variant;
  Image image;
};

/// Its functions may be called from any thread, and must give the same answer each time. A problem
/// is up to three sizes, whose meaning is the family's own.
struct FamilyDefinition {
  /// The kernel's name. Parameters may stand in it as template arguments, as in "scale<T, TILE>",
  /// or anywhere in braces, as in "matmul_{TILE}".
  std::string kernel{};

  /// A source sees each parameter as a macro, unless it is a template argument. A bundle or a list
  /// brings variants of its own, which `parameters` may narrow or add to.
  std::variant<Source, Image, Bundle, std::vector<PrebuiltVariant>> code{};

  std::vector<Tunable> parameters{};
  std::function<bool(const Variant&)>
      constraint{};  ///< Which combinations make sense; by default all.
  std::function<LaunchConfig(const Variant&, const Dim3& problem)> shape{};

  /// An estimate of the time, in any unit, to choose by instead of occupancy. Infinity rules the
  /// variant out for that problem.
  std::function<double(const Variant&, const Dim3& problem)> cost{};

  CompileOptions compile{};
  std::function<LoadOptions(const Variant&)> jit{};
  std::string name{};  ///< In tuning results; by default `kernel`.

  /// A winner applies only where no size differs from its own by more than this factor.
  double tuning_reach = std::numeric_limits<double>::infinity();
};

enum class SelectedBy { request, tuning, cost, occupancy };

/// The enumerator's name.
std::string_view to_string(SelectedBy how);

/// A variant, loaded and shaped for one problem. Cheap to copy, and it outlives its family.
class Selection {
 public:
  template <class... Arguments>
  void launch(const Arguments&... arguments) const {
    state_->function.launch(state_->config, arguments...);
  }

  template <class... Arguments>
  void launch_on(const Stream& stream, const Arguments&... arguments) const {
    LaunchConfig on_stream = state_->config;
    on_stream.stream = stream;
    state_->function.launch(on_stream, arguments...);
  }

  [[nodiscard]] const Variant& variant() const { return state_->variant; }
  [[nodiscard]] const Module& module() const { return state_->module; }
  [[nodiscard]] const Function& function() const { return state_->function; }
  [[nodiscard]] const LaunchConfig& config() const { return state_->config; }
  [[nodiscard]] SelectedBy selected_by() const { return state_->how; }

  /// Why this one, in a sentence.
  [[nodiscard]] const std::string& reason() const { return state_->reason; }

 private:
  friend detail::FamilyState;

  struct State {
    Variant variant;
    Module module;
    Function function;
    LaunchConfig config;
    SelectedBy how;
    std::string reason;
  };

  explicit Selection(State state) : state_(std::make_shared<const State>(std::move(state))) {}

  std::shared_ptr<const State> state_;
};

/// The variants of a kernel on one device, each compiled and loaded when it is first needed. Asking
/// the same question again allocates nothing. Copies share everything, and any thread may use them.
class KernelFamily {
 public:
  KernelFamily(const Context& context, FamilyDefinition definition, TuningResults tuning = {});

  /// Those that meet the constraint, with the last parameter changing fastest.
  [[nodiscard]] std::vector<Variant> variants() const;

  /// The winner for the nearest problem that was tuned on such a device; else the choice by `cost`,
  /// or by occupancy. Passes over variants that cannot launch, and never tunes.
  [[nodiscard]] Selection best(const Dim3& problem) const;

  /// The best of those with this block, or with this many threads if it is one number. A NameError
  /// lists the blocks that there are, and that fit.
  [[nodiscard]] Selection with_block(const Dim3& block, const Dim3& problem) const;

  /// The best of those that have all these values.
  [[nodiscard]] Selection with(const Variant& values, const Dim3& problem) const;

  /// Measures the variants, and adds the winner to tuning(). `run` launches the one that it is
  /// given, on the default stream. The buffers end as they began. A kernel's fault is thrown.
  TuneReport tune(const Dim3& problem, const std::function<void(const Selection&)>& run,
                  const TuneOptions& options = {}) const;

  /// Those that it was given, and its own.
  [[nodiscard]] TuningResults tuning() const;

 private:
  std::shared_ptr<detail::FamilyState> state_;
};

}  // namespace ptxrt
