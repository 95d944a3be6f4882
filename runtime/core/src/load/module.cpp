#include <algorithm>

#include "image/image_state.hpp"
#include "load/module_state.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt {

using driver::Table;
using support::format;

namespace detail {
namespace {

/// Whether the driver may find kernels in the image that Image::kernels() lacks.
bool may_hide_kernels(const Image& image) {
  return image.kind() == ImageKind::fatbin ||
         (image.outline() != nullptr && !image.outline()->skipped.empty());
}

}  // namespace

ModuleState::ModuleState(std::shared_ptr<Owned<CUmodule>> module, Image image, LoadReport report)
    : module_(std::move(module)),
      image_(std::move(image)),
      report_(std::move(report)),
      kernels_(image_.kernels()) {
  if (may_hide_kernels(image_)) {
    for (auto& symbol : enumerate_kernels()) {
      if (std::ranges::count(image_.kernels(), symbol, &Signature::name) == 0) {
        kernels_.push_back(unknown_signature(std::move(symbol)));
      }
    }
  }
  report_.arguments_checked = image_.kind() != ImageKind::fatbin || !kernels_.empty();

  std::map<std::string, KernelResources> logged;
  for (auto& kernel : std::exchange(report_.kernels, {})) logged.emplace(kernel.name, kernel);
  for (auto& signature : kernels_) {
    // If the driver refuses a kernel, Module::function() reports that when the kernel is asked for.
    CUresult result = CUDA_SUCCESS;
    if (const FunctionState* kernel = open(signature, logged[signature.name], result)) {
      signature = kernel->signature;
      report_.kernels.push_back(kernel->resources);
    }
    report_.arguments_checked = report_.arguments_checked && signature.known;
  }
}

std::vector<std::string> ModuleState::enumerate_kernels() const {
  const Table& table = context().driver();
  if (!table.module_function_count || !table.module_functions || !table.function_name) return {};
  unsigned count = 0;
  context().call(&Table::module_function_count, &count, handle());
  std::vector<CUfunction> functions(count);
  if (count != 0) context().call(&Table::module_functions, functions.data(), count, handle());

  std::vector<std::string> symbols;
  for (CUfunction function : functions) {
    const char* symbol = nullptr;
    context().call(&Table::function_name, &symbol, function);
    symbols.emplace_back(symbol);
  }
  return symbols;
}

/// Asks the driver for the parameters' sizes where the image did not tell them.
Signature ModuleState::complete(Signature signature, CUfunction function) const {
  if (signature.known || !context().driver().function_parameter) return signature;
  std::vector<std::size_t> sizes;
  std::size_t offset = 0;
  std::size_t size = 0;
  CUresult result = CUDA_SUCCESS;
  while ((result = context().try_call(&Table::function_parameter, function, sizes.size(), &offset,
                                      &size)) == CUDA_SUCCESS) {
    sizes.push_back(size);
  }
  // The driver has no call for the count; it refuses the first index past the end.
  if (result == CUDA_ERROR_INVALID_VALUE) {
    signature.parameters = make_signature(signature.name, sizes).parameters;
    signature.known = true;
  }
  return signature;
}

FunctionState* ModuleState::open(const Signature& declared, const KernelResources& logged,
                                 CUresult& result) {
  if (const auto found = functions_.find(declared.name); found != functions_.end()) {
    return &found->second;
  }
  CUfunction function = nullptr;
  result = context().try_call(&Table::module_function, &function, handle(), declared.name.c_str());
  if (result != CUDA_SUCCESS) return nullptr;
  return &functions_
              .try_emplace(declared.name, context(), function, complete(declared, function), logged)
              .first->second;
}

FunctionState& ModuleState::function(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;

  const std::string wanted(Access::state(image_)->lowered(name));
  std::vector<std::string> symbols;
  for (const auto& signature : kernels_) symbols.push_back(signature.name);

  CUresult result = CUDA_SUCCESS;
  FunctionState* kernel = nullptr;
  if (may_hide_kernels(image_) && std::ranges::count(symbols, wanted) == 0) {
    kernel = open(unknown_signature(wanted), {}, result);
  }
  if (kernel == nullptr && kernels_.empty() && image_.kind() == ImageKind::fatbin) {
    throw NameError(
        format("{} has no kernel with the symbol '{}'; a driver before CUDA 12.4 cannot "
               "list a fatbin's kernels, so give the mangled name",
               image_.name(), name),
        {});
  }
  if (kernel == nullptr) {
    const auto& symbol = resolve_name(wanted, symbols, image_.name(), "kernel");
    kernel = open(*std::ranges::find(kernels_, symbol, &Signature::name), {}, result);
    if (kernel == nullptr) {
      context().fail(result, format("getting {} from {}", demangle(symbol), image_.name()));
    }
  }
  by_name_.emplace(name, kernel);
  return *kernel;
}

}  // namespace detail

Function Module::function(std::string_view name) const {
  return detail::Access::make<Function>(
      std::shared_ptr<detail::FunctionState>(state_, &state_->function(name)));
}

detail::Region Module::global_region(std::string_view name, std::size_t element_bytes) const {
  detail::ContextState& context = state_->context();
  std::string symbol(detail::Access::state(image())->lowered(name));
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  const auto ask = [&] {
    return context.try_call(&Table::module_global, &address, &bytes, native(), symbol.c_str());
  };
  CUresult result = ask();
  if (result == CUDA_ERROR_NOT_FOUND) {
    std::vector<std::string> symbols;
    for (const auto& variable : image().variables()) symbols.push_back(variable.name);
    if (image().kind() == ImageKind::fatbin) {
      throw NameError(format("{} has no variable with the symbol '{}'", image().name(), name), {});
    }
    symbol = std::string(resolve_name(symbol, symbols, image().name(), "variable"));
    result = ask();
  }
  context.check(result, format("getting the variable {} from {}", name, image().name()));
  if (bytes % element_bytes != 0) {
    throw Error(
        ErrorKind::usage,
        format("the variable {} has {} bytes, which is not a whole number of {}-byte elements",
               name, bytes, element_bytes));
  }
  return context.allocations().add(detail::context_holding(state_), address, bytes);
}

const std::vector<Signature>& Module::kernels() const { return state_->kernels(); }
const LoadReport& Module::report() const { return state_->report(); }
const Image& Module::image() const { return state_->image(); }
CUmod_st* Module::native() const { return state_->handle(); }

}  // namespace ptxrt
