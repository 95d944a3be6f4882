#pragma once

#include "ptxrt/context.hpp"
#include "ptxrt/tuning.hpp"

namespace ptxrt::detail {

/// The variables of one variant's module, while that variant is being run.
class ModuleVariables {
 public:
  /// Sets those of `settings` that the module has.
  ModuleVariables(Context context, const Module& module, std::span<const TunedVariable> settings);
  ModuleVariables(const ModuleVariables&) = delete;
  ModuleVariables(ModuleVariables&&) = delete;
  ModuleVariables& operator=(const ModuleVariables&) = delete;
  ModuleVariables& operator=(ModuleVariables&&) = delete;

  ~ModuleVariables();

  /// apply() sets the variables, as the constructor does. restore() gives each the content that it
  /// had before, as the destructor does.
  void apply() const;
  void restore() const;

  /// The errors for the settings that name no variable of the module, by name.
  [[nodiscard]] const std::map<std::string, NameError>& missing() const { return missing_; }

  /// Call it after the first run. A module can have a thousand variables, so only those that this
  /// run changed are restored from then on.
  void find_changed();

  /// Queues the copies that undo a run, on the default stream.
  void prepare() const;

 private:
  struct Variable {
    View<std::byte> memory;
    std::vector<std::byte> original;
    std::vector<std::byte> start{};  ///< The content before each run, if that is not `original`.
    Buffer<std::byte> copy{};        ///< Of the content before each run, if a run changes it.
  };

  Variable& track(const View<std::byte>& memory);
  void set(const Module& module, const TunedVariable& setting);

  Context context_;
  std::map<std::uint64_t, Variable> variables_;  ///< By address.
  std::map<std::string, NameError> missing_;
};

}  // namespace ptxrt::detail
