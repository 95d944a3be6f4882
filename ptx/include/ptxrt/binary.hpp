// Machine code as data: cubins and fatbins. The driver takes them without a length, so these
// readers also make sure that an image lies within its bytes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/compiler_log.hpp"
#include "ptxrt/signature.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

enum class ImageKind {
  ptx,
  cubin,
  fatbin,
  lto_ir,   ///< For linking only.
  object,   ///< A host object file with device code inside; for linking only.
  library,  ///< An archive of those; for linking only.
};

/// The enumerator's name.
std::string_view to_string(ImageKind kind);

/// What the first bytes say. Anything that is not a known binary format counts as PTX.
ImageKind identify(std::string_view bytes);

/// A `__device__` or `__constant__` variable.
struct GlobalVariable {
  std::string name{};  ///< The symbol.
  std::size_t size = 0;
  bool constant = false;

  bool operator==(const GlobalVariable&) const = default;
};

struct Cubin {
  Arch arch{};
  std::optional<Version> toolkit{};  ///< The CUDA version that built it.
  bool relocatable = false;
  std::size_t size = 0;  ///< Of the cubin itself, without the signatures that may follow it.
  std::vector<Signature> kernels{};
  std::vector<KernelResources> resources{};
  std::vector<GlobalVariable> variables{};
  std::vector<std::string> undefined{};
  std::vector<std::string> exported{};  ///< The symbols that no other input of a link may define.
};

/// Throws an InputError that names `file` if the cubin is cut short or damaged.
Cubin read_cubin(std::string_view bytes, const std::string& file);

/// The cubin followed by its kernels' signatures, which machine code does not keep and read_cubin()
/// finds again. The driver and NVIDIA's tools do not look past the cubin.
std::string with_signatures(std::string cubin, const std::vector<Signature>& signatures);

struct FatbinEntry {
  ImageKind kind = ImageKind::ptx;
  Arch arch{};
};

/// Throws as read_cubin() does.
std::vector<FatbinEntry> read_fatbin(std::string_view bytes, const std::string& file);

}  // namespace ptxrt
