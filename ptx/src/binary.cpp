#include "ptxrt/binary.hpp"

#include <elf.h>

#include <array>
#include <cstring>

#include "byte_reader.hpp"
#include "container/container.hpp"

namespace ptxrt {
namespace {

/// The struct at `offset`, with zeros for whatever lies past the end of `bytes`.
template <class T>
T padded_struct(std::string_view bytes, std::size_t offset) {
  T value{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

ImageKind kind_of_elf(std::string_view bytes) {
  const auto header = padded_struct<Elf64_Ehdr>(bytes, 0);
  if (header.e_machine == EM_CUDA || header.e_machine == EM_NONE) return ImageKind::cubin;
  if (header.e_type == ET_EXEC) return ImageKind::executable;
  if (header.e_type != ET_DYN) return ImageKind::object;
  // A position-independent program differs from a shared library by naming an interpreter.
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = padded_struct<Elf64_Phdr>(bytes, header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_INTERP) return ImageKind::executable;
  }
  return ImageKind::shared_library;
}

}  // namespace

std::string_view to_string(ImageKind kind) {
  constexpr std::array<std::string_view, 8> names{
      "ptx", "cubin", "fatbin", "lto_ir", "object", "library", "shared_library", "executable"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Compression compression) {
  constexpr std::array<std::string_view, 3> names{"none", "lz4", "zstd"};
  return names.at(static_cast<std::size_t>(compression));
}

bool is_container(ImageKind kind) {
  return kind != ImageKind::ptx && kind != ImageKind::cubin && kind != ImageKind::lto_ir;
}

ImageKind identify(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) return kind_of_elf(bytes);
  if (bytes.starts_with("\x50\xED\x55\xBA")) return ImageKind::fatbin;
  if (bytes.starts_with("\xED\x43\x4E\x7F") || bytes.starts_with("BC\xC0\xDE")) {
    return ImageKind::lto_ir;
  }
  const bool is_archive = bytes.starts_with("!<arch>\n") || bytes.starts_with("!<thin>\n");
  return is_archive ? ImageKind::library : ImageKind::ptx;
}

std::vector<FatbinEntry> read_fatbin(std::string_view bytes, const std::string& file) {
  if (identify(bytes) != ImageKind::fatbin)
    throw_damaged(file, "fatbin", "it does not start with a fatbin's magic number");
  std::vector<FatbinEntry> entries;
  for (const auto& fatbin : container::find_fatbins(container::Bytes::in_memory(bytes, file))) {
    for (const auto& entry : fatbin.entries)
      entries.push_back({entry.image.kind, entry.image.arch});
  }
  return entries;
}

}  // namespace ptxrt
