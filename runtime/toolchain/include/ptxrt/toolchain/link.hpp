// From PTX to machine code without a driver: one file by itself, or several linked together.
#pragma once

#include <span>

#include "ptxrt/toolchain/compile.hpp"
#include "ptxrt/toolchain/load_options.hpp"

namespace ptxrt {

struct AssembleOptions {
  /// By default the file's own target, or the toolkit's oldest if that is newer.
  std::optional<Arch> arch{};
  LoadOptions jit{};             ///< Applied as the driver would apply them.
  std::optional<Cache> cache{};  ///< Instead of default_cache().
};

/// The cubin that a load of `ptx` would compile, by the toolkit's ptxas. A toolkit without that
/// program uses nvJitLink, whose relocatable code can be slower and whose figures are marked as
/// estimates. Throws a CompileError, or an Error of kind no_compiler if the toolkit is missing or
/// too old for the file or the architecture.
Compilation assemble(const Image& ptx, const AssembleOptions& options = {});

struct LinkOptions {
  /// By default the newest of the inputs' targets, or sm_80 if they have none.
  std::optional<Arch> arch{};
  std::string name = "linked.cubin";
  LoadOptions jit{};                 ///< For the inputs that are still to be compiled.
  std::vector<std::string> flags{};  ///< Further nvJitLink options, such as "-fma=0".
  std::optional<Cache> cache{};      ///< Instead of default_cache().
};

/// Links PTX, relocatable cubins, fatbins, objects, device libraries and LTO-IR into one cubin, by
/// nvJitLink. Compile sources for it with CompileOptions::relocatable. Throws as assemble() does.
Compilation link(std::span<const Image> inputs, const LinkOptions& options = {});

/// The architecture that link() would choose for these inputs and LinkOptions::arch.
Arch link_target(std::span<const Image> inputs, std::optional<Arch> wanted = {});

/// The nvJitLink that link() uses. Throws an Error of kind no_compiler that says where it looked.
const CompilerInfo& nvjitlink_info();

/// The toolkit's ptxas. Throws likewise.
const CompilerInfo& ptxas_info();

/// The one of those two that assemble() uses.
const CompilerInfo& assembler_info();

}  // namespace ptxrt
