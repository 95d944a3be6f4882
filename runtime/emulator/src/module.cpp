#include "module.hpp"

#include <algorithm>

#include "address_translator.hpp"
#include "decoder.hpp"
#include "failure.hpp"
#include "ptxrt/binary.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

constexpr std::size_t max_parameter_bytes = 32764;

/// A line of the JIT error log, in the format of ptxas. `line` is 0 where there is none.
std::string log_line(std::size_t line, std::string_view problem) {
  if (line == 0) return format("emulator error   : {}", problem);
  return format("emulator {}, line {}; error   : {}", input_name, line, problem);
}

ptx::Outline read_file(std::string_view text, const DeviceConfig& device, bool linked) {
  if (identify(text) != ImageKind::ptx) {
    throw Failure(CUDA_ERROR_NO_BINARY_FOR_GPU,
                  "error   : the emulator runs PTX, and what this process has linked or assembled "
                  "from PTX; not other machine code or fatbins");
  }
  ptx::Outline outline = ptx::parse_outline(text, input_name);
  // A missing function of the device runtime fails only the kernels that call it, not the load.
  std::erase_if(outline.undefined, [linked](const ptx::UndefinedSymbol& symbol) {
    return linked || symbol.name.starts_with("cuda") || symbol.name.starts_with("__cuda");
  });

  const auto errors = ptx::obstacles(outline, input_name, {device.arch, device.driver});
  if (!errors.empty()) {
    const bool too_new =
        outline.version &&
        outline.version->value > ptx::newest_isa(device.driver).value_or(Version{99});
    throw Failure(too_new ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION : CUDA_ERROR_INVALID_PTX,
                  support::join(errors, "\n", [](const Diagnostic& error) {
                    return log_line(error.line, error.message);
                  }));
  }
  if (!outline.version || !outline.target) {
    throw InputError(input_name, 1, "the file needs a valid .version and .target");
  }
  if (!outline.skipped.empty()) {
    const ptx::Token& token = outline.skipped.front();
    throw InputError(input_name, token.line,
                     format("cannot read the statement at '{}'", support::excerpt(token.text)));
  }
  return outline;
}

void require_within(const ptx::Routine& kernel, std::string_view what, std::size_t used,
                    std::size_t most) {
  if (used <= most) return;
  throw InputError(input_name, kernel.line,
                   format("Entry function '{}' uses too much {} ({} bytes, {} at most)",
                          kernel.name, what, used, most));
}

/// The routines in `from`, and all that they reach by direct calls.
std::set<std::size_t> with_callees(const Program& program, std::vector<std::size_t> from) {
  std::set<std::size_t> reached;
  while (!from.empty()) {
    const std::size_t number = from.back();
    from.pop_back();
    if (reached.insert(number).second)
      std::ranges::copy(program.routines[number].callees, std::back_inserter(from));
  }
  return reached;
}

}  // namespace

std::string Kernel::name() const { return std::string(qualified_name(demangle(routine->name))); }

void Kernel::require_supported() const {
  if (!unsupported_reason.empty()) throw Failure(CUDA_ERROR_NOT_SUPPORTED, unsupported_reason);
}

Module::Module(const driver::PtxInputs& inputs, const DeviceConfig& device,
               std::optional<unsigned> max_threads, GlobalMemory& memory) try
    : variables_(memory), has_machine_code_(inputs.has_machine_code) {
  std::vector<ptx::Outline> outlines;
  for (const auto& [name, text] : inputs.files) {
    const auto& sources = outlines.emplace_back(read_file(text, device, inputs.linked)).files;
    files_.push_back({std::string(name), {sources.begin(), sources.end()}});
  }
  program_.has_flows = device.sanitize;
  Linker linker(outlines, program_, variables_);
  const auto& definitions = linker.definitions();
  for (std::size_t i = 0; i < definitions.size(); ++i) {
    Routine& routine = program_.routines[i];
    if (definitions[i] != nullptr)
      decode_routine(*definitions[i], routine, program_, outlines[routine.file], linker);
    if (inputs.linked && !routine.unsupported_reason.empty())
      routine.unsupported_reason += " in " + files_[routine.file].name;
  }

  for (std::size_t i = 0; i < definitions.size(); ++i) {
    if (definitions[i] == nullptr || !definitions[i]->is_kernel) continue;
    const ptx::Routine& text = *definitions[i];
    Kernel& kernel = kernels_[std::string(text.name)] = make_kernel(i, text, device.limits);
    kernel.target = outlines[kernel.routine->file].target.value().value;
    kernel.runs_in_lockstep = kernel.target.number < 70;
    kernel.required_block = text.required_block;
    kernel.required_cluster = text.required_cluster;
    // .maxntid or .reqntid overrides the JIT option max_threads_per_block.
    std::size_t bound = max_threads.value_or(device.limits.threads_per_block);
    if (const auto& block = text.max_block ? text.max_block : text.required_block) {
      bound = std::size_t{(*block)[0]} * (*block)[1] * (*block)[2];
    }
    kernel.max_threads = std::min(bound, device.limits.threads_per_block);
  }
} catch (const InputError& error) {
  throw Failure(CUDA_ERROR_INVALID_PTX, log_line(error.line(), error.problem()));
}

