// The variants of a family, and their code.
#pragma once

#include <future>

#include "ptxrt/family.hpp"
#include "search/space.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

struct Problem {
  const Dim3& sizes;
  const ProblemKeys& keys;
};

struct LoadedVariant {
  Module module;
  Function function;
};

class VariantSet {
 public:
  /// Whether the set holds on to a module that it loads. A tuning may compile many thousands.
  enum class Keep { always, if_shared };

  /// Throws if the definition is not valid.
  VariantSet(Context context, FamilyDefinition definition);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const FamilyDefinition& definition() const { return definition_; }
  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] const Point& first() const { return first_; }

  /// A variant's launch configuration. shape() throws a LaunchError if it exceeds the device's
  /// limits.
  [[nodiscard]] LaunchConfig shape(const Variant& variant, const Problem& problem) const;
  [[nodiscard]] LaunchConfig unchecked_shape(const Variant& variant, const Problem& problem) const;

  /// nullopt if the family has no cost model.
  [[nodiscard]] std::optional<double> cost(const Variant& variant, const Problem& problem) const;

  /// Compiles and loads a variant on first use. Different variants can load in parallel.
  LoadedVariant load(const Variant& variant, Keep keep = Keep::always);

  /// Holds on to a module that load() returned.
  void keep(const Variant& variant, const Module& module);

  /// The digest of the family's code and options. The first call reads the source's headers.
  std::string digest();

  /// Equal for two variants that run the same code with the same launch configuration.
  [[nodiscard]] std::string launch_fingerprint(const Selection& selection) const;

 private:
  struct Load {
    LoadOptions jit;
    std::shared_future<Module> module;
  };

  [[nodiscard]] Variant with_keys(Variant variant, const ProblemKeys& keys) const;
  [[nodiscard]] LoadOptions jit_options(const Variant& variant) const;

  /// Equal for variants that have the same image.
  [[nodiscard]] std::string code_of(const Variant& variant) const;
  [[nodiscard]] std::size_t base_of(const Variant& variant) const;
  [[nodiscard]] Module load_uncached(const Variant& variant, const LoadOptions& jit) const;

  Context context_;
  FamilyDefinition definition_;
  SearchSpace space_;
  Point first_;

  support::Mutex mutex_;
  std::map<std::string, std::vector<Load>> loads_;  ///< By code_of().
  std::string digest_;
};

/// Whether the error rules out one variant, and says nothing of the others.
bool is_variant_specific(const Error& error);

/// The most informative line of an error: its first error diagnostic, or else its summary.
std::string headline_of(const Error& error);

}  // namespace ptxrt::detail
