#include "ptxrt/binary.hpp"

#include <elf.h>

#include <array>
#include <cstdint>

#include "byte_reader.hpp"

namespace ptxrt {

std::string_view to_string(ImageKind kind) {
  constexpr std::array<std::string_view, 6> names{"ptx",    "cubin",  "fatbin",
                                                  "lto_ir", "object", "library"};
  return names.at(static_cast<std::size_t>(kind));
}

ImageKind identify(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) {
    constexpr std::size_t machine = offsetof(Elf64_Ehdr, e_machine);
    const bool host =
        bytes.size() > machine && static_cast<unsigned char>(bytes[machine]) != EM_CUDA;
    return host ? ImageKind::object : ImageKind::cubin;
  }
  if (bytes.starts_with("\x50\xED\x55\xBA")) return ImageKind::fatbin;
  if (bytes.starts_with("\xED\x43\x4E\x7F") || bytes.starts_with("BC\xC0\xDE")) {
    return ImageKind::lto_ir;
  }
  return bytes.starts_with("!<arch>\n") ? ImageKind::library : ImageKind::ptx;
}

std::vector<FatbinEntry> read_fatbin(std::string_view bytes, const std::string& file) {
  // The file and each entry start with a header that gives its own size and its payload's.
  constexpr std::size_t min_entry_header = 32;
  const ByteReader whole(bytes, file, "fatbin");
  const ByteReader payload = whole.part(whole.get<std::uint16_t>(6), whole.get<std::uint64_t>(8));

  std::vector<FatbinEntry> entries;
  for (std::size_t at = 0; at < payload.size();) {
    const ByteReader header = payload.part(at, payload.get<std::uint32_t>(at + 4));
    if (header.size() < min_entry_header) whole.fail("an entry's header is too small");
    at += header.size();
    at += payload.part(at, header.get<std::uint64_t>(8)).size();

    const auto code = header.get<std::uint16_t>(0);
    ImageKind kind = ImageKind::cubin;
    if (code == 1) kind = ImageKind::ptx;
    if (code == 8) kind = ImageKind::lto_ir;
    entries.push_back({kind, Arch(header.get<std::uint16_t>(28))});
  }
  if (entries.empty()) whole.fail("it holds no code");
  return entries;
}

}  // namespace ptxrt
