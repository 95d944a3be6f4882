#include "emulator/module.hpp"

#include <algorithm>
#include <cstring>

#include "emulator/decoder.hpp"
#include "emulator/failure.hpp"
#include "ptxrt/binary.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;
using OperandKind = ptx::Operand::Kind;

constexpr std::size_t max_parameter_bytes = 32764;
constexpr std::size_t max_local_bytes = std::size_t{512} * 1024;

void require_compatible(const ptx::Outline& outline, const Model& model) {
  // The caller explains these from the same rules, so the log stays empty.
  if (outline.version &&
      outline.version->value > ptx::newest_isa(model.driver).value_or(Version{99})) {
    throw Failure(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "");
  }
  if (!ptx::obstacles(outline, input_name, {model.arch, model.driver}).empty()) {
    throw Failure(CUDA_ERROR_INVALID_PTX, "");
  }
  if (!outline.version || !outline.target) {
    throw InputError(input_name, 1, "the file needs a valid .version and .target");
  }
  if (!outline.skipped.empty()) {
    const ptx::Token& token = outline.skipped.front();
    throw InputError(input_name, token.line,
                     format("cannot read the statement at '{}'", support::excerpt(token.text)));
  }
}

/// Writes a variable's initial values one after another.
class Initializer {
 public:
  Initializer(const ptx::Variable& variable, const Segment& segment, const GlobalAddresses& globals)
      : variable_(variable), segment_(segment), globals_(globals) {}

  void write(const ptx::Operand& value) {
    if (value.kind == OperandKind::vector) {
      for (const auto& part : value.parts) write(part);
      return;
    }
    const std::size_t size = variable_.type.size;
    if (size > sizeof(std::uint64_t) || size > segment_.size - offset_) {
      throw InputError(input_name, variable_.line,
                       format("the initial values do not fit '{}'", variable_.name));
    }
    const std::uint64_t bits = evaluate(value);
    std::memcpy(segment_.host + offset_, &bits, size);
    offset_ += size;
  }

 private:
  [[nodiscard]] std::uint64_t evaluate(const ptx::Operand& value) const {
    if (value.kind == OperandKind::list && value.name == "generic" && value.parts.size() == 1) {
      return evaluate(value.parts[0]) + value.value;
    }
    if (value.kind != OperandKind::name && value.kind != OperandKind::list) {
      return literal_bits(value, variable_.type);
    }
    const auto found = globals_.find(value.name);
    if (found == globals_.end()) throw Unsupported("");
    return found->second + value.value;
  }

  const ptx::Variable& variable_;
  const Segment& segment_;
  const GlobalAddresses& globals_;
  std::size_t offset_ = 0;
};

void require_within(const ptx::Routine& kernel, std::string_view what, std::size_t used,
                    std::size_t most) {
  if (used <= most) return;
  throw InputError(input_name, kernel.line,
                   format("Entry function '{}' uses too much {} ({} bytes, {} at most)",
                          kernel.name, what, used, most));
}

Kernel make_kernel(const ptx::Routine& routine, const ptx::Outline& outline,
                   const GlobalAddresses& globals, const DeviceLimits& limits) {
  Kernel kernel{.symbol = std::string(routine.name)};
  try {
    kernel.program = decode_kernel(routine, outline, globals);
  } catch (const Unsupported& unsupported) {
    kernel.refusal = unsupported.what();
  }
  const Program& program = kernel.program;
  require_within(routine, "shared data", program.static_shared_bytes,
                 limits.shared_bytes_per_block);
  require_within(routine, "parameter space", program.parameter_bytes, max_parameter_bytes);
  require_within(routine, "local memory", program.local_bytes, max_local_bytes);
  kernel.dynamic_shared_limit = limits.shared_bytes_per_block - program.static_shared_bytes;
  return kernel;
}

}  // namespace

Module::Module(std::string_view text, const Model& model, std::optional<unsigned> max_threads,
               GlobalMemory& memory) try {
  if (identify(text) != ImageKind::ptx) {
    throw Failure(CUDA_ERROR_NO_BINARY_FOR_GPU,
                  "error   : the emulator runs PTX, not machine code or fatbins");
  }
  const ptx::Outline outline = ptx::parse_outline(text, input_name);
  require_compatible(outline, model);

  GlobalAddresses globals;
  for (const auto& declared : outline.variables) {
    const bool in_memory =
        declared.space == ptx::Space::global || declared.space == ptx::Space::constant;
    if (!in_memory || declared.linkage == ptx::Linkage::external || declared.size() == 0) continue;
    const Address base = memory.allocate(declared.size());
    variables_.insert_or_assign(std::string(declared.name), decltype(variables_)::mapped_type(
                                                                &memory.find(base, 1), {&memory}));
    globals[declared.name] = base;
  }
  for (const auto& declared : outline.variables) {
    const Segment* segment = variable(declared.name);
    if (segment == nullptr || declared.initializer.empty()) continue;
    try {
      Initializer(declared, *segment, globals).write(ptx::parse_initializer(declared, input_name));
    } catch (const Unsupported&) {
      globals.erase(declared.name);  // which refuses the kernels that use it
    }
  }

  for (const auto& routine : outline.routines) {
    if (!routine.is_kernel || !routine.body) continue;
    Kernel& kernel = kernels_[std::string(routine.name)];
    kernel = make_kernel(routine, outline, globals, model.limits);
    // A directive in the file wins over the option.
    std::size_t bound = max_threads.value_or(model.limits.threads_per_block);
    if (const auto& block = routine.max_block ? routine.max_block : routine.required_block) {
      bound = std::size_t{(*block)[0]} * (*block)[1] * (*block)[2];
    }
    kernel.max_threads = std::min(bound, model.limits.threads_per_block);
  }
} catch (const InputError& error) {
  throw Failure(CUDA_ERROR_INVALID_PTX, format("emulator {}, line {}; error   : {}", input_name,
                                               error.line(), error.problem()));
}

const Segment* Module::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : found->second.get();
}

}  // namespace ptxrt::emulator