Kernel Module::make_kernel(std::size_t number, const ptx::Routine& text,
                           const DeviceLimits& limits) const {
  const auto& routines = program_.routines;
  Kernel kernel{this, &routines[number], routines[number].unsupported_reason};
  std::vector<std::size_t> roots{number};
  for (const std::size_t callee : with_callees(program_, roots)) {
    if (kernel.unsupported_reason.empty())
      kernel.unsupported_reason = routines[callee].unsupported_reason;
    // An indirect call may reach any device function. An unsupported one faults when called.
    if (!routines[callee].calls_indirectly || roots.size() > 1) continue;
    for (std::size_t other = 0; other < routines.size(); ++other) {
      if (!routines[other].is_kernel) roots.push_back(other);
    }
  }
  std::set<std::size_t> shared_variables;
  bool uses_wgmma = false;
  for (const std::size_t callee : with_callees(program_, roots)) {
    shared_variables.insert(routines[callee].shared_variables.begin(),
                            routines[callee].shared_variables.end());
    uses_wgmma = uses_wgmma || routines[callee].uses_wgmma;
    kernel.may_signal_host = kernel.may_signal_host || routines[callee].may_signal_host;
    kernel.prints = kernel.prints || routines[callee].name == "vprintf";
  }
  for (const std::size_t variable : shared_variables) {
    if (variable < first_static_shared) continue;
    const auto& [size, alignment] = program_.shared_variables[variable];
    kernel.static_shared_bytes = align_up(kernel.static_shared_bytes, alignment) + size;
    require_within(text, "shared data", kernel.static_shared_bytes, limits.shared_bytes_per_block);
  }
  require_within(text, "parameter space", kernel.routine->parameter_bytes, max_parameter_bytes);
  require_within(text, "local memory", kernel.routine->frame_bytes, Stack::max_bytes);
  kernel.shared = SharedLayout(program_, shared_variables, uses_wgmma);
  kernel.dynamic_shared_limit = limits.shared_bytes_per_block - kernel.static_shared_bytes;
  return kernel;
}

Kernel& Module::kernel(std::string_view symbol) {
  const auto found = kernels_.find(symbol);
  if (found == kernels_.end() && !has_machine_code_) throw Failure(CUDA_ERROR_NOT_FOUND, "");
  if (found == kernels_.end())
    throw Failure(CUDA_ERROR_NOT_SUPPORTED,
                  "the emulator cannot run a kernel that was linked from anything but PTX");
  found->second.require_supported();
  return found->second;
}

std::string Module::place_of(std::uint32_t instruction) const {
  const std::string text = describe(instruction);
  return text.ends_with(')') ? text.substr(text.find('(')) : text;
}

std::string Module::describe(std::uint32_t instruction) const {
  const LineEntry& origin = *std::prev(std::ranges::upper_bound(program_.line_table, instruction,
                                                                {}, &LineEntry::first_instruction));
  const File& file = files_[origin.file];
  const auto source = [&](const ptx::Location& location) {
    const auto found = file.sources.find(location.file);
    return found == file.sources.end() || location.line == 0
               ? ""
               : format("{}:{}", found->second, location.line);
  };
  std::string text = format("PTX line {}", program_.code[instruction].line);
  if (files_.size() > 1) text += " of " + file.name;
  const std::string outer = source(origin.outermost);
  const std::string inner = source(origin.innermost);
  if (inner.empty() || outer.empty() || inner == outer)
    return inner.empty() && outer.empty() ? text : format("{} ({})", text, std::max(inner, outer));
  return format("{} ({}, inlined at {})", text, inner, outer);
}

}  // namespace ptxrt::emulator
