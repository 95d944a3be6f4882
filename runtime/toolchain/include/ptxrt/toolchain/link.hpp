// Assembling and linking device code into a cubin, with the toolkit and without a driver.
#pragma once

#include <span>

#include "ptxrt/toolchain/compile.hpp"
#include "ptxrt/toolchain/load_options.hpp"

namespace ptxrt {

struct AssembleOptions {
  /// The target architecture. By default the PTX's `.target`, or the toolkit's oldest if that is
  /// newer.
  std::optional<Arch> arch{};
  LoadOptions jit{};             ///< JIT options, translated into ptxas flags.
  std::optional<Cache> cache{};  ///< Overrides default_cache().
};

/// Assembles PTX with ptxas, into the cubin that the driver's JIT would make. A toolkit without
/// ptxas uses nvJitLink, whose relocatable code can be slower and whose figures are marked as
/// estimates. Throws a CompileError, or an Error of kind no_compiler if the toolkit is missing or
/// too old for the PTX or the architecture.
Compilation assemble(const Image& ptx, const AssembleOptions& options = {});

struct LinkOptions {
  /// The target architecture. By default the newest of the inputs' targets, or sm_80 if none has
  /// one. If a container has no code for that, it is the oldest target for which all inputs do.
  std::optional<Arch> arch{};
  std::string name = "linked.cubin";  ///< The result's name in reports and errors.
  LoadOptions jit{};                 ///< JIT options, for the inputs that are not machine code yet.
  std::vector<std::string> flags{};  ///< Further nvJitLink options, such as "-fma=0".
  std::optional<Cache> cache{};      ///< Overrides default_cache().
};

/// Links PTX, relocatable cubins, fatbins, objects, device libraries and LTO-IR into one cubin,
/// with nvJitLink. Compile each source with CompileOptions::relocatable. Throws a CompileError, or
/// an Error of kind no_compiler if nvJitLink is missing or too old.
Compilation link(std::span<const Image> inputs, const LinkOptions& options = {});

/// The architecture that link() would choose for these inputs and LinkOptions::arch.
Arch link_target(std::span<const Image> inputs, std::optional<Arch> wanted = {});

/// The nvJitLink that link() uses. Throws an Error of kind no_compiler that says where it looked.
const CompilerInfo& nvjitlink_info();

/// The toolkit's ptxas. Throws an Error of kind no_compiler if the toolkit has none.
const CompilerInfo& ptxas_info();

/// The tool that assemble() uses: ptxas if the toolkit has it, else nvJitLink.
const CompilerInfo& assembler_info();

}  // namespace ptxrt
