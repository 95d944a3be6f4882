// The files that hold several images: fatbins, and the host files with fatbins inside.
//
// A file is read piece by piece, so that listing a large library touches only its headers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ptxrt/binary.hpp"

namespace ptxrt::container {

/// Random access to a file's bytes.
struct Bytes {
  std::string file;  ///< The name in errors.
  std::size_t size = 0;

  /// Returns `count` bytes from `offset`. The range lies inside the file.
  std::function<std::string(std::size_t offset, std::size_t count)> read;

  /// Reads from `content`, which must outlive the result.
  static Bytes in_memory(std::string_view content, std::string file);
};

/// A range of a file's bytes.
struct Extent {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Entry {
  ImageEntry image;
  Extent stored;   ///< The entry's header and its padded payload.
  Extent payload;  ///< The image, compressed or not.

  /// nvcc scrambles LTO-IR, in a way that only NVIDIA's linkers undo.
  bool scrambled = false;

  /// The register cap (nvcc -maxrregcount) that the driver applies when it compiles this PTX.
  std::optional<unsigned> max_registers{};
};

/// The images of one translation unit, or of one device link. A driver loads one of them.
struct Fatbin {
  std::string member{};  ///< The archive member that holds the fatbin, if any.
  std::string name{};    ///< For messages: "k.fatbin", "libk.a(k.o)" or "libk.so#2".
  Extent extent{};
  std::vector<Entry> entries{};

  /// Whether it also has code of a kind that ptxrt does not know, which a driver might load.
  bool has_unknown_code = false;
};

/// Which fatbins of a host file to list. A file that was linked from `nvcc -dc` objects has both.
enum class Section {
  loadable,     ///< Those that a program loads; if there are none, the relocatable ones.
  relocatable,  ///< Those that a device link takes.
};

/// The fatbins in a fatbin file, an object, an archive, a shared library or a program. Throws an
/// InputError if the file is truncated or damaged.
std::vector<Fatbin> find_fatbins(const Bytes& bytes, Section section = Section::loadable);

/// The image of an entry, decompressed. A scrambled entry becomes a fatbin that holds only it.
/// Throws an InputError, without decompressing, if the image is larger than `max_bytes`.
std::string unpack(const Bytes& bytes, const Entry& entry, std::size_t max_bytes);

/// The PTX files that a cubin was made from, if it has line information. They lack their `.loc`
/// lines. Throws an InputError if the cubin is truncated or damaged.
std::vector<std::string> ptx_in_cubin(std::string_view bytes, const std::string& file);

/// The size that an image's headers give. The Driver API passes an image without its size.
std::size_t fatbin_size(const char* fatbin);
std::size_t cubin_size(const char* cubin);

}  // namespace ptxrt::container
