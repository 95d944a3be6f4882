#include "compile/register_cap.hpp"

#include <algorithm>
#include <map>

#include "ptxrt/ceil_div.hpp"
#include "ptxrt/device_limits.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

struct RegisterCap {
  std::size_t registers;
  std::string option;  ///< The option that sets the cap, as text for LoadOptions::set().
};

std::optional<RegisterCap> lowest_cap(const LoadOptions& options) {
  std::vector<RegisterCap> caps;
  if (const auto most = options.max_registers)
    caps.push_back({*most, support::format("max_registers={}", *most)});
  if (const auto threads = options.threads_per_block)
    caps.push_back({registers_to_fit(*threads), support::format("threads_per_block={}", *threads)});
  if (const auto threads = options.max_threads_per_block) {
    const auto blocks = options.min_blocks_per_sm;
    caps.push_back({registers_to_fit(*threads, blocks.value_or(1)),
                    support::format("max_threads_per_block={}", *threads) +
                        (blocks ? support::format(" with min_blocks_per_sm={}", *blocks) : "")});
  }
  if (caps.empty()) return std::nullopt;
  return *std::ranges::min_element(caps, {}, &RegisterCap::registers);
}

struct Explanation {
  std::string_view reason;
  std::string_view hint;
};

constexpr Explanation has_launch_bounds{
    "its launch bounds (__launch_bounds__, .maxntid or .reqntid) override the option",
    "remove the bounds, or ask in them for more blocks on an SM"};
constexpr Explanation has_machine_code{
    "it, or a function that it calls, was machine code already",
    "give the source or the PTX, or compile that code with nvcc -maxrregcount"};
constexpr Explanation has_own_minimum{
    "__maxnreg__ (.maxnreg) overrides the option, or the GPU needs more than that for any kernel",
    "remove __maxnreg__, or allow more registers"};

}  // namespace

std::size_t registers_to_fit(std::size_t threads, std::size_t blocks) {
  // The warps are dealt out to an SM's four schedulers, and registers are given in eights.
  const std::size_t warps = ceil_div(threads, 32) * blocks;
  return DeviceLimits{}.registers_per_block / (ceil_div(warps, 4) * 128) / 8 * 8;
}

std::vector<Diagnostic> register_cap_warnings(const LoadOptions& options,
                                              const std::vector<KernelResources>& kernels,
                                              std::span<const Image> inputs,
                                              const std::string& file) {
  const auto cap = lowest_cap(options);
  if (!cap) return {};
  std::map<std::string_view, bool> is_bounded;
  bool any_machine_code = false;
  for (const Image& input : inputs) {
    const bool is_ptx = input.kind() == ImageKind::ptx;
    any_machine_code = any_machine_code || (!is_ptx && input.kind() != ImageKind::lto_ir);
    for (const Signature& kernel : input.kernels())
      is_bounded[kernel.name] = is_ptx && (kernel.max_threads || kernel.required_block);
  }

  std::vector<Diagnostic> warnings;
  for (const KernelResources& kernel : kernels) {
    if (kernel.registers.value_or(0) <= cap->registers) continue;
    Explanation why = any_machine_code ? has_machine_code : has_own_minimum;
    // LTO-IR lists no kernels, so there the bounds are the likeliest cause.
    const auto known = is_bounded.find(kernel.name);
    if (known != is_bounded.end() ? known->second : !any_machine_code) why = has_launch_bounds;
    warnings.push_back(
        {.severity = Severity::warning,
         .file = file,
         .message = support::format("{} uses {} registers, though {} allows {}: {}",
                                    qualified_name(demangle(kernel.name)), *kernel.registers,
                                    cap->option, cap->registers, why.reason),
         .hint = std::string(why.hint)});
  }
  return warnings;
}

}  // namespace ptxrt::detail
