// The variants of a family, and their code.
#pragma once

#include <future>

#include "ptxrt/family.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

struct LoadedVariant {
  Module module;
  Function function;
};

class VariantSet {
 public:
  /// Throws if the definition is not valid.
  VariantSet(Context context, FamilyDefinition definition);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const FamilyDefinition& definition() const { return definition_; }
  [[nodiscard]] std::size_t size() const { return variants_.size(); }
  [[nodiscard]] const Variant& variant(std::size_t index) const { return variants_[index].variant; }

  /// A variant's launch configuration. Throws a LaunchError if it exceeds the device's limits.
  [[nodiscard]] LaunchConfig shape(std::size_t index, const Dim3& problem) const;

  /// Compiles and loads a variant on first use. Different variants can load in parallel.
  LoadedVariant load(std::size_t index);

 private:
  struct Entry {
    Variant variant;
    std::size_t code;  ///< Variants with the same number have the same image.
  };

  struct Load {
    std::size_t code;
    LoadOptions jit;
    std::shared_future<Module> module;
  };

  void enumerate();
  [[nodiscard]] Module load_uncached(const Entry& entry, const LoadOptions& jit) const;

  Context context_;
  FamilyDefinition definition_;
  std::vector<Entry> variants_;

  support::Mutex mutex_;
  std::vector<Load> loads_;
};

/// Whether the error rules out one variant, and says nothing of the others.
bool is_variant_specific(const Error& error);

/// The most informative line of an error: its first error diagnostic, or else its summary.
std::string headline_of(const Error& error);

}  // namespace ptxrt::detail
