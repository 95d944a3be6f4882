// Readers of cubins and fatbins. The driver takes an image without its length, so the readers also
// check that the image's offsets and sizes stay inside its bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/compiler_log.hpp"
#include "ptxrt/signature.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

/// The file format of device code.
enum class ImageKind {
  ptx,
  cubin,
  fatbin,
  lto_ir,          ///< Intermediate code for link-time optimisation; for linking only.
  object,          ///< A host object file.
  library,         ///< A static library: an archive of host objects.
  shared_library,  ///< A host library, such as libcublas.so.
  executable,      ///< A host program.
};

/// The enumerator's name.
std::string_view to_string(ImageKind kind);

/// Whether a file of this kind holds other images: a fatbin, or a host file with fatbins inside.
bool is_container(ImageKind kind);

/// How a fatbin stores an image.
enum class Compression { none, lz4, zstd };

/// The enumerator's name.
std::string_view to_string(Compression compression);

/// An image in a container, as its fatbin's header describes it.
struct ImageEntry {
  ImageKind kind = ImageKind::ptx;  ///< ptx, cubin or lto_ir.
  Arch arch{};
  std::optional<Version> isa{};  ///< The `.version` of PTX.
  Compression compression = Compression::none;
  std::size_t bytes = 0;  ///< The size after decompression.
  std::string member{};   ///< The member of an archive that holds the image; otherwise empty.

  /// Which of the file's fatbins holds the image, counted from 0. A host file has a fatbin for each
  /// translation unit, and a driver loads one image of each.
  std::size_t fatbin = 0;

  bool operator==(const ImageEntry&) const = default;
};

/// Detects an image's format from its magic number. Any unknown content counts as PTX.
ImageKind identify(std::string_view bytes);

/// A `__device__` or `__constant__` variable.
struct GlobalVariable {
  std::string name{};     ///< The symbol, which may be mangled.
  std::size_t size = 0;   ///< In bytes.
  bool constant = false;  ///< True for `__constant__`, false for `__device__`.

  bool operator==(const GlobalVariable&) const = default;
};

/// What a cubin's ELF file declares.
struct Cubin {
  Arch arch{};
  std::optional<Version> toolkit{};  ///< The CUDA version that built the cubin.

  /// Whether the cubin is relocatable device code, which link() accepts.
  bool relocatable = false;
  std::size_t size = 0;  ///< The ELF file's bytes, without any appended signatures.
  std::vector<Signature> kernels{};
  std::vector<KernelResources> resources{};
  std::vector<GlobalVariable> variables{};
  std::vector<std::string> undefined{};  ///< The symbols that the cubin uses but does not define.
  std::vector<std::string> exported{};   ///< The symbols that no other input of a link may define.
  std::vector<std::size_t> kernel_symbols{};  ///< Each kernel's index in the symbol table.
  std::vector<std::string> static_kernels{};  ///< The kernels with internal linkage.
  bool has_line_info = false;
};

/// Parses a cubin. Throws an InputError that names `file` if the cubin is truncated or damaged.
Cubin read_cubin(std::string_view bytes, const std::string& file);

/// Appends the kernels' signatures to a cubin, since machine code keeps only parameter sizes.
/// read_cubin() reads the signatures back; the driver and NVIDIA's tools ignore them.
std::string with_signatures(std::string cubin, const std::vector<Signature>& signatures);

/// One image inside a fatbin.
struct FatbinEntry {
  ImageKind kind = ImageKind::ptx;
  Arch arch{};
};

/// Lists a fatbin's images. Throws an InputError that names `file` if the fatbin is truncated or
/// damaged. Image::entries() tells more, and takes host files too.
std::vector<FatbinEntry> read_fatbin(std::string_view bytes, const std::string& file);

}  // namespace ptxrt
