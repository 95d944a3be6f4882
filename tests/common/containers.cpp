#include "common/containers.hpp"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include <array>
#include <cstdint>

#include "ptxrt/ceil_div.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

template <class T>
std::string raw_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string compressed(const std::string& bytes, Compression method) {
  if (method == Compression::none) return bytes;
  std::string out(2 * bytes.size() + 100, '\0');
  out.resize(method == Compression::zstd
                 ? ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1)
                 : LZ4_compress_default(bytes.data(), out.data(), static_cast<int>(bytes.size()),
                                        static_cast<int>(out.size())));
  return out;
}

std::string entry_of(const Packed& packed) {
  const Image& image = packed.image;
  const bool is_ptx = image.kind() == ImageKind::ptx;
  std::string content(image.content());
  if (is_ptx) content += '\0';
  std::string payload = compressed(content, packed.compression);
  const auto payload_bytes = static_cast<std::uint32_t>(payload.size());
  payload.resize(ceil_div(payload.size(), 8) * 8);

  const Arch arch = image.target().value_or(Arch{});
  const Version isa = image.isa_version().value_or(Version{1, 8});
  std::array<std::uint32_t, 16> header{is_ptx ? 0x01010001U : 0x01010002U, 64,
                                       static_cast<std::uint32_t>(payload.size())};
  header[6] = isa.major << 16 | isa.minor;
  header[7] = arch.number;
  header[10] = 0x11 | std::array{0, 0x2000, 0x8000}.at(static_cast<int>(packed.compression)) |
               std::array{0, 0x200000, 0x100000}.at(static_cast<int>(arch.scope));
  if (packed.compression != Compression::none) {
    header[4] = payload_bytes;
    header[14] = static_cast<std::uint32_t>(content.size());
  }
  return raw_bytes(header) + payload;
}

}  // namespace

std::string fatbin_of(const std::vector<Packed>& images) {
  const std::string entries = support::join(images, "", entry_of);
  return raw_bytes(std::array<std::uint64_t, 2>{0x00100001BA55ED50, entries.size()}) + entries;
}

std::string object_with(const std::string& content, const std::string& section) {
  const std::string names = '\0' + section + '\0';
  std::array<Elf64_Shdr, 3> sections{};
  Elf64_Ehdr header{};
  std::string_view("\177ELF\2\1\1").copy(reinterpret_cast<char*>(&header), EI_NIDENT);
  header.e_type = ET_REL;
  header.e_machine = EM_X86_64;
  header.e_shoff = sizeof header;
  header.e_shnum = sections.size();
  header.e_shstrndx = 1;
  sections[1].sh_offset = sizeof header + sizeof sections;
  sections[1].sh_size = names.size();
  sections[2].sh_name = 1;
  sections[2].sh_offset = sections[1].sh_offset + names.size();
  sections[2].sh_size = content.size();
  return raw_bytes(header) + raw_bytes(sections) + names + content;
}

std::string archive_of(const std::vector<std::pair<std::string, std::string>>& members) {
  const auto member = [](const std::string& name, const std::string& content) {
    return support::format("{:<48}{:<10}`\n", name, content.size()) + content +
           (content.size() % 2 != 0 ? "\n" : "");
  };
  std::string long_names;
  std::string body;
  for (const auto& [name, content] : members) {
    const bool is_long = name.size() > 15;
    body += member(is_long ? "/" + std::to_string(long_names.size()) : name + "/", content);
    if (is_long) long_names += name + "/\n";
  }
  return "!<arch>\n" + member("//", long_names) + body;
}

}  // namespace ptxrt::test
