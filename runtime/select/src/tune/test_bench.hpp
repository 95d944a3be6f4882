#pragma once

#include <set>

#include "ptxrt/family.hpp"
#include "tune/module_variables.hpp"
#include "tune/output_check.hpp"

namespace ptxrt::detail {

using RunKernel = std::function<void(const Selection&)>;

/// Runs variants from the same state each time, times them and judges their results.
class TestBench {
 public:
  TestBench(const Context& context, const FamilyDefinition& family, const RunKernel& run,
            const TuneOptions& options);

  /// Runs a variant once, untimed. The result is for time_ms(), and restores the variant's module
  /// when it is destroyed.
  [[nodiscard]] std::unique_ptr<ModuleVariables> warm_up(const Selection& kernel);

  double time_ms(const Selection& kernel, const ModuleVariables& variables);

  /// What is wrong with the results of the last run; empty if nothing is. The first variant that
  /// passes becomes the reference, if one is needed.
  std::string judge(const Selection& kernel);

  [[nodiscard]] bool needs_reference() const;
  [[nodiscard]] const std::optional<Variant>& reference() const { return reference_; }
  [[nodiscard]] bool reference_gives_nan() const;

  /// What weakens the check of the results.
  [[nodiscard]] std::vector<std::string> doubts() const;

  /// Of all that a trial's outcome depends on, beside the code. Call it before the first judge().
  [[nodiscard]] std::string setup_digest() const;

  /// Gives the buffers their original content, and waits for that.
  void restore() const;

 private:
  void add_checks(const std::vector<TunedBuffer>& buffers, OutputCheck::Role role,
                  std::string_view noun);
  void note_missing(const ModuleVariables& variables);

  const Context& context_;
  const FamilyDefinition& family_;
  const RunKernel& run_;
  const TuneOptions& options_;
  std::vector<OutputCheck> checks_;
  Buffer<std::byte> l2_filler_;
  std::optional<Variant> reference_;
  std::set<std::string> never_set_;  ///< The options' variables that no variant has had so far.
};

}  // namespace ptxrt::detail
