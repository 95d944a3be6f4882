#pragma once

#include <map>

#include "context/owned.hpp"
#include "launch/function_state.hpp"
#include "ptxrt/module.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

class ModuleState {
 public:
  /// Takes a loaded module, and completes `report` with its kernels.
  ModuleState(std::shared_ptr<Owned<CUmodule>> module, Image image, LoadReport report);

  [[nodiscard]] ContextState& context() const { return module_->context(); }
  [[nodiscard]] CUmodule handle() const { return module_->get(); }
  [[nodiscard]] const Image& image() const { return image_; }
  [[nodiscard]] const std::vector<Signature>& kernels() const { return kernels_; }
  [[nodiscard]] LoadReport& report() { return report_; }

  FunctionState& function(std::string_view name);

 private:
  [[nodiscard]] std::vector<std::string> enumerate_kernels() const;
  [[nodiscard]] Signature complete(Signature signature, CUfunction function) const;

  /// Gets a kernel from the driver. Returns null, with the driver's error in `result`, on failure.
  FunctionState* open(const Signature& declared, const KernelResources& logged, CUresult& result);

  std::shared_ptr<Owned<CUmodule>> module_;
  Image image_;
  LoadReport report_;
  std::vector<Signature> kernels_;

  support::Mutex mutex_;
  std::map<std::string, FunctionState, std::less<>> functions_;  ///< By symbol.
  std::map<std::string, FunctionState*, std::less<>> by_name_;   ///< By any name that was used.
};

}  // namespace ptxrt::detail
