// The variants of a family, and their code.
#pragma once

#include <future>

#include "ptxrt/family.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

struct LoadedMember {
  Module module;
  Function function;
};

class Members {
 public:
  /// Throws if the definition makes no sense.
  Members(Context context, FamilyDefinition definition);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const FamilyDefinition& definition() const { return definition_; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] const Variant& variant(std::size_t index) const { return members_[index].variant; }

  /// By the family's rule. Throws a LaunchError if no kernel could launch so on this device.
  [[nodiscard]] LaunchConfig shape(std::size_t index, const Dim3& problem) const;

  /// Compiles and loads on first use, once; different members do so in parallel.
  LoadedMember load(std::size_t index);

 private:
  struct Member {
    Variant variant;
    std::size_t code;  ///< Members with the same number have the same image.
  };

  struct Load {
    std::size_t code;
    LoadOptions jit;
    std::shared_future<Module> module;
  };

  void list_members();
  [[nodiscard]] Module load_anew(const Member& member, const LoadOptions& jit) const;

  Context context_;
  FamilyDefinition definition_;
  std::vector<Member> members_;

  support::Mutex mutex_;
  std::vector<Load> loads_;
};

/// Whether the error rules out one variant, and says nothing of the others.
bool is_variants_own(const Error& error);

/// The line of an error that tells the most.
std::string gist_of(const Error& error);

}  // namespace ptxrt::detail
