#pragma once

#include <map>
#include <set>

#include "context/owned.hpp"
#include "launch/function_state.hpp"
#include "ptxrt/module.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

/// One CUmodule. A host file has one for each of its fatbins; any other image has just one.
struct ModulePart {
  std::shared_ptr<Owned<CUmodule>> module;
  Image code;  ///< The PTX or the cubin that was loaded, as far as ptxrt can tell.

  /// Whether the driver may know kernels that `code` does not list.
  bool may_hide_kernels = false;
};

class ModuleState {
 public:
  /// Takes what was loaded of `image`, and completes `report` with its kernels.
  ModuleState(std::vector<ModulePart> parts, Image image, LoadReport report);

  [[nodiscard]] ContextState& context() const { return parts_.front().module->context(); }
  [[nodiscard]] const std::vector<ModulePart>& parts() const { return parts_; }
  [[nodiscard]] const Image& image() const { return image_; }
  [[nodiscard]] const std::vector<Signature>& kernels() const { return kernels_; }
  [[nodiscard]] LoadReport& report() { return report_; }

  FunctionState& function(std::string_view name);

  /// Throws the NameError for a symbol that several parts define, each in its own way.
  [[noreturn]] void throw_ambiguous(const std::string& symbol) const;

 private:
  void add_kernels(const ModulePart& part);
  [[nodiscard]] std::vector<std::string> enumerate_kernels(const ModulePart& part) const;
  [[nodiscard]] Signature complete(Signature signature, CUfunction function) const;

  /// Gets a kernel from the driver. Returns null, with the driver's error in `result`, on failure.
  FunctionState* open(const ModulePart& part, const Signature& declared,
                      const KernelResources& logged, CUresult& result);

  std::vector<ModulePart> parts_;
  Image image_;
  LoadReport report_;
  std::vector<Signature> kernels_;
  std::vector<const ModulePart*> homes_;  ///< The part that defines each of `kernels_`.
  std::set<std::string> seen_;  ///< The symbols of `kernels_`, if there are several parts.
  std::set<std::string> repeated_templates_;  ///< Template instances that several parts define.
  std::set<std::string> ambiguous_;

  support::Mutex mutex_;
  std::map<std::string, FunctionState, std::less<>> functions_;  ///< By symbol.
  std::map<std::string, FunctionState*, std::less<>> by_name_;   ///< By any name that was used.
};

}  // namespace ptxrt::detail
