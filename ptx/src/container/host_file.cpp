// Finding the fatbins in ELF files and archives.
#include <ar.h>
#include <elf.h>

#include "container/region.hpp"
#include "support/strings.hpp"

namespace ptxrt::container {
namespace {

/// The longest name of an archive member that is kept whole.
constexpr std::size_t max_member_name_bytes = 4096;

/// The sections of an ELF file that have a given name.
std::vector<Region> sections_named(const Region& file, std::string_view name) {
  const auto header = file.get<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
    file.fail("it is not a 64-bit, little-endian ELF file");
  if (header.e_shoff == 0) return {};

  // A count or an index too large for the file's header is in the first section's.
  const auto first = file.get<Elf64_Shdr>(header.e_shoff);
  const std::size_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  const std::size_t names_at = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  if (count > file.size() / sizeof first || names_at >= count)
    file.fail("its table of sections is out of range");
  std::vector<Elf64_Shdr> sections(count);
  const std::string table = file.part(header.e_shoff, count * sizeof first).read();
  std::memcpy(sections.data(), table.data(), table.size());

  const std::string names =
      file.part(sections[names_at].sh_offset, sections[names_at].sh_size).read();
  const std::string wanted = std::string(name) + '\0';
  std::vector<Region> found;
  std::size_t found_bytes = 0;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_NOBITS || section.sh_name >= names.size() ||
        names.compare(section.sh_name, wanted.size(), wanted) != 0) {
      continue;
    }
    found_bytes += found.emplace_back(file.part(section.sh_offset, section.sh_size)).size();
    if (found_bytes > file.size()) file.fail("its sections of device code overlap");
  }
  return found;
}

void read_elf(const Region& file, const std::string& member, Section section,
              std::vector<Fatbin>& fatbins) {
  std::vector<Region> regions;
  if (section == Section::loadable) regions = sections_named(file, ".nv_fatbin");
  if (regions.empty()) regions = sections_named(file, "__nv_relfatbin");
  for (const Region& region : regions) {
    if (read_fatbins(region, member, fatbins) != region.size())
      file.fail("a section of device code holds something other than fatbins");
  }
}

std::size_t decimal_field(const Region& archive, std::string_view field) {
  const auto number = support::parse_number<std::size_t>(support::trim(field));
  if (!number) archive.fail("a member's header is malformed");
  return *number;
}

void read_archive(const Region& archive, Section section, std::vector<Fatbin>& fatbins) {
  Region long_names = archive.part(0, 0);
  for (std::size_t at = SARMAG; at < archive.size();) {
    const auto header = archive.get<ar_hdr>(at);
    Region content = archive.part(at + sizeof header,
                                  decimal_field(archive, {header.ar_size, sizeof header.ar_size}));
    at += sizeof header + content.size() + content.size() % 2;

    // GNU ar writes "NAME/", or "/OFFSET" into the member "//". BSD's writes "#1/LENGTH", and puts
    // the name before the content.
    std::string_view field = support::trim({header.ar_name, sizeof header.ar_name});
    std::string name(field);
    if (field == "//") long_names = content;
    if (field == "/" || field == "//" || field == "/SYM64/") continue;
    if (support::consume(field, "/")) {
      name = long_names.peek(decimal_field(archive, field), max_member_name_bytes);
    } else if (support::consume(field, "#1/")) {
      const Region spelt = content.part(0, decimal_field(archive, field));
      name = spelt.peek(0, max_member_name_bytes);
      content = content.part(spelt.size(), content.size() - spelt.size());
    }
    name.resize(std::min(name.find_first_of(std::string_view("\n\0", 2)), name.size()));
    if (name.ends_with('/')) name.pop_back();

    const ImageKind kind = identify(content.peek(0, sizeof(Elf64_Ehdr)));
    if (kind == ImageKind::object) read_elf(content, name, section, fatbins);
    if (kind == ImageKind::fatbin) read_fatbins(content, name, fatbins);
  }
}

}  // namespace

Bytes Bytes::in_memory(std::string_view content, std::string file) {
  return {std::move(file), content.size(), [content](std::size_t offset, std::size_t count) {
            return std::string(content.substr(offset, count));
          }};
}

std::vector<Fatbin> find_fatbins(const Bytes& bytes, Section section) {
  const std::string start = Region(bytes, "file").peek(0, sizeof(Elf64_Ehdr));
  if (start.starts_with("!<thin>")) {
    throw InputError(bytes.file, 0,
                     "this thin archive holds only the paths of its members; give those files");
  }
  std::vector<Fatbin> fatbins;
  const ImageKind kind = identify(start);
  if (kind == ImageKind::fatbin) {
    const Region file(bytes, "fatbin");
    read_fatbins(file, "", fatbins);
    if (fatbins.empty()) file.fail("it holds no code");
  } else if (kind == ImageKind::library) {
    read_archive({bytes, "archive"}, section, fatbins);
  } else {
    read_elf({bytes, "ELF file"}, "", section, fatbins);
  }
  for (std::size_t i = 0; i < fatbins.size(); ++i) {
    Fatbin& fatbin = fatbins[i];
    fatbin.name = bytes.file;
    if (!fatbin.member.empty()) {
      fatbin.name += "(" + fatbin.member + ")";
    } else if (fatbins.size() > 1) {
      fatbin.name += support::format("#{}", i);
    }
    for (Entry& entry : fatbin.entries) entry.image.fatbin = i;
  }
  return fatbins;
}

}  // namespace ptxrt::container
