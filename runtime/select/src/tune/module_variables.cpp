#include "tune/module_variables.hpp"

#include "support/logging.hpp"

namespace ptxrt::detail {

ModuleVariables::ModuleVariables(Context context, const Module& module,
                                 std::span<const TunedVariable> settings)
    : context_(std::move(context)) {
  for (const GlobalVariable& variable : module.image().variables()) {
    if (variable.constant || variable.size == 0) continue;
    try {
      track(module.global<std::byte>(variable.name));
    } catch (const Error& error) {
      // The driver drops a variable that no kernel uses, and has no name for a string literal.
      if (error.kind() == ErrorKind::fault || error.kind() == ErrorKind::out_of_memory) throw;
    }
  }
  for (const TunedVariable& setting : settings) set(module, setting);
  apply();
}

void ModuleVariables::apply() const {
  for (const auto& [address, variable] : variables_) {
    if (!variable.start.empty()) variable.memory.upload(variable.start);
  }
}

void ModuleVariables::restore() const {
  for (const auto& [address, variable] : variables_) {
    if (!variable.start.empty() || !variable.copy.empty())
      variable.memory.upload(variable.original);
  }
}

ModuleVariables::~ModuleVariables() {
  try {
    restore();
  } catch (const std::exception& error) {
    support::log(LogLevel::debug, "a module's variables were not restored: {}", error.what());
  }
}

ModuleVariables::Variable& ModuleVariables::track(const View<std::byte>& memory) {
  if (const auto found = variables_.find(memory.address()); found != variables_.end())
    return found->second;
  return variables_.emplace(memory.address(), Variable{memory, memory.download()}).first->second;
}

void ModuleVariables::set(const Module& module, const TunedVariable& setting) {
  try {
    Variable& variable = track(module.global<std::byte>(setting.name));
    if (setting.bytes.size() > variable.original.size()) {
      throw Error(ErrorKind::usage,
                  support::format("the variable {} has {} bytes, but is set to {}", setting.name,
                                  variable.original.size(), setting.bytes.size()));
    }
    variable.start = variable.original;
    std::ranges::copy(setting.bytes, variable.start.begin());
  } catch (const NameError& error) {
    missing_.emplace(setting.name, error);
  }
}

void ModuleVariables::find_changed() {
  for (auto& [address, variable] : variables_) {
    const auto& start = variable.start.empty() ? variable.original : variable.start;
    if (variable.memory.download() != start) variable.copy = context_.upload(start);
  }
}

void ModuleVariables::prepare() const {
  for (const auto& [address, variable] : variables_) {
    if (!variable.copy.empty()) variable.memory.copy_from(variable.copy);
  }
}

}  // namespace ptxrt::detail
