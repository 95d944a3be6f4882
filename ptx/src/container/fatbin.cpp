// The fatbin format. NVIDIA does not document it; these are the fields that open-source readers
// agree on, and the tests hold the result to NVIDIA's own tools.
#include <cstdint>

#include "container/compression.hpp"
#include "container/region.hpp"
#include "support/strings.hpp"

namespace ptxrt::container {
namespace {

struct FatbinHeader {
  std::uint32_t magic = 0xBA55ED50;
  std::uint16_t version = 1;
  std::uint16_t header_bytes = 16;
  std::uint64_t entries_bytes = 0;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;  ///< This struct and the strings after it.
  std::uint64_t padded_bytes;  ///< The payload and its padding.
  std::uint32_t compressed_bytes;
  std::uint32_t options_at;  ///< The offset in the header of an OptionsField, or 0.
  std::uint16_t isa_minor;
  std::uint16_t isa_major;
  std::uint32_t arch;
  std::uint32_t name_at;
  std::uint32_t name_bytes;
  std::uint64_t flags;
  std::uint64_t key;
  std::uint64_t image_bytes;  ///< The size after decompression.
};
static_assert(sizeof(FatbinHeader) == 16 && sizeof(EntryHeader) == 64);

/// Where an entry's header has the text of its compiler options.
struct OptionsField {
  std::uint32_t offset;
  std::uint32_t size;
};

enum EntryFlag : std::uint64_t {
  lz4_flag = 0x2000,
  zstd_flag = 0x8000,
  scrambled_flag = 0x10000,
  architecture_specific_flag = 0x100000,
  family_specific_flag = 0x200000,
};

std::optional<ImageKind> kind_of(const EntryHeader& header) {
  switch (header.kind) {
    case 0x1:
      return ImageKind::ptx;
    case 0x2:
    case 0x10:
      return ImageKind::cubin;
    case 0x8:
      return ImageKind::lto_ir;
    default:
      return std::nullopt;
  }
}

std::optional<unsigned> register_cap(const Region& header, std::size_t options_at) {
  constexpr std::size_t max_options_bytes = 4096;
  const auto field = header.get<OptionsField>(options_at);
  const std::string options = header.part(field.offset, field.size).peek(0, max_options_bytes);
  for (std::string_view option : support::split(options, ' ')) {
    if (support::consume(option, "-maxrregcount=")) return support::parse_number<unsigned>(option);
  }
  return std::nullopt;
}

Entry read_entry(const Region& stored, const EntryHeader& header, ImageKind kind) {
  const auto has = [&](EntryFlag flag) { return (header.flags & flag) != 0; };
  if (header.arch > 999) stored.fail("an image's architecture is out of range");
  ImageEntry image{.kind = kind, .arch = static_cast<int>(header.arch)};
  if (has(family_specific_flag)) image.arch.scope = Arch::Scope::family;
  if (has(architecture_specific_flag)) image.arch.scope = Arch::Scope::exact;
  if (has(lz4_flag)) image.compression = Compression::lz4;
  if (has(zstd_flag)) image.compression = Compression::zstd;
  const bool compressed = image.compression != Compression::none;
  image.bytes = compressed ? header.image_bytes : header.padded_bytes;

  const Region payload =
      stored.part(header.header_bytes, compressed ? header.compressed_bytes : header.padded_bytes);
  Entry entry{image, stored.extent(), payload.extent(), has(scrambled_flag)};
  if (kind == ImageKind::ptx) {
    entry.image.isa = Version{header.isa_major, header.isa_minor};
    if (header.options_at != 0)
      entry.max_registers = register_cap(stored.part(0, header.header_bytes), header.options_at);
  }
  return entry;
}

void read_entries(const Region& entries, Fatbin& fatbin) {
  for (std::size_t at = 0; at < entries.size();) {
    const auto header = entries.get<EntryHeader>(at);
    if (header.header_bytes < sizeof header) entries.fail("an entry's header is too small");
    const std::size_t padded = entries.part(at + header.header_bytes, header.padded_bytes).size();
    const Region stored = entries.part(at, header.header_bytes + padded);
    at += stored.size();
    if (const auto kind = kind_of(header)) {
      fatbin.entries.push_back(read_entry(stored, header, *kind));
      fatbin.entries.back().image.member = fatbin.member;
    } else {
      fatbin.has_unknown_code = true;
    }
  }
}

/// The offset of the first byte from `at` on that is not zero. Linkers pad between fatbins.
std::size_t skip_padding(const Region& region, std::size_t at) {
  for (std::size_t step = 16; at < region.size(); step = std::min<std::size_t>(2 * step, 65536)) {
    const std::string ahead = region.peek(at, step);
    const std::size_t zeros = std::min(ahead.find_first_not_of('\0'), ahead.size());
    at += zeros;
    if (zeros < ahead.size()) break;
  }
  return at;
}

}  // namespace

std::size_t read_fatbins(const Region& region, const std::string& member,
                         std::vector<Fatbin>& fatbins) {
  std::size_t at = skip_padding(region, 0);
  while (identify(region.peek(at, 4)) == ImageKind::fatbin) {
    const auto header = region.get<FatbinHeader>(at);
    if (header.header_bytes < sizeof header) region.fail("a fatbin's header is too small");
    const Region entries = region.part(at + header.header_bytes, header.entries_bytes);
    const Region whole = region.part(at, header.header_bytes + entries.size());
    Fatbin fatbin{.member = member, .extent = whole.extent()};
    read_entries(entries, fatbin);
    if (entries.size() != 0) fatbins.push_back(std::move(fatbin));
    at = skip_padding(region, at + whole.size());
  }
  return at;
}

std::size_t fatbin_size(const char* fatbin) {
  FatbinHeader header;
  std::memcpy(&header, fatbin, sizeof header);
  return header.header_bytes + header.entries_bytes;
}

std::string unpack(const Bytes& bytes, const Entry& entry, std::size_t max_bytes) {
  const ImageEntry& image = entry.image;
  const auto what = support::format("its {} for {}", to_string(image.kind), to_string(image.arch));
  if (const std::size_t size = std::max(image.bytes, entry.stored.size); size > max_bytes) {
    throw InputError(bytes.file, 0,
                     support::format("{} has {}, which is more than the limit of {}", what,
                                     support::human_bytes(size), support::human_bytes(max_bytes)));
  }
  if (entry.scrambled) {
    const FatbinHeader header{.entries_bytes = entry.stored.size};
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) +
           bytes.read(entry.stored.offset, entry.stored.size);
  }
  std::string payload = bytes.read(entry.payload.offset, entry.payload.size);
  if (image.compression == Compression::none) return payload;
  auto unpacked = decompress(image.compression, payload, image.bytes);
  if (!unpacked) throw_damaged(bytes.file, "fatbin", what + " does not decompress");
  return std::move(*unpacked);
}

}  // namespace ptxrt::container
