#include <algorithm>

#include "image/image_state.hpp"
#include "load/module_state.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

using driver::Table;
using support::format;

namespace detail {

ModuleState::ModuleState(std::vector<ModulePart> parts, Image image, LoadReport report)
    : parts_(std::move(parts)), image_(std::move(image)), report_(std::move(report)) {
  for (const ModulePart& part : parts_) add_kernels(part);
  // A template has the same code wherever it is instantiated, unless it is static.
  for (const ModulePart& part : parts_) {
    for (const std::string& symbol : Access::state(part.code)->static_kernels) {
      if (repeated_templates_.contains(symbol)) ambiguous_.insert(symbol);
    }
  }
  report_.arguments_checked = !is_container(parts_.front().code.kind()) || !kernels_.empty();

  std::map<std::string, KernelResources> logged;
  for (auto& kernel : std::exchange(report_.kernels, {})) logged.emplace(kernel.name, kernel);
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    Signature& signature = kernels_[i];
    // If the driver refuses a kernel, Module::function() reports that when the kernel is asked for.
    CUresult result = CUDA_SUCCESS;
    if (const FunctionState* kernel = open(*homes_[i], signature, logged[signature.name], result)) {
      signature = kernel->signature;
      report_.kernels.push_back(kernel->resources);
    }
    report_.arguments_checked = report_.arguments_checked && signature.known;
  }
}

void ModuleState::add_kernels(const ModulePart& part) {
  const auto add = [&](const Signature& kernel) {
    if (parts_.size() == 1 || seen_.insert(kernel.name).second) {
      kernels_.push_back(kernel);
      homes_.push_back(&part);
    } else if (!support::contains(qualified_name(kernel.demangled), "<")) {
      ambiguous_.insert(kernel.name);
    } else {
      repeated_templates_.insert(kernel.name);
    }
  };
  const std::vector<Signature>& listed = Access::state(part.code)->kernels;
  for (const Signature& kernel : listed) add(kernel);
  if (!part.may_hide_kernels) return;
  std::set<std::string_view> symbols;
  for (const Signature& kernel : listed) symbols.insert(kernel.name);
  for (const auto& symbol : enumerate_kernels(part)) {
    if (!symbols.contains(symbol)) add(unknown_signature(symbol));
  }
}

void ModuleState::throw_ambiguous(const std::string& symbol) const {
  const std::string name = demangle(symbol);
  throw NameError(format("several translation units of {} define '{}'; load the one that is meant, "
                         "from its object file or by Image::extract()",
                         image_.name(), name),
                  {name});
}

std::vector<std::string> ModuleState::enumerate_kernels(const ModulePart& part) const {
  const Table& table = context().driver();
  if (!table.module_function_count || !table.module_functions || !table.function_name) return {};
  unsigned count = 0;
  context().call(&Table::module_function_count, &count, part.module->get());
  std::vector<CUfunction> functions(count);
  if (count != 0)
    context().call(&Table::module_functions, functions.data(), count, part.module->get());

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

FunctionState* ModuleState::open(const ModulePart& part, const Signature& declared,
                                 const KernelResources& logged, CUresult& result) {
  if (const auto found = functions_.find(declared.name); found != functions_.end()) {
    return &found->second;
  }
  CUfunction function = nullptr;
  result = context().try_call(&Table::module_function, &function, part.module->get(),
                              declared.name.c_str());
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
  if (std::ranges::count(symbols, wanted) == 0) {
    for (const ModulePart& part : parts_) {
      if (kernel == nullptr && part.may_hide_kernels)
        kernel = open(part, unknown_signature(wanted), {}, result);
    }
  }
  if (kernel == nullptr) {
    const auto& symbol = resolve_name(wanted, symbols, image_.name(), "kernel");
    if (ambiguous_.contains(symbol)) throw_ambiguous(symbol);
    const auto index = static_cast<std::size_t>(&symbol - symbols.data());
    kernel = open(*homes_[index], kernels_[index], {}, result);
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
    CUresult outcome = CUDA_ERROR_NOT_FOUND;
    for (const detail::ModulePart& part : state_->parts()) {
      CUdeviceptr its_address = 0;
      std::size_t its_bytes = 0;
      const CUresult own = context.try_call(&Table::module_global, &its_address, &its_bytes,
                                            part.module->get(), symbol.c_str());
      if (own == CUDA_ERROR_NOT_FOUND) continue;
      if (own != CUDA_SUCCESS) return own;
      if (outcome == CUDA_SUCCESS) state_->throw_ambiguous(symbol);
      std::tie(outcome, address, bytes) = std::tuple(own, its_address, its_bytes);
    }
    return outcome;
  };
  CUresult result = ask();
  if (result == CUDA_ERROR_NOT_FOUND) {
    std::set<std::string> unique;
    for (const detail::ModulePart& part : state_->parts()) {
      for (const auto& variable : part.code.variables()) unique.insert(variable.name);
    }
    const std::vector<std::string> symbols(unique.begin(), unique.end());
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

CUmod_st* Module::native() const {
  const auto& parts = state_->parts();
  if (parts.size() == 1) return parts.front().module->get();
  throw Error(ErrorKind::usage,
              format("{} is loaded as {} CUmodules, one for each fatbin; to get one, load "
                     "Image::fatbins_with()",
                     image().name(), parts.size()));
}

}  // namespace ptxrt
